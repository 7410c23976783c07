"""Kernel filters that add a learned share of their previous output."""

from typing import Self

from kafedge.filters.base import KernelFilter
from kafedge.filters.estimator import with_parameters


class FeedbackFilter(KernelFilter):
    """Rows are one sequence: `predict` runs on from the last sample learned, changing nothing."""

    @property
    def feedback_(self) -> float:
        """The weight of the previous output, from −0.99 to 0.99."""
        return self.native_.feedback

    def end_sequence(self) -> Self:
        """Forget the previous output, so that the next sample starts an unrelated sequence."""
        if self._filter is not None:
            self._filter.end_sequence()
        return self


@with_parameters
class SFKLMS(FeedbackFilter):
    """KLMS with single feedback, at fixed rates. Targets should be of unit scale.

    With no `step_size`, the step is half the reciprocal of the largest squared gradient so far.
    """

    name = "sf-klms"
    step_size: float | None = None
    feedback_step_size: float = 0.001
    coherence: float = 0.9


@with_parameters
class SFVLRKAF(FeedbackFilter):
    """Single feedback with normalised rates, which are 0 while the error is within `dead_zone`."""

    name = "sf-vlrkaf"
    step_size: float = 0.8
    feedback_step_size: float = 0.01
    coherence: float = 0.9
    regularization: float = 1.0
    dead_zone: float = 0.0
