"""Long columns take the widest vectors, and a deletion then goes by several blocks of them."""

import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from filters.oracles import oracle_class
from filters.support import both_dtypes, samples, state
from kafedge import ALDKRLS, FBKRLS, KRLST, QKRLS, SWKRLS


@pytest.mark.parametrize("cls", [KRLST, FBKRLS, SWKRLS, QKRLS])
def test_float64_agrees_with_the_oracle(cls):
    (X, y), (new, _) = samples(260, 5), samples(30, 5, seed=1)
    ours = cls(bandwidth=1.2, budget=141, **({"radius": 0.3} if cls is QKRLS else {}))
    oracle = oracle_class(cls.__name__)(5, ours.get_params())
    assert_allclose(ours.adapt(X, y), oracle.adapt(X, y), atol=1e-7)
    assert_allclose(ours.predict(new), oracle.predict(new), atol=1e-7)
    assert sorted(ours.centers_.tolist()) == sorted(oracle.centers.tolist())
    assert sorted(ours.centers_.tolist()) != sorted(X[:141].tolist())


@pytest.mark.parametrize("cls", [KRLST, FBKRLS, SWKRLS])
def test_float32_agrees_with_float64(cls):
    X, y = samples(450, 8)
    narrow, wide = (cls(bandwidth=1.5, budget=275, dtype=it) for it in ("float32", "float64"))
    assert_allclose(narrow.adapt(X, y), wide.adapt(X, y), atol=2e-3)


@both_dtypes
@pytest.mark.parametrize("cls", [KRLST, FBKRLS])
def test_a_removal_ends_the_same_whoever_finishes_it(cls, dtype):
    X, y = samples(450, 8)
    undisturbed = cls(bandwidth=1.5, budget=275, dtype=dtype)
    asked = clone(undisturbed)
    for x, target, output in zip(X, y, undisturbed.adapt(X, y), strict=True):
        asked.predict_one(x)
        assert asked.learn_one(x, target) == output
    assert state(asked) == state(undisturbed)


def test_ald_agrees_with_its_blocked_fit():
    X, y = samples(1300, 8)
    blocked = ALDKRLS(bandwidth=1.2, ald_threshold=0.1, budget=1100).fit(X, y)
    by_rows = clone(blocked)
    by_rows.adapt(X, y)
    assert len(by_rows.centers_) == 1100
    assert_allclose(by_rows.predict(X), blocked.predict(X), atol=1e-8)
