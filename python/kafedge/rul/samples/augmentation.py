"""More examples from the same units: left-truncated, and worn beyond failure."""

from dataclasses import dataclass, replace

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats, Mask
from kafedge.pipeline import Pipeline
from kafedge.rul.config import Augmentation
from kafedge.rul.features.averages import by_signal
from kafedge.rul.preprocessing.clock import Clock
from kafedge.rul.samples.examples import Examples, observed, time_weights
from kafedge.rul.samples.histories import Histories
from kafedge.rul.timescale import Timescale


@dataclass(frozen=True)
class Augmenter:
    pipeline: Pipeline
    time: Timescale
    rules: Augmentation

    def examples(self, histories: Histories, rng: np.random.Generator) -> Examples:
        """The histories as they are, again from random starts, and worn beyond failure."""
        longer = self.run_on(histories)
        rows = self.observed(longer, histories, time_weights(longer, self.time))
        if len(truncated := self.left_truncated(longer, rng)):
            late = self.observed(truncated, histories, time_weights(truncated, self.time))
            share = self.late_weights(truncated, len(histories))[np.isfinite(truncated.life)]
            weight = late.weight * share * np.where(late.late, 1, self.rules.unnoticed_weight)
            late = replace(late, weight=weight, history=late.history + len(longer))
            rows = Examples.join(rows, late)
        return Examples.join(rows, self.overworn(rows, rng))

    def observed(self, made: Histories, source: Histories, weight: Floats) -> Examples:
        """The rows of histories that were `made` from the `source`, whose units count from 0."""
        rows, rules = observed(self.pipeline, made, weight), self.rules
        real = ~self._ended(source)[rows.unit] | (rows.life >= source.life[source.last][rows.unit])
        weight = rows.weight * np.where(rows.life > rules.far * self.time.cap, rules.far_weight, 1)
        return replace(rows, real=real, weight=np.where(real, weight, rules.run_on_weight))

    def left_truncated(self, histories: Histories, rng: np.random.Generator) -> Histories:
        """The histories as they would be had they first been seen at random later ages."""
        late_age = self.pipeline[Clock].late_age
        joinable = np.flatnonzero((histories.age > late_age) & ~(histories.life < 0))
        room = 2 * self.rules.late_rows * len(histories) // len(histories.age) + 20
        count = min(self.rules.late_starts * len(histories), room, len(joinable))
        places = (np.arange(count) + rng.random(count)) * len(joinable) / max(count, 1)
        tails = histories.tails(joinable[places.astype(int)])
        return tails if self.time.knows_age else replace(tails, age=tails.watched)

    def late_weights(self, truncated: Histories, units: int) -> Floats:
        """Each row's share, by the time since its history joined."""
        rules = self.rules
        settling = np.exp(-truncated.watched / (rules.settling * self.time.cycle))
        share = rules.late_weight * units / len(truncated)
        return np.asarray((rules.settled_weight + settling) * share)

    def run_on(self, histories: Histories) -> Histories:
        """Histories that end in failure get more readings, ever sparser, like their last three."""
        lengths = histories.lengths + self.rules.run_on_readings * self._ended(histories)
        starts = np.append(0, np.cumsum(lengths))
        owner = np.repeat(np.arange(len(histories)), lengths)
        first, last = histories.first[owner], histories.last[owner]
        beyond = np.arange(starts[-1]) - starts[owner] + first - last
        real = last + np.minimum(beyond, 0)
        repeated = np.maximum(last - np.maximum(beyond, 0) % 3, first)
        step = max(self.rules.run_on_step * self.time.cycle, self.time.step)
        # A step that single precision cannot tell from none would stop the clock.
        steps = np.maximum(step, 4 * np.spacing(np.abs(histories.age[last])))
        later = np.maximum(beyond, 0) * (1 + beyond / 6) * steps
        return replace(
            histories,
            starts=starts,
            age=(histories.age[real] + later).astype(np.float32),
            life=histories.life[real] - later,
            readings=histories.readings.take(np.where(beyond > 0, repeated, real), 0),
        )

    def overworn(self, rows: Examples, rng: np.random.Generator) -> Examples:
        """Rows at or past failure, with a few times their wear. The averages are linear."""
        rules = self.rules
        worn = rows[rows.exact & (rows.life <= rules.ended * self.time.cycle)]
        tracks = worn.tracks.copy()
        means = by_signal(tracks)
        usual = arrays.mean(by_signal(rows.tracks)[~rows.late, :, -1])
        healthy = np.where(worn.late[:, None], usual, means[:, :, -1])[:, :, None]
        least = np.where(worn.real, rules.least_wear, rules.frozen_wear)
        factor = least * (rules.most_wear / least) ** rng.random(len(worn))
        means[:] = healthy + factor[:, None, None] * (means - healthy)
        life = worn.life - rules.overdue * self.time.cycle * np.log(factor)
        return replace(worn, tracks=tracks, life=life, real=np.zeros(len(worn), bool))

    def _ended(self, histories: Histories) -> Mask:
        nearly = histories.life[histories.last] <= self.rules.ended * self.time.cycle
        return np.asarray(histories.failed & nearly)
