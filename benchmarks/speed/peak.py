"""Each hot kernel's share of what one core of this machine can do, as measured through BLAS."""

from collections.abc import Iterator

import numpy as np

from kafedge import ALDKRLS, KRLS, KRLST, LMS, QKLMS, SWKRLS, NystromKRLS

from .measure import Timer, figure, print_table, threads
from .workloads import samples, sized

CENTRES = 768
# For a row at a time: a filter that does it, and how often it goes through a triangle.
PASSES = {
    "Solve and covariance update": (ALDKRLS, 2),
    "Solve and rotations": (SWKRLS, 2),
    "Two solves and covariance update": (KRLST, 3),
}


def peak_flops(timer: Timer, dtype: str) -> float:
    square = np.ones((1536, 1536), dtype)
    other, out = square.copy(), square.copy()
    return 2 * len(square) ** 3 / timer.best(lambda: np.matmul(square, other, out=out), seconds=1)


def peak_bandwidth(timer: Timer, size: int) -> float:
    """Bytes a second that a dot product reads from this much memory."""
    left, right = np.ones((2, size // 16))
    return size / timer.best(lambda: left @ right)


def share(work: str, dtype: str, rate: float, peak: float, unit: str) -> list[str]:
    rates = (f"{figure(value / 1e9)} {unit}" for value in (rate, peak))
    return [work, dtype, *rates, f"{rate / peak:.0%}"]


def kernel_sum(timer: Timer, inputs: int, dtype: str) -> float:
    X, y = samples(10_000, inputs, dtype)
    ours = sized(QKLMS, CENTRES, inputs, dtype).fit(X, y)
    return len(X) * len(ours.centers_) * (2 * inputs + 2) / timer.best(lambda: ours.predict(X))


def rows(timer: Timer, dtype: str) -> Iterator[list[str]]:
    peak, m = peak_flops(timer, dtype), CENTRES
    for inputs in (17, 200):
        work = f"Kernel sum: `predict`, {m} × {inputs}"
        yield share(work, dtype, kernel_sum(timer, inputs, dtype), peak, "GFLOP/s")

    X, y = samples(20_000, 17, dtype)
    if dtype == "float64":  # they are summed in that type, whatever the filter's
        nystrom = sized(NystromKRLS, m, 17, dtype).fit(X, y)
        seconds = timer.best(lambda: nystrom.partial_fit(X, y), seconds=1)
        work = f"Normal equations: NystromKRLS `partial_fit`, {m} × 17"
        yield share(work, dtype, len(X) * m * (m + 2 * 17) / seconds, peak, "GFLOP/s")

    krls, n = sized(KRLS, 2_000, 17, dtype), 2_000
    seconds = timer.best(lambda: krls.fit(X[:n], y[:n]))
    work = f"Cholesky factorisation: KRLS `fit`, {n:,} × 17"
    yield share(work, dtype, n**2 * (n / 3 + 17) / seconds, peak, "GFLOP/s")

    for work, (cls, passes) in PASSES.items():
        learner = sized(cls, m, 17, dtype).fit(X[-5 * m :], y[-5 * m :])
        seconds = timer.best(lambda f=learner: f.adapt(X[:100], y[:100])) / 100
        rate = passes * m**2 / 2 * X.itemsize / seconds
        limit = peak_bandwidth(timer, learner.memory_bytes(17))
        yield share(f"{work}: {cls.__name__} `adapt`, {m} × 17", dtype, rate, limit, "GB/s")

    X, y = samples(1_000_000, 4, dtype)
    window, size = sized(SWKRLS, 20, 4, dtype), X.nbytes + y.nbytes
    rate, work = size / timer.best(lambda: window.fit(X, y)), "Checking the input: SWKRLS `fit`"
    yield share(f"{work}, a million rows", dtype, rate, peak_bandwidth(timer, size), "GB/s")

    X, y = samples(200_000, 200, dtype)
    lms = sized(LMS, 1, 200, dtype)
    rate = X.nbytes / timer.best(lambda: lms.adapt(X, y))
    work = "Streaming from memory: LMS `adapt`, 200 inputs"
    yield share(work, dtype, rate, peak_bandwidth(timer, X.nbytes), "GB/s")


def run(timer: Timer) -> None:
    with threads(1):
        measured = (row for dtype in ("float64", "float32") for row in rows(timer, dtype))
        header = ["Kernel", "Type", "kafedge", "Peak", "Share"]
        print_table("Share of the machine's peak", header, measured)
