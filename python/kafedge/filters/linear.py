"""Linear filters. The output is x·`coef_`, with no intercept."""

from kafedge.filters.base import AdaptiveFilter, with_parameters


@with_parameters
class LMS(AdaptiveFilter):
    """Least mean squares.

    With no `step_size`, the step is half the reciprocal of the largest ‖x‖² so far.
    """

    name = "lms"
    step_size: float | None = None


@with_parameters
class NLMS(AdaptiveFilter):
    """Least mean squares with the step `step_size`/(`regularization` + ‖x‖²)."""

    name = "nlms"
    step_size: float = 0.2
    regularization: float = 0.1


@with_parameters
class RLS(AdaptiveFilter):
    """Recursive least squares, in which a sample's weight falls by `forgetting` a step."""

    name = "rls"
    forgetting: float = 0.999
    regularization: float = 0.01
