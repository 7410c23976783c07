"""The headline comparisons with dlib, scikit-learn and padasip."""

from collections.abc import Iterator

import numpy as np

from kafedge import ALDKRLS, LMS, NLMS, RLS, NystromKRLS
from kafedge.reproduce import paper_data

from .measure import Timer, duration, figure, one_by_one, print_table, threads
from .peers import libraries, streaming_peer
from .workloads import samples, sized

Rows = Iterator[list[str]]


def versus(work: str, ours: float, peer: float) -> list[str]:
    return [work, duration(ours), duration(peer), f"{figure(peer / ours)}×"]


def against_dlib(timer: Timer, threshold: float, only: str | None = None) -> Rows:
    data = paper_data("minmax", "natural")
    X, y = data.inputs, data.labels
    params = {"bandwidth": 1.0, "ald_threshold": threshold, "regularization": 0, "budget": 1024}
    dlib, ours = libraries.Dlib(X.shape[1], params), ALDKRLS(**params).fit(X, y)
    narrow, X32 = ALDKRLS(**params, dtype="float32").fit(X, y), X.astype(np.float32)
    fit, predict = timer.best(lambda: dlib.fit(X, y)), timer.best(lambda: dlib.predict(X))
    # dlib adds 0.01 to its kernel, so the two agree closely but not exactly.
    np.testing.assert_allclose(dlib.n_centers, len(ours.centers_), rtol=0.05)
    np.testing.assert_allclose(np.std(dlib.predict(X) - y), np.std(ours.predict(X) - y), rtol=0.02)
    works = {
        "`fit`": (1, lambda: ours.fit(X, y), fit),
        "`fit` on two threads": (2, lambda: ours.fit(X, y), fit),
        "`learn_one`, every row": (1, lambda: one_by_one(ALDKRLS(**params).learn_one, X, y), fit),
        "`predict`": (1, lambda: ours.predict(X), predict),
        "`predict` in float32": (1, lambda: narrow.predict(X32), predict),
    }
    for label in [only] if only else works:
        count, work, peer = works[label]
        with threads(count):
            seconds = timer.best(work, seconds=1.5)
        yield versus(f"ALDKRLS {label}, {len(ours.centers_)} centres: dlib", seconds, peer)


def against_scikit_learn(timer: Timer, count: int) -> Rows:
    X, y = samples(50_000, 17)
    ours = sized(NystromKRLS, 256, 17, "float64").fit(X, y)
    peer = libraries.NystroemRidge(17, ours.native_.params)
    for call, work in {"fit": lambda f: f.fit(X, y), "predict": lambda f: f.predict(X)}.items():
        with threads(count):
            times = [timer.best(work, lambda f=f: f, seconds=1) for f in (ours, peer)]
        on = " on two threads" if count == 2 else ""
        yield versus(f"NystromKRLS `{call}`{on}, 256 × 17, 50,000 rows: scikit-learn", *times)


def against_padasip(timer: Timer) -> Rows:
    X, y = samples(20_000, 17)
    for cls in (LMS, NLMS, RLS):
        ours = sized(cls, 1, 17, "float64").fit(X, y)
        peer = streaming_peer(cls.__name__)(17, ours.native_.params)
        times = [timer.best(lambda f=f: f.adapt(X, y)) for f in (ours, peer)]
        yield versus(f"{cls.__name__} `adapt`, 17 inputs, 20,000 rows: padasip", *times)


def rows(timer: Timer) -> Rows:
    yield from against_dlib(timer, 0.08)
    yield from against_dlib(timer, 0.2, "`learn_one`, every row")
    yield from against_dlib(timer, 0.5, "`fit`")
    yield from against_scikit_learn(timer, 1)
    yield from against_scikit_learn(timer, 2)
    with threads(1):
        yield from against_padasip(timer)


def run(timer: Timer) -> None:
    print_table("Beside the peers", ["Work: peer", "kafedge", "Peer", "Times faster"], rows(timer))
