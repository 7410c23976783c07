import math

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import root_mean_squared_error

from kafedge import metrics
from kafedge.data import read_fleet

FRAME = pl.DataFrame({"unit": [1, 1, 2, 2], "cycle": [1, 11, 1, 21], "temp": 0.5})
RUL = np.array([0.0, 30.0, 0.0, 112.0])


def test_rmse_agrees_with_scikit_learn():
    predicted, true = np.random.default_rng(0).normal(size=(2, 50))
    assert metrics.rmse(predicted, true) == pytest.approx(root_mean_squared_error(true, predicted))


def test_score_punishes_late_more_than_early():
    assert metrics.score([87, 110, 100], [100] * 3) == pytest.approx(2 * (math.e - 1))
    assert metrics.score([13], [0]) == pytest.approx(math.exp(1.3) - 1)


def test_the_edges_of_the_bands_are_not_on_time():
    assert metrics.timeliness([-13, -12.99, 0, 9.99, 10, 50], [0] * 6) == (1, 3, 2)


def test_shapes_are_never_broadcast():
    with pytest.raises(ValueError, match=r"\(2, 1\) and \(2,\)"):
        metrics.rmse([[1], [2]], [1, 2])


def test_evaluate_scores_last_readings_against_capped_truth():
    figures = metrics.evaluate(read_fleet(FRAME, truth=[20, 140]), RUL, RUL - 10, RUL + 11, 125)
    assert figures == pytest.approx(
        {
            "units": 2,
            "rmse": math.sqrt((10**2 + 13**2) / 2),
            "score": 2 * (math.e - 1),
            "early": 1,
            "on_time": 0,
            "late": 1,
            "coverage": 0.5,
            "width": 21,
            "nmpiw": 21 / 105,
            "rmse_uncapped": math.sqrt((10**2 + 28**2) / 2),
            "score_uncapped": math.e + math.exp(28 / 13) - 2,
            "protocol": "the last reading of 2 units, truth capped at 125",
        }
    )


def test_bands_follow_the_unit_of_time():
    fleet = read_fleet(FRAME, truth=[1280, 8960])
    figures = metrics.evaluate(fleet, 64 * RUL, 64 * RUL, 64 * RUL, 64 * 125)
    assert figures["score"] == pytest.approx(2 * (math.e - 1))
    assert figures["protocol"].endswith("scaled to -832 and +640")


def test_readings_are_scored_only_where_the_capped_life_is_known():
    fleet = read_fleet(FRAME.with_columns(failed=pl.col("unit") == 1))
    figures = metrics.evaluate(fleet, RUL, RUL, RUL, 125)
    assert figures["rmse"] == pytest.approx(math.sqrt((10**2 + 30**2) / 2))
    assert figures["protocol"].startswith(
        "every reading of 2 units, truth capped at 125, 1 censored"
    )


def test_unknown_lives_are_refused():
    with pytest.raises(ValueError, match="`truth`"):
        metrics.evaluate(read_fleet(FRAME), RUL, RUL, RUL, 125)
