"""Plain filters, with no fleet behind them."""

import struct

import numpy as np
import pytest

from kafedge import ALDKRLS, KRLS, LMS, QKLMS, NystromKRLS, _native
from kafedge.edge import export
from kafedge.filters import FILTERS
from kafedge.format.container import pack, unpack
from kafedge.format.device_model import Frontend
from kafedge.format.kernel_sum import Grid, KernelSum

DEFAULTS = _native.filter_defaults()
GAUSSIAN = [name for name, params in DEFAULTS.items() if "kernel" in params]

X = np.random.default_rng(0).standard_normal((500, 5)).astype(np.float32)
Y = np.sin(X[:, 0]) + 0.3 * X[:, 1] * X[:, 2]
TRAIN, FRESH = slice(200), slice(200, None)


def fitted(name, **params):
    return FILTERS[name](**params).fit(X[TRAIN], Y[TRAIN])


def errors(exported, filter_):
    return np.abs(_native.EdgeModel(exported.data).predict(X[FRESH]) - filter_.predict(X[FRESH]))


@pytest.mark.parametrize("name", DEFAULTS)
def test_the_default_precision_is_faithful(name):
    filter_ = fitted(name)
    span = np.ptp(filter_.predict(X))
    assert errors(export(filter_), filter_).max() < span * 0.1 / 125


@pytest.mark.parametrize("name", GAUSSIAN)
@pytest.mark.parametrize(("precision", "limit"), [("f32", 1e-3), ("int16", 3e-3), ("int8", 0.03)])
def test_the_reported_error_holds_on_fresh_rows(name, precision, limit):
    filter_ = fitted(name)
    exported = export(filter_, precision=precision)
    rms = np.sqrt(np.square(errors(exported, filter_)).mean())
    assert exported.summary()["precision"] == precision
    assert rms < min(limit, 4 * exported.rms_error)


@pytest.mark.parametrize("name", GAUSSIAN)
@pytest.mark.parametrize("kernel", ["polynomial", "linear"])
def test_other_kernels_export_as_f32(name, kernel):
    gentle = {key: 0.001 for key in DEFAULTS[name] if key.endswith("step_size")}
    filter_ = fitted(name, kernel=kernel, bandwidth=3, **gentle)
    assert errors(export(filter_), filter_).max() < 2e-3
    with pytest.raises(ValueError, match="Only a Gaussian"):
        export(filter_, precision="int8")


def test_projection_beats_rounding_alone():
    filter_ = NystromKRLS(budget=100, regularization=1e-3).fit(X[TRAIN], Y[TRAIN])
    grid = Grid.around(filter_.centers_, filter_.native_.params["bandwidth"], "int8")
    naive = _native.EdgeModel(
        Frontend(test_rows=np.ones((1, 6))).around(KernelSum.of(filter_.native_).on(grid))
    )
    naive_errors = np.abs(naive.predict(X[FRESH]) - filter_.predict(X[FRESH]))
    assert errors(export(filter_, precision="int8"), filter_).mean() < naive_errors.mean() / 3


def test_the_default_refuses_what_single_precision_cannot_hold():
    x = 1e6 + X[TRAIN].astype(np.float64)
    filter_ = ALDKRLS(dtype="float64").fit(x, Y[TRAIN])
    with pytest.raises(ValueError, match="Even at f32"):
        export(filter_)
    assert export(filter_, precision="f32").max_error > 0.005


def test_a_filter_that_kept_no_probes_exports():
    filter_ = QKLMS()
    for x, y in zip(X[TRAIN], Y[TRAIN], strict=True):
        filter_.learn_one(x, y)
    assert errors(export(filter_), filter_).max() < 0.005


@pytest.mark.parametrize("name", DEFAULTS)
def test_learning_goes_on_where_the_host_stopped(name):
    filter_ = fitted(name, dtype="float32")
    device = _native.EdgeModel(export(filter_, learn=True).data)
    np.testing.assert_allclose(
        device.adapt(X[FRESH], Y[FRESH]), filter_.adapt(X[FRESH], Y[FRESH]), atol=2e-3
    )


def test_a_filter_that_is_full_says_so():
    device = _native.EdgeModel(export(KRLS(budget=10).fit(X[:8], Y[:8]), learn=True).data)
    with pytest.raises(ValueError, match=r"row 2: .*no room"):
        device.adapt(X[FRESH], Y[FRESH])


def test_a_model_that_only_predicts_refuses_to_learn():
    with pytest.raises(ValueError, match="does not apply"):
        _native.EdgeModel(export(fitted("lms")).data).adapt(X, Y)


def test_a_learner_that_claims_absurd_memory_is_refused():
    sections = unpack(export(fitted("lms"), learn=True).data)
    sections["LERN"] = struct.pack("<I", 2**32 - 1) + sections["LERN"][4:]
    with pytest.raises(ValueError, match="too large"):
        _native.EdgeModel(pack("edge", sections))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"precision": "int4"}, "int4"),
        ({"precision": "int8", "learn": True}, "always f32"),
        ({"record": 1, "learn": True}, "not 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        export(fitted("qklms"), **options)


def test_an_unfitted_filter_is_refused():
    with pytest.raises(ValueError, match="fitted"):
        export(LMS())
