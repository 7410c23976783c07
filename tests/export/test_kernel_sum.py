import struct
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from kafedge import _native, format
from kafedge.format.container import pack, unpack
from kafedge.format.device_model import Frontend
from kafedge.format.kernel_sum import Grid, KernelSum

PRECISIONS = ["f32", "int16", "int8"]


def built(kernel_sum):
    rows = np.ones((1, 1 + kernel_sum.centers.shape[1]))
    return Frontend(test_rows=rows).around(kernel_sum)


def predict(kernel_sum, x):
    return _native.EdgeModel(built(kernel_sum)).predict(np.ascontiguousarray(x, np.float32))


def gaussian(precision, count, inputs, bandwidths):
    rng = np.random.default_rng([count, inputs])
    centers = 40 + rng.standard_normal((count, inputs))
    grid = None if precision == "f32" else Grid.around(centers, max(bandwidths), precision)
    weights = rng.standard_normal((count, len(bandwidths)))
    return KernelSum(grid.round(centers) if grid else centers, weights, bandwidths, grid=grid)


def oracle(kernel_sum, x):
    squares = cdist(np.float32(x), kernel_sum.centers, "sqeuclidean")
    terms = zip(kernel_sum.bandwidths, kernel_sum.weights.T, strict=True)
    return sum(np.exp(-squares / (2 * h**2)) @ weights for h, weights in terms)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(("count", "inputs"), [(1, 1), (5, 2), (67, 9), (160, 17), (30, 200)])
@pytest.mark.parametrize("scales", [[0.7], [0.5, 1, 2]])
def test_matches_the_formula(precision, count, inputs, scales):
    kernel_sum = gaussian(precision, count, inputs, [s * inputs**0.5 for s in scales])
    x = 40 + np.random.default_rng(1).standard_normal((200, inputs))
    tolerance = (1e-5 if precision == "f32" else 1e-3) * np.linalg.norm(kernel_sum.weights)
    np.testing.assert_allclose(predict(kernel_sum, x), oracle(kernel_sum, x), atol=tolerance)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("inputs", [1, 4, 17])
@pytest.mark.parametrize("bandwidth", [0.3, 3, 300])
def test_inputs_off_the_grid_never_wrap(precision, inputs, bandwidth):
    kernel_sum = gaussian(precision, 20, inputs, [bandwidth])
    directions = np.vstack([np.eye(inputs), -np.eye(inputs), np.ones(inputs), -np.ones(inputs)])
    distances = np.append(np.geomspace(0.1, 1e6, 1000), [1e12, 3e38])
    x = 40 + (distances[:, None, None] * directions).reshape(-1, inputs)
    np.testing.assert_allclose(predict(kernel_sum, x), oracle(kernel_sum, x), atol=0.02)


@pytest.mark.parametrize("precision", ["int16", "int8"])
def test_rounding_moves_a_centre_by_half_a_step_at_most(precision):
    centers = np.random.default_rng(0).standard_t(3, (300, 6)) * [1, 1, 5, 5, 0, 0.01] + 1e3
    grid = Grid.around(centers, 2.0, precision)
    assert np.abs(grid.round(centers) - centers).max() <= grid.step / 2
    np.testing.assert_array_equal(grid.round(grid.round(centers)), grid.round(centers))


def test_a_grid_refuses_a_kernel_wider_than_it_was_made_for():
    with pytest.raises(ValueError, match="bandwidth of 100"):
        built(replace(gaussian("int16", 8, 3, [1.0]), bandwidths=[100.0]))


def test_feedback_runs_from_the_stored_output():
    doubling = KernelSum(np.array([[2.0]]), np.ones((1, 1)), [1.0], (0.0, 1), 0.5, previous=8.0)
    assert predict(doubling, [[1], [0], [-1]]).tolist() == [6, 3, -0.5]


def test_an_overflow_is_an_error_and_not_infinity():
    cubic = KernelSum(np.ones((1, 1)), np.ones((1, 1)), [1.0], (1.0, 3))
    assert predict(cubic, [[2]]) == [27]
    with pytest.raises(ValueError, match=r"row 1: .*not finite"):
        predict(cubic, [[2], [1e20]])


@pytest.mark.parametrize(
    ("precision", "step", "form", "centres"),
    [
        ("int16", 1 / 32, "02", "2000 4000 6000 80ff 0000 0000 0000 0000"),
        ("int8", 1, "03", "81 83 82 7c 80 80 80 80"),
    ],
)
def test_writes_the_documented_bytes(precision, step, form, centres):
    grid = Grid([0.0, 0.0], step, precision)
    kernel_sum = KernelSum(np.array([[1.0, 2], [3, -4]]), np.array([[1.0], [-2]]), [2.0], grid=grid)
    assert unpack(built(kernel_sum))["KSUM"] == bytes.fromhex(
        f"{form} 01 0000  02000000  04000000"  # form, bandwidths, inputs, centres
        "00000000 00000000"  # feedback, previous output
        "00000042  00000000 00000000"  # ticks per unit, origin
        "a48a0b00  0000803f 000000c0 00000000 00000000"  # rate, weights
        f"{centres}"
    )


def test_a_released_file_keeps_its_answers():
    file = bytes.fromhex(
        "894b414601000300700000004b53554d3c0000000301000002000000040000000000000000000000"
        "000000420000000000000000a48a0b000000803f000000c000000000000000008183827c80808080"
        "5445535414000000ce5f3173010000000000803f0000803f0000803f4a814213"
    )
    model = _native.EdgeModel(format.current(file))
    expected = np.exp(-1 / 8) - 2 * np.exp(-29 / 8)
    assert model.predict(np.ones((1, 2), np.float32)) == pytest.approx(expected, rel=1e-5)


def test_a_changed_weight_fails_the_known_answer_test():
    sections = unpack(built(KernelSum(np.ones((1, 1)), np.array([[3.0]]), [1.0])))
    sections["KSUM"] = sections["KSUM"].replace(struct.pack("<f", 3), struct.pack("<f", 3.001))
    with pytest.raises(ValueError, match="known-answer"):
        _native.EdgeModel(pack("edge", sections))


def test_a_section_from_a_later_release_is_skipped():
    kernel_sum = gaussian("int8", 8, 3, [1.0])
    sections = {"NEWS": b"later"} | unpack(built(kernel_sum))
    x = np.float32(kernel_sum.centers)
    later = _native.EdgeModel(pack("edge", sections))
    np.testing.assert_array_equal(later.predict(x), predict(kernel_sum, x))


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("size", [0, 2**30, 2**32 - 4])
@pytest.mark.parametrize("offset", [4, 8])
def test_absurd_sizes_are_refused(precision, size, offset):
    sections = unpack(built(gaussian(precision, 8, 3, [1.0])))
    sum_section = bytearray(sections["KSUM"])
    struct.pack_into("<I", sum_section, offset, size)
    with pytest.raises(ValueError, match="not valid"):
        _native.EdgeModel(pack("edge", sections | {"KSUM": bytes(sum_section)}))
