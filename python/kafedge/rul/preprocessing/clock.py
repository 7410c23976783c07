"""What the model takes for a whole history, a usual pace and a familiar age."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kafedge.pipeline import UNLIMITED, Stage
from kafedge.rul.config import Time
from kafedge.rul.samples.histories import Histories
from kafedge.rul.timescale import Timescale


@dataclass(frozen=True)
class Clock(Stage):
    """With the defaults, it believes every age."""

    name = "clock"

    step: float
    origin: float
    late_age: float = UNLIMITED
    short_history: float = 0
    baseline: float = 0
    longest_first_step: float = UNLIMITED
    half_age: float = 1
    half_seen: float = 1
    pace_lag: float = 1
    longest_gap: float = UNLIMITED
    wild_gap: float = UNLIMITED
    least_gap: float = 0
    sparse_pace: float = UNLIMITED
    sparse_width: float = 1
    earliest_start: float = -UNLIMITED
    latest_start: float = UNLIMITED
    oldest: float = UNLIMITED

    @classmethod
    def trusting(cls, time: Timescale) -> Self:
        """For a model that keeps no history. It doubts only what no fleet's clock does."""
        gap = Time.impossible_gap * time.cap
        least = Time.least_gaps[0] * time.step
        return cls(time.step, time.origin, longest_gap=gap, wild_gap=gap, least_gap=least)

    @classmethod
    def fit(cls, time: Timescale, lags: tuple[float, float, float]) -> Self:
        """For a model with moving averages of these lags."""
        return cls(
            time.step,
            time.origin,
            late_age=time.origin + time.step + Time.late * time.cycle,
            short_history=Time.short_history * time.cycle,
            baseline=max(Time.baseline * time.cycle, time.step),
            longest_first_step=time.step + lags[0],
            half_age=Time.half_age * time.cycle,
            half_seen=lags[1],
            pace_lag=Time.pace_lag * time.cycle + time.step,
        )

    def guarded(self, histories: Histories, time: Timescale, late_joiners: bool) -> Self:
        """Doubting gaps, paces and ages unlike these. `late_joiners` says that it learned those."""
        gaps = np.append(0, np.diff(histories.age.astype(np.float64)) * histories.continues)
        watched = histories.watched[histories.last]
        paces = (watched / (histories.lengths - 1).clip(1))[histories.lengths > 1]
        gap, pace = (
            float(np.quantile(x, Time.usual_share)) for x in (histories.largest(gaps), paces)
        )
        sparse_pace = max(Time.sparse_pace * time.cycle, Time.margin * max(pace, gap / 2))
        longest = max(Time.longest_gap * time.cycle, 2 * Time.margin * pace, Time.margin * gap)
        oldest = float(histories.age.max()) + time.step
        shortest = np.quantile(histories.steps, Time.rare_share) / 2
        return replace(
            self,
            longest_gap=longest,
            # A gap that a unit could have run through is taken at once, with the wear it shows.
            wild_gap=max(longest, oldest - time.origin),
            least_gap=float(np.clip(shortest / time.step, *Time.least_gaps)) * time.step,
            sparse_pace=sparse_pace,
            sparse_width=max(Time.sparse_width * time.cycle, sparse_pace),
            earliest_start=float(histories.age.min()) - (self.late_age - self.origin),
            latest_start=UNLIMITED if late_joiners else self.late_age,
            oldest=oldest,
        )
