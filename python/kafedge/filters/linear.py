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
    """Least mean squares.

    With no `step_size`, the step is half the reciprocal of the largest ‖x‖² so far.
    """

    name = "lms"
    step_size: float | None = None


@with_parameters
class NLMS(LinearFilter):
    """Least mean squares with the step `step_size`/(`regularization` + ‖x‖²)."""

    name = "nlms"
    step_size: float = 0.2
    regularization: float = 0.1


@with_parameters
class RLS(LinearFilter):
    """Recursive least squares, in which a sample's weight falls by `forgetting` a step."""

    name = "rls"
    forgetting: float = 0.999
    regularization: float = 0.01
