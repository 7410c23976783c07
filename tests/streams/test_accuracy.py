"""How well the stream model predicts, with no settings but its lags."""

import numpy as np
import polars as pl
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

from kafedge import StreamModel
from kafedge.streams.evidence import negative_evidence
from streams.signals import oscillator, plant, rms

# RMSE over the target's deviation, as measured with 0 and 1 output lags, and 3% more.
HELD = {
    "debutanizer": (0.092, 0.036),
    "turbine-nox": (0.328, 0.337),
    "air-quality": (0.281, 0.275),
    "bike": (0.308, 0.264),
    "robot-arm": (0.223, 0.223),
}


def covered(errors, deviations):
    return np.mean(np.abs(errors) < 1.645 * deviations)


@pytest.mark.parametrize("lags", [0, 1])
def test_real_streams(stream, lags):
    name, X, y = stream[0], stream[1][:4000], stream[2][:4000]
    for max_bytes, allowance in ((None, 1), (32 * 1024, 1.08)):
        model = StreamModel(output_lags=lags, max_bytes=max_bytes)
        predictions, deviations = model.adapt(X, y, return_std=True)
        errors = (y - predictions)[50:]
        assert rms(errors) / y.std() < allowance * HELD[name][lags]
        assert 0.88 < covered(errors, deviations[50:]) < 0.92


def test_silverbox_in_free_run(data_folder):
    u, y = pl.read_parquet(data_folder / "streams" / "silverbox.parquet").to_numpy().T[:, :, None]
    training, test, arrow = np.s_[40_650:105_712], np.s_[105_712:127_400], np.s_[100:40_575]
    model = StreamModel(input_lags=5, output_lags=5).fit(u[training], y[training])
    assert rms(model.forecast(u[test]) - y[test, 0]) < 0.24e-3
    assert rms(model.simulate(u[arrow], y[arrow][:5]) - y[arrow, 0]) < 0.43e-3


SIGNALS = {
    "random walk": lambda noise, chance: noise.cumsum(),
    "heavy tails": lambda noise, chance: np.tan(np.pi * (chance - 0.5)).cumsum(),
    "steps": lambda noise, chance: (noise * (chance < 0.01)).cumsum(),
    "on and off": lambda noise, chance: (chance < 0.02).cumsum() % 2,
    "trend": lambda noise, chance: np.arange(len(noise)) + 0.1 * noise,
    "growth": lambda noise, chance: np.exp((0.003 + 0.01 * noise).cumsum()),
    "spikes": lambda noise, chance: noise.cumsum() + 100 * (chance < 0.02),
    "sawtooth": lambda noise, chance: np.arange(len(noise)) % 97,
}


@pytest.mark.parametrize("lags", [1, 3])
@pytest.mark.parametrize("signal", SIGNALS.values(), ids=SIGNALS)
def test_it_never_loses_much_to_the_last_value(signal, lags):
    for random in map(np.random.default_rng, range(3)):
        y = signal(random.standard_normal(3000), random.random(3000))
        errors = y - StreamModel(output_lags=lags).adapt(random.standard_normal((3000, 2)), y)
        assert rms(errors[50:]) < 1.05 * rms(np.diff(y)[49:])


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_do_not_matter(unit, dtype):
    X, y, truth = plant()
    plain = rms((StreamModel().adapt(X, y) - truth)[500:])
    scaled = StreamModel(dtype=dtype).adapt(X * unit, y * unit) / unit
    assert rms((scaled - truth)[500:]) == pytest.approx(plain, rel=0.05)
    assert plain < 0.1 * truth.std()


def outliers(X, y):
    y[30::50] += 10 * y.std() * np.resize([1, -1], len(y[30::50]))


def glitches(X, y):
    X[200, 1], y[250] = 1e9, -1e9


def dropout(X, y):
    y[300:303] = -9999


def missing_targets(X, y):
    y[::3] = np.nan


