"""Reads the layouts in the manual, and holds real files to them."""

import re
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

from filters.support import CLASSES, make, samples
from kafedge import RulModel, StreamModel, _native, simulate_fleet
from kafedge.edge import export
from kafedge.edge.connection import connect
from kafedge.edge.device import Command
from kafedge.edge.emulator import BANKS, BANKS_BYTES
from kafedge.format import unpack

DOCS = Path(__file__).parents[2] / "docs"
TEXT = "".join(
    (DOCS / f"{it}.md").read_text("utf-8") for it in ("format", "format-filters", "flash")
)
ROWS = [[cell.strip() for cell in line.split("|")[1:-1]] for line in TEXT.splitlines()]
PARAMETERS = re.search(r"^`(kernel bandwidth .*)`$", TEXT, re.MULTILINE)[1].split()


def row(*start):
    """The last of the manual's table rows that start with these cells."""
    return [cells for cells in ROWS if tuple(cells[: len(start)]) == start][-1]


def code(cell):
    return match[1] if (match := re.search("`(.*?)`", cell)) else ""


def size(formula, sizes):
    return int(eval(formula or "0", {"tri": lambda n: n * (n + 1) // 2, **sizes}))


class Reader:
    def __init__(self, data, dtype):
        self.rest = np.frombuffer(data, dtype)

    def skip(self, count):
        assert count <= len(self.rest)
        taken, self.rest = np.split(self.rest, [count])
        return taken

    def take(self, layout, **sizes):
        fields = re.findall(r"(\w+)(?:\[(\S+)\])?", code(layout))
        return {name: self.skip(size(count or "1", sizes)) for name, count in fields}


def read_spec(data):
    kind, k, others, d, *numbers = struct.unpack_from("<HBBI32d", data)
    spec = dict(zip(PARAMETERS, numbers[:24], strict=True))
    b, w = int(spec["budget"]), int(spec["window"])
    own = next(
        cells for cells in ROWS if len(cells) == 5 and cells[0] == str(kind) and "`" in cells[1]
    )
    sizes = {"k": k, "q": others + 1, "d": d, "b": b, "w": w, "B": -(-b // 16) * 16}
    return spec | sizes | {"own": own, "name": code(own[1]), "bandwidths": numbers[24:][:k]}


def read_filter(reader, spec):
    def is_in(part):
        return f"`{spec['name']}`" in row(part)[1]

    rehearses = spec["kernel"] == 0 and is_in("Rehearsal")
    layouts = [
        row("Head")[2],
        row("Linear" if is_in("Linear") else "Dictionary")[2],
        spec["own"][2],
        row("Gaps")[2] * (rehearses or (spec["kernel"] == 0 and is_in("Gaps"))),
        row("Rehearsal")[2] * rehearses,
        row("Scale")[2] * (spec["loss"] > 0 and spec["loss_scale"] == 0),
    ]
    return {name: it for layout in layouts for name, it in reader.take(layout, **spec).items()}


def triangle(packed, size):
    n, (i, j) = int(np.sqrt(2 * len(packed))), np.tril_indices(size)
    matrix = np.zeros((size, size))
    matrix[i, j] = packed[i + j * (2 * n - j - 1) // 2]
    return matrix


@pytest.mark.parametrize("loss", ["squared", "huber"])
@pytest.mark.parametrize("cls", CLASSES)
def test_a_saved_filter_can_be_run_from_the_manual(cls, loss, tmp_path):
    x, y = samples(19)
    model = make(cls, budget=20).set_params(loss=loss).fit(x, y)
    model.save(tmp_path / "filter.kaf")
    data = unpack((tmp_path / "filter.kaf").read_bytes())["FILT"]
    spec, reader = read_spec(data), Reader(data[272:], f"<f{data[264]}")
    state = read_filter(reader, spec)
    assert len(reader.rest) == 0
    assert spec["name"].replace("-", "") == cls.__name__.lower()
    given = {name: it for name, it in model.get_params().items() if isinstance(it, int | float)}
    assert all(spec[name] == given[name] for name in given.keys() & set(PARAMETERS))

    output, count = state["weights"][: x.shape[1]] @ x[0], int(state["size"][0])
    if "centers" in state:
        centers = state["centers"].reshape(-1, spec["d"], 16).transpose(0, 2, 1)
        squares = ((centers.reshape(-1, spec["d"])[:count] - x[0]) ** 2).sum(axis=1)
        kernel = np.exp(-squares / (2 * np.square(spec["bandwidths"]))[:, None])
        output = (state["weights"].reshape(spec["k"], -1)[:, :count] * kernel).sum()
    output += (state["feedback"] * state["previous"])[0]
    assert output == pytest.approx(model.predict(x[:1])[0], abs=1e-4)
    if "whitened" in state and spec["name"] not in ("qkrls", "ex-krls"):
        whitened = triangle(state["factor"], count).T @ state["weights"][:count]
        np.testing.assert_allclose(whitened, state["whitened"][:count], atol=1e-3)


@pytest.mark.parametrize("lags", [0, 2])
def test_a_saved_stream_model(lags, tmp_path):
    x, y = samples(40)
    targets = np.column_stack([y, 2 * y])
    StreamModel(input_lags=1, output_lags=lags).fit(x, targets).save(tmp_path / "stream.kaf")
    data = unpack((tmp_path / "stream.kaf").read_bytes())["STRM"]
    header = {
        name: int(it[0]) for name, it in Reader(data, "<u4").take(row("0", "`u32[7]`")[2]).items()
    }
    inputs, experts = header["inputs"], header["experts"]
    views = [*struct.unpack_from(f"<{experts}I", data, 28), None]
    specs = [read_spec(data[80 + 264 * place :]) for place in range(experts + 1)]
    reader = Reader(data[80 + 264 * len(specs) :], f"<f{header['number_bytes']}")
    sizes = {"f": 2 * inputs + 2 * lags, "n": header["neighbors"], "o": experts + 1 + bool(lags)}

    reader.take(row("Flags")[2])
    latest = [reader.take(row("Column")[2])["latest"][0] for _ in range(inputs + 2)]
    np.testing.assert_allclose(latest[:inputs], x[-1], rtol=1e-6)
    np.testing.assert_allclose(
        reader.take(row("Past")[2], **header)["past_inputs"], x[-1], rtol=1e-6
    )
    for _ in range(2):
        parts = [reader.take(row(part)[1], **sizes) for part in ("Errors", "Losses", "Neighbours")]
        assert parts[2]["learned"] == len(x)
        for view, spec in zip(views, specs, strict=True):
            reader.skip(sizes["f"] * (view == 2))
            has_gaps = "gaps" in read_filter(reader, spec)
            reader.skip(size(f"k*B + {has_gaps}*(d+B)", spec) + size(code(spec["own"][3]), spec))
    assert len(reader.rest) == 0


def stage_layout(tag):
    layout = row(f"`{tag}`")[2]
    return stage_layout(code(layout)) if layout.startswith("As") else code(layout)


@pytest.mark.parametrize("name", _native.STAGE_FIELDS)
def test_a_stage_is_written_as_the_manual_says(name):
    rng = np.random.default_rng(0)
    constants, *tables = _native.STAGE_FIELDS[name]
    fields = {it: rng.random(1, np.float32) for it in constants}
    fields |= {
        it: rng.random(2 + at, np.float32) for at, table in enumerate(tables) for it in table
    }
    tag, section = _native.write_stage(name, fields)
    assert code(row(f"`{tag}`")[1]) == name

    expected = b""
    for table, constant in re.findall(r"\((.*?)\)|(\w+)", stage_layout(tag)):
        records = np.column_stack([fields[it] for it in (table or constant).split()])
        expected += struct.pack("<I", len(records)) * bool(table) + records.tobytes()
    assert section == expected


def records(bank):
    """A journal's run of records, as headers and contents."""
    fields = [
        (code(cells[1]), int(cells[0]))
        for cells in ROWS
        if cells[1:2]
        and code(cells[1]) in ("checksum", "generation", "length", "model_id", "changes")
    ]
    while True:
        header = {name: struct.unpack_from("<I", bank, at)[0] for name, at in fields}
        contents = bank[32:][: header["length"]]
        if zlib.crc32(contents + bank[4:32]) != header["checksum"]:
            return
        yield header, contents
        bank = bank[32 + -(-len(contents) // 32) * 32 :]


def test_a_device_s_flash_and_the_state_in_it():
    model = RulModel(features="health", params={"budget": 12}).fit(simulate_fleet(12, life=60))
    model_bin, stages = export(model).data, model._trained.pipeline.stages
    reading, age = np.float32(stages["scaling"]["means"]).ravel(), 1 + 2**-30
    reading = reading[: _native.EdgeModel(model_bin).columns]
    with connect() as device:
        device.install(model_bin)
        device.call_all([(Command.NEW_UNIT, b""), (Command.SAVE, b"")])
        answer = device.call(Command.READING_F64, struct.pack("<d", age) + reading.tobytes())
        device.call(Command.SAVE)
        models, states = (
            bytes(device.line.cpu.mem_read(BANKS + start, 1 << 16))
            for start in (0, BANKS_BYTES // 2)
        )
    assert [contents for _, contents in records(models)] == [model_bin]
    _, (header, contents) = records(states)
    assert (header["generation"], header["changes"]) == (1, 2)
    assert struct.pack("<I", header["model_id"]) == model_bin[-4:]

    reader = Reader(contents, "<f4")
    parts = [cells[2] for cells in ROWS[ROWS.index(row("Output")) : ROWS.index(row("Watch"))]]
    assert [code(part).split() for part in (*parts[1:], row("Watch")[2])] == _native.STATE_FIELDS[
        :-2
    ]
    state = {name: it for part in parts for name, it in reader.take(part).items()}
    bits = np.float64(state["last_age"]).view("<i8") + state["last_rest"].view("<i4")
    assert bits.view("<f8") == age
    assert state["rul"].tobytes() == answer[4:8]
    assert [reader.take(row("Watch")[2])["last"][0] for _ in reading] == list(reading)
    for _ in range(1 + np.shape(stages["health"]["weights"])[1]):
        reader.take(row("Track")[2])
    assert len(reader.rest) == 0
