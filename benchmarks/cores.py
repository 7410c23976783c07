"""The kit's library on each core: `python -m benchmarks.cores`, or with the names of some tables.

They are counts in a simulator, so no machine changes them. It needs the two cross compilers.
"""

import re
import struct
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from benchmarks.firmware import Table, print_tables
from benchmarks.machine import CORES, Argument, Machine
from numpy.typing import NDArray

import kafedge
from kafedge.edge import Export, export
from kafedge.edge.model_file import ModelFile

PAGE_BYTES, STATE_PAGES, PIECE_BYTES = 4096, 2, 256
DISTINCT_CORES = ("M4F", "M3", "M0+", "RV32IMC")

History = tuple[NDArray[np.float64], NDArray[np.float32]]


class Library:
    """A kit's library, started on the kit's model. It keeps the most that each call has taken."""

    def __init__(self, core: str, exported: Export) -> None:
        with tempfile.TemporaryDirectory() as folder:
            exported.save_kit(kit := Path(folder))
            archive = kit / "lib" / ("arm" if CORES[core].is_arm else "riscv") / "libkafedge.a"
            sources = [kit / "kafedge.c", Path(__file__).with_name("flash.c"), archive]
            self.machine = Machine(CORES[core], f"-I{kit}", f"-DPAGE_BYTES={PAGE_BYTES}", *sources)
        self.put, self.file = self.machine.put, ModelFile.open(exported)
        self.most: Counter[str] = Counter()
        self.runtime, self.output = self.put(bytes(1024)), self.put(bytes(1 << 16))
        self.memory = self.put(bytes(self.file.host.memory_bytes))
        self.model = self.put(self.file.data)
        self.start(self.model)

    def call(self, name: str, *arguments: Argument) -> None:
        code = self.machine.call(f"kafedge_{name}", *arguments)
        assert code == 0 or name == "on_panic", f"kafedge_{name} gave {code}"
        spent = self.machine.profile().items()
        own = sum(count for function, count in spent if not function.startswith("driver_"))
        self.most[name] = max(self.most[name], own)

    def start(self, model: int) -> None:
        words = self.file.host.memory_bytes // 4
        self.call("init", self.runtime, 1024, model, len(self.file.data), self.memory, words)

    def follow(self, history: History, step: str = "step") -> None:
        """Take a new unit's readings, and check every bit of the answers against the host's."""
        ages, readings = history
        expected = self.file.host.run_fleet(np.array([0, len(ages)]), ages, readings, None)
        self.call("new_unit", self.runtime)
        for age, reading, answer in zip(ages, readings, expected, strict=True):
            age = np.float32(age) if step == "step" else age
            self.call(step, self.runtime, age, *self.row(reading), self.output)
            bits = answer[:3].tobytes() + np.uint32(answer[3]).tobytes()
            assert self.machine.get(self.output, 16) == bits, f"a mismatch at age {age}"

    def row(self, values: NDArray[np.floating]) -> tuple[int, int]:
        return self.put(values.astype("<f4").tobytes()), len(values)

    def flash(self, pages: int) -> tuple[int, int]:
        """A `kafedge_flash`, and its blank area."""
        area = self.put(b"\xff" * pages * PAGE_BYTES)
        driver = [self.machine.functions[f"driver_{it}"] for it in ("read", "write", "erase")]
        return self.put(struct.pack("<6I", *driver, area, pages * PAGE_BYTES, PAGE_BYTES)), area


