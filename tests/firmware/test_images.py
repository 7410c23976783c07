import re
from dataclasses import replace

import numpy as np
import pytest
from prebuild.sources import sources_hash

import kafedge
from kafedge.edge import export, firmware, replay

both_images = pytest.mark.parametrize("learns", [False, True])


def test_the_shipped_images_were_built_from_these_sources():
    shipped = (firmware.FOLDER / "sources.sha256").read_text().strip()
    assert shipped == sources_hash(), "run `make firmware`"


@both_images
def test_an_image_has_no_build_path_and_no_heap(learns):
    image = firmware.image(learns)
    assert not re.search(rb"/(home|root|tmp|work|Users)/|\.cargo|\.rustup", image.path.read_bytes())
    assert not [f.name for f in image.functions if "alloc" in f.name]


def test_only_the_learning_image_has_filters():
    predicting, learning = (
        any("7filters" in function.name for function in firmware.image(learns).functions)
        for learns in (False, True)
    )
    assert learning and not predicting


@both_images
def test_an_image_boots_and_answers(simulator, learns, stream, plain_bin, learning_bin):
    x, y = (values[:10] for values in stream)
    model = (learning_bin, x, y) if learns else (plain_bin, x)
    figures = replay(*model, simulator=simulator).figures
    assert (figures["readings"], figures["mismatches"]) == (10, 0)
    assert figures["firmware_bytes"] == len(firmware.image(learns).flash)


def test_the_simulators_agree_on_instructions_and_ram(needs_qemu, life_bins, fleet):
    unicorn, qemu = (
        replay(life_bins[0], fleet.take_units([0]), simulator=name).figures
        for name in ("unicorn", "qemu")
    )
    assert unicorn["instructions_per_reading"] > 1000
    assert unicorn == qemu


def test_nothing_outside_the_reported_ram_is_written(device, life_bins, unit):
    # Not by a hook on writes, under which Unicorn runs some IT blocks wrongly.
    start, stack, size = 0x2000_0000, 8 * 1024, 64 * 1024
    spare = start + stack + device.measure().statics
    device.line.cpu.mem_write(spare + 256, b"\xa5" * (size - stack - 1024))
    before = np.frombuffer(device.line.cpu.mem_read(start, size), np.uint32)
    device.install(life_bins[0])
    device.call_all(unit(life_bins[0])[0][:3])
    written = np.flatnonzero(
        before != np.frombuffer(device.line.cpu.mem_read(start, size), np.uint32)
    )
    assert 4 * (written[-1] + 1 - written[0]) == device.measure().ram


def test_the_runtime_takes_at_most_21_kib():
    image = firmware.image()
    inside = re.compile("12kafedge_core(7runtime|8pipeline|6format|6device6engine)")
    own = sum(function.size for function in image.functions if inside.search(function.name))
    assert image.code_bytes / 2 < own < image.runtime_bytes <= 21 * 1024


def test_a_sum_of_160_by_17_takes_at_most_7700_instructions():
    x = np.random.default_rng(0).standard_normal((400, 17))
    filter_ = kafedge.NystromKRLS(budget=160).fit(x, x[:, 0])
    assert filter_.centers_.shape == (160, 17)
    figures = replay(export(filter_), x[:20]).figures
    assert figures["mismatches"] == 0
    assert 160 * 17 / 2 < figures["most_instructions"] <= 7700


@pytest.mark.parametrize("subset", ["FD001", "FD004"])
def test_the_default_model_keeps_to_its_limits(cmapss, subset, replay_as_promised):
    model = kafedge.RulModel().fit(kafedge.read_fleet(subset))
    test = kafedge.read_fleet(subset, split="test").take_units(
        np.arange(100 if subset == "FD001" else 20)
    )
    result = replay_as_promised(exported := export(model), test)

    assert result.predictions.equals(model.predict(test, all_readings=True))
    assert result.figures["readings"] == (13_096 if subset == "FD001" else test.n_rows)
    assert result.figures["mismatches"] == 0
    assert result.figures["model_bytes"] <= 12 * 1024
    assert exported.summary()["memory_bytes"] < result.figures["ram_bytes"] <= 2048
    assert result.figures["most_instructions"] <= 18_000

    # The longest path is that of a sensor out of range.
    unit = test.take_units([0])
    wild = {name: 3 * unit.values[name] for name in unit.sensors}
    slowest = replay_as_promised(exported, replace(unit, values={**unit.values, **wild})).figures
    assert result.figures["most_instructions"] < slowest["most_instructions"] <= 18_000


@pytest.mark.parametrize("precision", ["int16", "int8"])
@pytest.mark.parametrize("inputs", [1, 2, 3, 5])
def test_the_assembly_sum_gives_the_portable_bits(precision, inputs):
    x = np.random.default_rng(0).standard_normal((60, inputs))
    exported = export(kafedge.KLMS().fit(x[:9], x[:9, 0]), precision=precision)
    assert replay(exported, x * np.geomspace(0.1, 30, 60)[:, None]).figures["mismatches"] == 0
