"""Kernel filters that solve a least-squares problem at every sample."""

from typing import Literal, Self, overload

from numpy.typing import ArrayLike

from kafedge.arrays import Floats
from kafedge.filters.base import KernelFilter, SelectiveFilter
from kafedge.filters.estimator import with_parameters


class RegressionFilter(KernelFilter):
    """A filter that solves one regression on its samples, in which a weight acts as a count."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Start again and learn the rows. If this fails or is interrupted, nothing changes."""
        self._start("fit", X, y, sample_weight)
        return self


@with_parameters
class KRLS(RegressionFilter, SelectiveFilter):
    """Kernel ridge regression on every sample so far. Past `budget` samples it refuses.

    With the correntropy loss it is KRMC.
    """

    name = "krls"
    several_outputs = True
    regularization: float = 0.1


@with_parameters
class SWKRLS(RegressionFilter, SelectiveFilter):
    """Sliding-window KRLS: kernel ridge regression on the last `budget` samples."""

    name = "sw-krls"
    regularization: float = 0.1


@with_parameters
class FBKRLS(RegressionFilter):
    """Fixed-budget KRLS: kernel ridge regression that drops its least significant sample.

    Stored targets move towards those of nearby new samples at the rate `step_size`.
    """

    name = "fb-krls"
    regularization: float = 0.1
    step_size: float = 0.0


@with_parameters
class QKRLS(RegressionFilter):
    """Quantized KRLS: a sample within `radius` of a centre counts as that centre.

    `radius` is a Euclidean distance; None means a quarter of the bandwidth.
    """

    name = "qkrls"
    regularization: float = 0.1
    radius: float | None = None


@with_parameters
class ALDKRLS(RegressionFilter):
    """KRLS with approximate linear dependency.

    A sample becomes a centre if the others leave more than `ald_threshold` of it unexplained.
    """

    name = "ald-krls"
    several_outputs = True
    ald_threshold: float = 0.01
    regularization: float = 0.0


@with_parameters
class QALDKRLS(RegressionFilter):
    """ALD-KRLS in which a sample within `radius` of a centre counts as that centre.

    `radius` is a Euclidean distance; None means a quarter of the bandwidth.
    """

    name = "qald-krls"
    several_outputs = True
    ald_threshold: float = 0.01
    regularization: float = 0.0
    radius: float | None = None


@with_parameters
class ANSQKRLS(RegressionFilter):
    """QALD-KRLS that also admits by `coherence`, and divides its steps by `damping` + ‖k‖."""

    name = "ans-qkrls"
    several_outputs = True
    ald_threshold: float = 0.01
    regularization: float = 0.0
    radius: float | None = None
    coherence: float = 0.99
    damping: float = 1e-05


@with_parameters
class NystromKRLS(RegressionFilter):
    """Ridge regression of every sample on `budget` centres.

    `fit` draws the centres by randomly pivoted Cholesky, from `seed`, and they then stay. Started
    on a stream, the filter admits them by `ald_threshold`.
    """

    name = "nystrom-krls"
    several_outputs = True
    regularization: float = 0.1
    ald_threshold: float = 0.01
    seed: int = 0


@with_parameters
class EXKRLS(KernelFilter):
    """Extended KRLS, which tracks. Past `budget` samples it refuses.

    At each step the function shrinks by `state_decay` and gains `process_noise`.
    """

    name = "ex-krls"
    state_decay: float = 1.0
    forgetting: float = 0.999
    regularization: float = 0.1
    process_noise: float = 0.001


@with_parameters
class KRLST(KernelFilter):
    """The KRLS tracker: a Gaussian process on a budget, which forgets back to its prior.

    `regularization` is the ratio of noise to signal power.
    """

    name = "krls-t"
    forgetting: float = 0.999
    regularization: float = 0.1

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> Floats: ...
    @overload
    def predict(self, X: ArrayLike, return_std: Literal[True]) -> tuple[Floats, Floats]: ...
    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """Predict each row, and if asked also the standard deviation of its target."""
        native = self.native_
        rows = self._rows(X, native.dtype)
        mean = native.predict(rows)
        return (mean, native.predict_std(rows)) if return_std else mean
