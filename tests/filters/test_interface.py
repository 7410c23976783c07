"""The filters as citizens of scikit-learn, NumPy, pandas and polars."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import kafedge
from filters.support import CLASSES, both_dtypes, every_filter, samples, state
from kafedge import _native

NAMES = ["load", "speed", "heat"]
IN_SEQUENCE = "each output feeds the next, so a row's prediction depends on the rows before it"
CANNOT_APPLY = {
    "check_methods_sample_order_invariance": IN_SEQUENCE,
    "check_methods_subset_invariance": IN_SEQUENCE,
}


def test_the_classes_are_the_filters_of_the_extension():
    ours = {cls.name: cls().get_params() for cls in CLASSES}
    assert ours == {
        name: {**p, "dtype": "float64"} for name, p in _native.filter_defaults().items()
    }
    assert all(getattr(kafedge, cls.__name__) is cls for cls in CLASSES)


def test_importing_the_package_imports_nothing_heavy():
    code = "import sys, kafedge; print(*{'numpy', 'sklearn', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
    assert all(getattr(kafedge, name) for name in kafedge.__all__)


@every_filter
def test_estimator_checks(cls):
    excused = CANNOT_APPLY if hasattr(cls, "feedback_step_size") else {}
    results = check_estimator(cls(), expected_failed_checks=excused, on_fail=None, on_skip=None)
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@every_filter
def test_pipeline_and_grid_search(cls):
    X, y = samples()
    grid = {f"{cls.__name__.lower()}__dtype": ["float32", "float64"]}
    search = GridSearchCV(make_pipeline(StandardScaler(), cls()), grid, cv=2, error_score="raise")
    assert search.fit(100 * X + 7, y).best_score_ > 0.6


@every_filter
@pytest.mark.parametrize("inputs", [1, 5, 40])
def test_defaults_learn_standardised_data(cls, inputs):
    X = np.random.default_rng(0).standard_normal((1000, inputs))
    y = np.tanh(X.sum(axis=1) / inputs**0.5)
    assert (
        cls().fit(X[:500], y[:500] / y.std()).score(X[500:], y[500:] / y.std()) > 0.5
    )  # scikit-learn's own bar


@pytest.mark.parametrize("method", ["fit", "adapt"])
def test_samples_far_from_a_full_dictionary_do_not_throw_ans_qkrls(method):
    X = np.cumsum(np.random.default_rng(0).standard_normal((5000, 5)), axis=0) / 8
    y = np.sin(X.sum(axis=1) / 2)
    learner = kafedge.ANSQKRLS(budget=32, bandwidth=5**0.5)
    getattr(learner, method)(X, y)
    assert np.std(learner.predict(X) - y) < 1.1 * y.std()


@both_dtypes
@pytest.mark.parametrize("method", ["fit", "adapt"])
@pytest.mark.parametrize("cls", [kafedge.ALDKRLS, kafedge.NystromKRLS])
def test_a_threshold_of_zero_is_safe_on_drifting_inputs(cls, method, dtype):
    X, y = samples(3000, 1)
    order = X[:, 0].argsort()
    learner = cls(ald_threshold=0, dtype=dtype)
    getattr(learner, method)(X[order], y[order])
    assert np.std(learner.predict(X) - y) < 0.1


@pytest.mark.parametrize("cls", [kafedge.SWKRLS, kafedge.FBKRLS])
def test_a_penalty_of_zero_survives_many_removals_in_single_precision(cls):
    X, y = samples(1500, 2)
    errors = y - cls(regularization=0, dtype="float32").adapt(X, y)
    assert np.std(errors[-500:]) < 0.1


FORMS = {
    "lists": lambda a: a.tolist(),
    "int8": lambda a: a.astype(np.int8),
    "float16": lambda a: a.astype(np.float16),
    "long double": lambda a: a.astype(np.longdouble),
    "big-endian": lambda a: a.astype(">f8"),
    "objects": lambda a: a.astype(object),
    "masked": np.ma.masked_invalid,
    "Fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "unaligned": lambda a: np.frombuffer(b"." + a.tobytes(), offset=1).reshape(a.shape),
    "pandas": lambda a: pd.DataFrame(a, columns=NAMES) if a.ndim == 2 else pd.Series(a),
    "nullable": lambda a: (pd.DataFrame if a.ndim == 2 else pd.Series)(a).astype("Int64"),
    "polars": lambda a: pl.DataFrame(a, NAMES, orient="row") if a.ndim == 2 else pl.Series(a),
    "arrow": lambda a: pa.table(list(a.T), NAMES) if a.ndim == 2 else pa.array(a),
}


@both_dtypes
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.filterwarnings("error")
def test_any_form_of_input_gives_the_same_bits(form, dtype):
    X, y = (np.round(3 * array) for array in samples(50))

    def use(form):
        learner = kafedge.QKLMS(bandwidth=np.float32(4), budget=np.int64(20), dtype=np.dtype(dtype))
        first = learner.learn_one(form(X[0]), y[0])
        outputs = learner.fit(form(X), form(y)).adapt(form(X), form(y))
        single = learner.learn_one(form(X[1]), np.int8(1)), learner.predict_one(form(X[2]))
        return [first, *outputs, *single, *learner.predict(form(X))]

    assert use(form) == use(np.asarray)


def test_named_inputs_are_never_mixed_up(tmp_path):
    X, y = samples()
    frame = pd.DataFrame(X, columns=NAMES)
    kafedge.KNLMS().fit(frame, y).save(tmp_path / "filter.kaf")
    learner, shuffled = kafedge.load(tmp_path / "filter.kaf"), frame[NAMES[::-1]]
    for call in (learner.predict, lambda rows: learner.partial_fit(rows, y)):
        with pytest.raises(ValueError, match="same order"):
            call(shuffled)
    with pytest.raises(ValueError, match="same order"):
        learner.predict(pa.table(shuffled))
    for row in (shuffled.iloc[0], shuffled.iloc[0].to_dict(), next(shuffled.itertuples(False))):
        assert learner.predict_one(row) == learner.predict_one(X[0])
    with pytest.raises(ValueError, match="pressure"):
        learner.learn_one({"load": 1, "speed": 2, "pressure": 3}, 1)
    assert not hasattr(learner.fit(X, y), "feature_names_in_")


@every_filter
def test_feature_selectors_get_weights_of_inputs_or_nothing(cls):
    X, y = samples()
    for selector in (SelectFromModel(cls()), RFE(cls(), n_features_to_select=2)):
        if hasattr(cls, "kernel"):
            with pytest.raises(ValueError, match="coef_"):
                selector.fit(X, y).get_support()
        else:
            assert not selector.fit(X, y).get_support()[1]


def test_a_stream_of_mappings_as_in_river():
    X, y = samples(30)
    learner = kafedge.QKLMS()
    for turn, (x, target) in enumerate(zip(X, y, strict=True)):
        pairs = list(zip(NAMES, x, strict=True))
        learner.learn_one(dict(pairs[:: -1 if turn % 2 else 1]), target)
    assert state(learner) == state(kafedge.QKLMS().fit(X, y))


def test_the_filter_shares_no_memory_with_its_caller():
    X, y = samples()
    learner = kafedge.QKLMS().fit(X, y)
    before, probes = state(learner), learner.probes_.copy()
    for array in (X, learner.centers_, learner.dual_coef_):
        array[:] = 0
    assert state(learner) == before
    assert_array_equal(learner.probes_, probes)


def test_probes_are_few_and_span_the_data():
    X = np.arange(10_000.0)[:, None]
    learner = kafedge.NLMS().fit(X, X[:, 0]).partial_fit(X, X[:, 0])
    assert len(learner.probes_) <= 512
    assert np.diff(np.sort([0, *learner.probes_[:, 0], len(X)])).max() < 50
