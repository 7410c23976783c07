"""Kernel filters that follow a stochastic gradient: a sample costs one pass over the centres."""

from collections.abc import Sequence

from kafedge.filters.base import KernelFilter, SelectiveFilter
from kafedge.filters.estimator import with_parameters


@with_parameters
class KLMS(SelectiveFilter):
    """Kernel LMS: every sample becomes a centre. With the correntropy loss it is KMCC."""

    name = "klms"
    several_outputs = True
    step_size: float = 0.2


@with_parameters
class QKLMS(KernelFilter):
    """Quantized KLMS: a sample within `radius` of a centre updates that centre.

    `radius` is a Euclidean distance; None means a quarter of the bandwidth.
    """

    name = "qklms"
    several_outputs = True
    step_size: float = 0.2
    radius: float | None = None


@with_parameters
class NORMA(KernelFilter):
    """KLMS whose weights shrink by `step_size` × `regularization` a step. It drops its oldest."""

    name = "norma"
    step_size: float = 0.2
    regularization: float = 0.001


@with_parameters
class KNLMS(SelectiveFilter):
    """Kernel normalised LMS.

    A sample becomes a centre if its normalised kernel with every centre is at most `coherence`.
    """

    name = "knlms"
    several_outputs = True
    step_size: float = 0.8
    coherence: float = 0.9
    regularization: float = 1.0


@with_parameters
class KAPA(KernelFilter):
    """Kernel affine projection: KNLMS that corrects the last `window` samples at once."""

    name = "kapa"
    step_size: float = 0.1
    coherence: float = 0.9
    regularization: float = 0.1
    window: int = 8


@with_parameters
class MKNLMS(KernelFilter):
    """KNLMS over several kernels at once. `dual_coef_` has a column for each.

    `bandwidths` of None means `bandwidth` times 1/√2, 1 and √2.
    """

    name = "mknlms"
    step_size: float = 0.8
    coherence: float = 0.97
    regularization: float = 1.0
    bandwidths: Sequence[float] | None = None
