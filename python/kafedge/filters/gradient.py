"""Kernel filters that follow a stochastic gradient: a sample costs one pass over the centres."""

from collections.abc import Sequence

from kafedge.filters.base import KernelFilter, SelectiveFilter
from kafedge.filters.estimator import with_parameters


@with_parameters
class KLMS(SelectiveFilter):
    """Kernel LMS (Liu, Pokharel and Príncipe, 2008): each sample becomes a centre of weight ηe.

    With the correntropy loss it is KMCC.
    At the budget, a new centre replaces one of the two closest.
    """

    name = "klms"
    several_outputs = True
    step_size: float = 0.2


@with_parameters
class QKLMS(KernelFilter):
    """Quantized KLMS (Chen, Zhao, Zhu and Príncipe, 2012), the cheapest good kernel filter.

    A sample within `radius` of a centre adds ηe to its weight, and any other becomes a centre.
    At the budget, a new centre replaces one of the two closest.
    """

    name = "qklms"
    several_outputs = True
    step_size: float = 0.2
    radius: float | None = None


@with_parameters
class NORMA(KernelFilter):
    """KLMS whose weights shrink at each sample (Kivinen, Smola and Williamson, 2004).

    At the budget, it drops the oldest centre.

    Parameters
    ----------
    regularization : float
        λ. Each sample multiplies the weights by 1 − ηλ.
    """

    name = "norma"
    step_size: float = 0.2
    regularization: float = 0.001


@with_parameters
class KNLMS(SelectiveFilter):
    """Kernel normalised LMS (Richard, Bermudez and Honeine, 2009).

    It admits centres by `coherence`, and takes the step α ← α + ηek/(λ + ‖k‖²).
    At the budget, a new centre replaces one of the two closest.

    Parameters
    ----------
    regularization : float
        λ, which is added to the squared norm that divides the step.
    """

    name = "knlms"
    several_outputs = True
    step_size: float = 0.8
    coherence: float = 0.9
    regularization: float = 1.0


@with_parameters
class KAPA(KernelFilter):
    """Kernel affine projection (Richard, Bermudez and Honeine, 2009).

    It is KNLMS that corrects its latest errors together, and so converges sooner.
    At the budget, a new centre replaces one of the two closest.

    Parameters
    ----------
    regularization : float
        λ, which is added to the diagonal of the window's system.
    window : int
        How many of the latest samples each step corrects.
    """

    name = "kapa"
    step_size: float = 0.1
    coherence: float = 0.9
    regularization: float = 0.1
    window: int = 8


@with_parameters
class MKNLMS(KernelFilter):
    """KNLMS over kernels of several widths at once (Yukawa, 2012).

    `dual_coef_` has a column for each. At the budget, a new centre replaces one of the two closest.

    Parameters
    ----------
    regularization : float
        λ, which is added to the squared norm that divides the step.
    bandwidths : sequence of float or None
        Up to 8 widths. None is `bandwidth` times 1/√2, 1 and √2.
    """

    name = "mknlms"
    step_size: float = 0.8
    coherence: float = 0.97
    regularization: float = 1.0
    bandwidths: Sequence[float] | None = None