def histories(exported: Export, unit: kafedge.Fleet, every: int = 1) -> list[History]:
    """The unit as it was, and then its first readings spoilt in ways that take longer paths."""
    inputs = ModelFile.open(exported).inputs
    assert inputs
    ages, readings = unit.age.astype(np.float64), unit.matrix(inputs.names, np.float32)
    is_sensor = np.isin(inputs.names, unit.sensors)
    factors = (3, 1.002, np.nan, 1e-42, 1e30)
    spoilt = [np.where(is_sensor, readings * np.float32(it), readings) for it in factors]
    # The fault begins at the third reading.
    starts = [np.vstack([readings[:2], rows[2 : 2 + 24 // every]]) for rows in spoilt]
    whole = (ages[::every].copy(), readings[::every].copy())
    return [whole, *((ages[: len(rows)], rows) for rows in starts)]


@cache
def default_model() -> tuple[Export, list[History]]:
    fleet = kafedge.read_fleet("FD001")
    exported = export(kafedge.RulModel().fit(fleet))
    return exported, histories(exported, fleet.take_units([0]))


def readings() -> Table:
    """The default FD001 model over a whole life, and where its last reading's instructions go."""
    parts = {
        "float add": r"aeabi_f(add|sub)|(add|sub)sf3|add_extremes",
        "float multiply": r"aeabi_fmul|mulsf3|multiply_any",
        "other float": r"aeabi_(f|u?i2f)|sf[23]$|sfsi|sisf|^fm(in|ax)f|5float",
        "kernel sums": r"7runtime3sum",
        "the rest": "",
    }
    exported, (life, *_) = default_model()
    yield ["core", "most", "flash", "stack", *parts]
    for core in CORES:
        library, spent = Library(core, exported), Counter[str]()
        library.follow(life)
        machine = library.machine
        for function, count in machine.profile().items():
            spent[next(part for part in parts if re.search(parts[part], function))] += count
        sizes = [library.most["step"], machine.flash_bytes, machine.stack_bytes()]
        yield [core, *sizes, *(spent[part] for part in parts)]


def predicting_calls(core: str) -> Counter[str]:
    exported, every_history = default_model()
    library, data = Library(core, exported), exported.data
    call, runtime, output = library.call, library.runtime, library.output
    call("on_panic", 0)
    call("inspect", library.model, len(data), output)
    states, _ = library.flash(STATE_PAGES)
    for history in every_history:
        for step in "step", "step_f64":
            library.follow(history, step)
            for time in np.linspace(0, library.file.inputs.cap, 6, dtype=np.float32):
                call("failure_probability", runtime, time, output)
            # Enough to fill both halves of the area.
            for _ in range(2):
                call("save", runtime, states)
                call("restore", runtime, states)
    call("get_progress", runtime, output)
    saved = library.put(bytes(PAGE_BYTES))
    call("save_state", runtime, 0, saved, PAGE_BYTES)
    call("inspect_state", saved, PAGE_BYTES, output)
    call("restore_state", runtime, saved, PAGE_BYTES)

    (models, area), update = library.flash(8), library.put(bytes(64))
    for _ in range(3):
        call("begin_update", update, models, len(data))
        for start in range(0, len(data), PIECE_BYTES):
            size = min(PIECE_BYTES, len(data) - start)
            call("continue_update", update, models, library.model + start, size)
        call("find_update", update, output)
        library.start(area + struct.unpack("<I", library.machine.get(output, 4))[0])
        call("commit_update", update, models, runtime)
        call("find_model", models, output)
    return library.most


@cache
def learners() -> tuple[Export, Export, Export, NDArray[np.float64], NDArray[np.float64]]:
    life = kafedge.RulModel(params={"budget": 96}).fit(kafedge.read_fleet("FD001"))
    x = np.random.default_rng(0).standard_normal((400, 8))
    y = np.sin(x).sum(axis=1)
    slowest = kafedge.KRLST(budget=64).fit(x[:300], y[:300])
    stream = kafedge.StreamModel(max_bytes=32 * 1024).fit(x[:300], y[:300])
    return *(export(it, learn=True) for it in (life, slowest, stream)), x[300:], y[300:]


def learning_calls(core: str) -> Counter[str]:
    *exports, x, y = learners()
    life, plain, stream = (Library(core, exported) for exported in exports)
    life.follow(history := default_model()[1][0])
    life.call("unit_failed", life.runtime, np.float32(history[0][-1]))
    for row, target in zip(x, y, strict=True):
        plain.call("predict", plain.runtime, *plain.row(row), plain.output)
        plain.call("learn", plain.runtime, *plain.row(row), np.float32(target), plain.output)
        targets = stream.row(np.array([target]))
        stream.call("stream", stream.runtime, *stream.row(row), *targets, stream.output)
    kinds = {"life": life, "KRLST": plain, "stream": stream}
    return Counter(
        {f"{name} ({kind})": most for kind, it in kinds.items() for name, most in it.most.items()}
    )


def rounded_up(count: int) -> int:
    """To two digits."""
    unit = 10 ** max(len(str(count)) - 2, 0)
    return -(-count // unit) * unit


def calls() -> Table:
    """The most that each function of kafedge.h took."""
    yield ["call", *DISTINCT_CORES]
    for measure in predicting_calls, learning_calls:
        columns = [measure(core) for core in DISTINCT_CORES]
        for name in columns[0]:
            yield [name, *(rounded_up(most[name]) for most in columns)]


if __name__ == "__main__":
    print_tables(readings, calls)
