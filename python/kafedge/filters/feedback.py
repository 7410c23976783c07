"""Kernel filters that add a learned share of their previous output."""

from typing import Self

from kafedge.filters.base import KernelFilter
from kafedge.filters.estimator import with_parameters


class FeedbackFilter(KernelFilter):
    """The base of `SFKLMS` and `SFVLRKAF`, which feed their previous output back."""

    @property
    def feedback_(self) -> float:
        """The weight of the previous output, from −0.99 to 0.99."""
        return self.native_.feedback

    def end_sequence(self) -> Self:
        """Forget the previous output, so that the next sample starts an unrelated sequence.

        Returns
        -------
        self
            This filter.
        """
        if self._filter is not None:
            self._filter.end_sequence()
        return self


@with_parameters
class SFKLMS(FeedbackFilter):
    """KLMS that adds a learned share of its previous output, after Zhao, Zhang and Liao (2018).

    Its rates are fixed, so targets should be of unit scale. Rows are one sequence: `predict` runs
    on from the last sample learned. At the budget, a new centre replaces one of the two closest.

    Parameters
    ----------
    step_size : float or None
        η. None is half the reciprocal of the largest squared gradient so far.
    """

    name = "sf-klms"
    step_size: float | None = None
    feedback_step_size: float = 0.001
    coherence: float = 0.9


@with_parameters
class SFVLRKAF(FeedbackFilter):
    """SFKLMS with normalised, variable learning rates, after Zhao, Zhang and Liao (2018).

    Rows are one sequence: `predict` runs on from the last sample learned.
    At the budget, a new centre replaces one of the two closest.

    Parameters
    ----------
    regularization : float
        λ, which is added to the squared norm that divides the step.
    dead_zone : float
        No step is taken for an error within this.
    """

    name = "sf-vlrkaf"
    step_size: float = 0.8
    feedback_step_size: float = 0.01
    coherence: float = 0.9
    regularization: float = 1.0
    dead_zone: float = 0.0
