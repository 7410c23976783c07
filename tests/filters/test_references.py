"""Figures from outside the project: kafbox's outputs, the paper's tables, scikit-learn's ridge."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge

import kafedge
from filters.support import CLASSES, decibels, make, samples
from kafedge import metrics
from kafedge.reproduce import paper_data, published_runs, rerun, truth

KAFBOX = {
    "LMS": dict(step_size=0.02),
    "NLMS": dict(step_size=0.5, regularization=0.01),
    "RLS": dict(forgetting=0.99, regularization=0.01),
    "KLMS": dict(step_size=0.5, budget=600),
    "QKLMS": dict(step_size=0.5, radius=0.2, budget=600),
    "KNLMS": dict(step_size=0.5, coherence=0.9, regularization=0.01, budget=600),
    "KAPA": dict(step_size=0.2, coherence=0.9, regularization=0.01, window=8, budget=600),
    "NORMA": dict(step_size=0.5, regularization=0.01, budget=100),
    "MKNLMS": dict(
        step_size=0.5, coherence=0.95, regularization=0.01, bandwidths=(0.3, 0.6, 1.2), budget=600
    ),
    "ALDKRLS": dict(ald_threshold=0.01, regularization=0, budget=40),
    "SWKRLS": dict(regularization=0.01, budget=50),
    "FBKRLS": dict(regularization=0.01, step_size=0, budget=50),
    "EXKRLS": dict(state_decay=0.999, forgetting=0.995, regularization=0.01, process_noise=0.001),
    "KRLST": dict(forgetting=0.999, regularization=0.01, budget=50),
}


@pytest.fixture(scope="module")
def kafbox(data_folder):
    path = data_folder / "reference" / "kafbox-mackey-glass.csv"
    table = np.genfromtxt(path, delimiter=",", names=True)
    return np.column_stack([table[f"x{i}"] for i in range(1, 8)]), table["y"], table


def as_in_kafbox(name, dtype="float64"):
    return make(getattr(kafedge, name), 600, bandwidth=0.6, dtype=dtype, **KAFBOX.get(name, {}))


@pytest.mark.parametrize("name", KAFBOX)
def test_outputs_match_kafbox(kafbox, name):
    X, y, table = kafbox
    assert_allclose(as_in_kafbox(name).adapt(X, y), table[name], rtol=0, atol=1e-6)


def test_tracker_variance_matches_kafbox(kafbox):
    X, y, table = kafbox
    tracker, variances = as_in_kafbox("KRLST"), []
    for i in range(1, len(X)):
        tracker.learn_one(X[i - 1], y[i - 1])
        variances.extend(tracker.predict(X[i : i + 1], return_std=True)[1] ** 2)
    assert_allclose(variances, table["KRLST_variance"][1:], rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", [cls.__name__ for cls in CLASSES])
@pytest.mark.parametrize("start", [0, 300])
def test_single_precision_costs_under_half_a_decibel(kafbox, name, start):
    X, y, _ = kafbox
    wide, narrow = (as_in_kafbox(name, dtype).adapt(X, y) for dtype in ("float64", "float32"))
    assert narrow.dtype == np.float32
    assert decibels((narrow - y)[start:]) == pytest.approx(decibels((wide - y)[start:]), abs=0.5)


@pytest.mark.parametrize("method", ["fit", "adapt"])
def test_single_precision_ald_survives_where_the_printed_form_gives_nan(cmapss, method):
    data = paper_data("zscore", "natural")
    ald = kafedge.ALDKRLS(bandwidth=7, ald_threshold=0.004, budget=600, dtype="float32")
    getattr(ald, method)(data.inputs[:8000], data.labels[:8000])
    assert len(ald.centers_) == 519
    score = metrics.score(ald.predict(data.test_inputs), truth())
    # Reordering the columns alone, and so the rounding, moves it by up to 0.25%.
    assert score == pytest.approx(1153.0, rel=0.005)


@pytest.mark.parametrize(
    "run",
    [run for run in published_runs() if run.caveat is None and run.paper.centers < 400],
    ids=lambda run: f"{run.table}-{run.filter}-{run.order}-{run.paper.centers}",
)
def test_paper_row(cmapss, run):
    outcome = rerun(run)
    assert outcome.matches, f"{outcome.ours} is not {run.paper}"


def test_shipped_tables_are_the_published_ones(data_folder):
    with (data_folder / "reference" / "paper-tables.csv").open() as file:
        rows = list(csv.DictReader(file))
    for run, row in zip(published_runs(), rows, strict=True):
        assert (run.caveat is None) == (row["reproducible"] == "true")
        assert vars(run.paper) == {name: float(row[name]) for name in vars(run.paper)}


@pytest.mark.parametrize("method", ["fit", "adapt"])
@pytest.mark.parametrize(
    ("kernel", "theirs"),
    [
        ("gaussian", dict(kernel="rbf", gamma=1 / 8)),
        ("polynomial", dict(kernel="poly", gamma=1 / 4, degree=2, coef0=0.5)),
        ("linear", dict(kernel="linear")),
    ],
)
def test_krls_is_kernel_ridge_regression(kernel, theirs, method):
    (X, y), (new, _) = samples(), samples(seed=1)
    krls = kafedge.KRLS(kernel=kernel, bandwidth=2, degree=2, offset=0.5, regularization=0.3)
    getattr(krls, method)(X, y)
    ridge = KernelRidge(alpha=0.3, **theirs).fit(X, y)
    assert_allclose(krls.predict(new), ridge.predict(new), atol=1e-9)
    assert_allclose(krls.dual_coef_, ridge.dual_coef_, atol=1e-9)
