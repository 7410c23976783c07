import pickle

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import kafedge
from kafedge import RulModel, _native
from kafedge.edge import export


@pytest.fixture(scope="module")
def few_pumps(pumps):
    return pumps.take_units(np.arange(12))


@pytest.mark.parametrize("features", ["history", "raw"])
@pytest.mark.parametrize("name", _native.filter_defaults())
def test_every_filter_learns_and_is_saved(name, features, few_pumps, other_pumps, judge, tmp_path):
    params = {"budget": 96} if "budget" in _native.filter_defaults()[name] else {}
    model = RulModel(name, params, features=features, cap=125).fit(few_pumps, calibrate=False)
    if features == "history":
        assert judge(model, other_pumps)[0] < np.minimum(other_pumps.truth, 125).std()
    model.save(tmp_path / "model.kaf")
    loaded = kafedge.load(tmp_path / "model.kaf")
    assert_frame_equal(loaded.predict(other_pumps), model.predict(other_pumps), check_exact=True)
    assert loaded.summary() == model.summary()


def test_results_depend_on_the_seed_and_not_on_threads(few_pumps):
    def trained(threads, seed):
        kafedge.set_threads(threads)
        return pickle.dumps(RulModel(seed=seed).fit(few_pumps))

    try:
        assert trained(1, 0) == trained(3, 0) != trained(3, 1)
    finally:
        kafedge.set_threads(0)


@pytest.mark.parametrize("order", ["natural", "ascending", "descending"])
def test_order_decides_which_unit_comes_last(few_pumps, order):
    model = RulModel("sw-krls", {"budget": 1}, features="raw", scaling="minmax", order=order)
    model.fit(few_pumps, calibrate=False)
    lengths = np.diff(few_pumps.starts)
    unit = {"natural": -1, "ascending": lengths.argmax(), "descending": lengths.argmin()}[order]
    x = few_pumps.matrix(model.summary()["sensors"])
    scaled = 2 * (x - x.min(axis=0)) / np.ptp(x, axis=0) - 1
    np.testing.assert_allclose(model.filter.centers[0], scaled[few_pumps.last[unit]], atol=1e-5)


@pytest.mark.parametrize("name", ["nystrom-krls", "qklms", "rls"])
def test_the_least_size_is_named_and_can_be_had(few_pumps, name):
    with pytest.raises(ValueError, match="the least is") as refusal:
        RulModel(name, max_bytes=100).fit(few_pumps)
    least = int(str(refusal.value).split()[-2])
    for limit in (least, 3000):
        model = RulModel(name, max_bytes=limit).fit(few_pumps, calibrate=False)
        assert len(bytes(export(model))) <= limit


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"filter": "kalman"}, "kalman"),
        ({"params": {"bandwidth": -1}}, "-1"),
        ({"params": {"colour": 1}}, "colour"),
        ({"features": "all"}, "'all'"),
        ({"cap": float("nan")}, "nan"),
        ({"seed": -3}, "-3"),
    ],
)
def test_bad_settings_are_refused_at_once(settings, message):
    with pytest.raises(ValueError, match=message):
        RulModel(**settings)