@pytest.mark.parametrize("damage", [outliers, glitches, dropout, missing_targets])
@pytest.mark.parametrize("lags", [0, 1])
def test_bad_readings_do_little_harm(damage, lags):
    X, y, truth = plant(2000)
    clean = rms((StreamModel(output_lags=lags).adapt(X, y) - truth)[800:])
    damage(X, y)
    assert rms((StreamModel(output_lags=lags).adapt(X, y) - truth)[800:]) < 1.35 * clean


def test_fit_sees_past_outliers():
    X, y, truth = plant()
    outliers(X, y)
    model = StreamModel().fit(X[:1000], y[:1000])
    assert rms(model.predict(X[1000:]) - truth[1000:]) < 0.15 * truth.std()


def test_a_gap_in_a_slow_input_is_bridged_and_one_in_a_noisy_input_is_its_mean():
    random = np.random.default_rng(0)
    X = np.column_stack([np.sin(np.arange(2000) / 50), random.standard_normal(2000)])
    for column, expected in enumerate([X.sum(axis=1), X[:, 0]]):
        gaps = X.copy()
        gaps[1000::10, column] = np.nan
        predictions = StreamModel().adapt(gaps, X.sum(axis=1))
        assert rms((predictions - expected)[1000::10]) < 0.2


def test_the_standardised_error_catches_a_fault_that_no_limit_would():
    X, y, _ = plant(2000)
    y[1500:] += 0.7 * y.std()
    model = StreamModel().partial_fit(X, y)
    alarms = np.flatnonzero(np.abs(model.standardized_error_) > 5)
    assert 1500 in alarms
    assert len(alarms[(alarms > 50) & (alarms < 1500)]) <= 0.005 * 1500
    assert np.abs(y[1500] - y.mean()) < 3 * y.std()


def test_fit_finds_the_inputs_that_matter():
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (1500, 8))
    y = np.sin(6 * X[:, 0]) * X[:, 1] + 0.02 * random.standard_normal(1500)
    model = StreamModel().fit(X[:1000], y[:1000])
    predictions, deviations = model.predict(X[1000:], return_std=True)
    assert rms(predictions - y[1000:]) < 0.03
    assert 0.85 < covered(predictions - y[1000:], deviations) < 0.95
    assert np.argsort(model.tuned_["scales"])[-2:].tolist() == [1, 0]


def test_the_evidence_is_scikit_learns():
    random = np.random.default_rng(0)
    x, y = random.standard_normal((40, 3)), random.standard_normal((40, 1))
    logs = np.log([0.5, 1.0, 2.0, 0.3])
    value, gradient = negative_evidence(logs, x, y)
    kernel = RBF(np.exp(-logs[:3]))
    variance = (y.T @ np.linalg.solve(kernel(x) + 0.3 * np.eye(40), y)).item() / 40
    process = GaussianProcessRegressor(variance * kernel, alpha=0.3 * variance, optimizer=None)
    expected = -process.fit(x, y).log_marginal_likelihood() / 40 - np.log(2 * np.pi * np.e) / 2
    assert value == pytest.approx(expected)
    slopes = approx_fprime(logs, lambda logs: negative_evidence(logs, x, y)[0])
    assert gradient == pytest.approx(slopes, abs=1e-6)


def test_a_free_run_follows_a_nonlinear_system():
    (u, y), (new, truth) = oscillator(), oscillator(300, seed=1)
    model = StreamModel(input_lags=1, output_lags=2).fit(u[:1400], y[:1400])
    assert rms(model.forecast(u[1400:]) - y[1400:]) < 1e-4
    assert rms(model.simulate(new[100:], truth[100:102]) - truth[100:]) < 1e-4


def test_a_forecasts_deviation_grows_as_that_of_an_autoregression():
    noise, y = np.random.default_rng(0).standard_normal(4000), np.zeros(4000)
    for t in range(1, len(y)):
        y[t] = 0.9 * y[t - 1] + noise[t]
    prediction, deviation = StreamModel(output_lags=1).fit(None, y).forecast(20, return_std=True)
    assert deviation == pytest.approx(np.sqrt(np.cumsum(0.81 ** np.arange(20))), rel=0.15)
    assert prediction == pytest.approx(y[-1] * 0.9 ** np.arange(1, 21), abs=0.5)
