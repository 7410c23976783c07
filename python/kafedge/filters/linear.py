"""Linear filters. The output is x·`coef_`, with no intercept."""

from kafedge.arrays import Floats
from kafedge.filters.base import AdaptiveFilter
from kafedge.filters.estimator import with_parameters


class LinearFilter(AdaptiveFilter):
    """A filter with one weight for each input and output."""

    several_outputs = True

    @property
    def coef_(self) -> Floats:
        """A copy of the weights: one an input, in a row for each output if there are several."""
        return self.native_.coef


@with_parameters
class LMS(LinearFilter):
    """Least mean squares (Widrow and Hoff, 1960): a linear filter with the step w ← w + ηex.

    Parameters
    ----------
    step_size : float or None
        η. None is half the reciprocal of the largest ‖x‖² so far, which is always stable.
    """

    name = "lms"
    step_size: float | None = None


@with_parameters
class NLMS(LinearFilter):
    """Normalised least mean squares: a linear filter with the step w ← w + ηex/(λ + ‖x‖²).

    Parameters
    ----------
    regularization : float
        λ, which is added to the squared norm that divides the step.
    """

    name = "nlms"
    step_size: float = 0.2
    regularization: float = 0.1


@with_parameters
class RLS(LinearFilter):
    """Recursive least squares: linear regression in which old samples fade.

    Parameters
    ----------
    regularization : float
        λ. The covariance of the weights starts as I/λ.
    """

    name = "rls"
    forgetting: float = 0.999
    regularization: float = 0.01
