//! The unit's age: how much time each reading stands for, and how far the age can be believed.
//!
//! A long gap may be idle time, lost readings or a wrong date, and an age that falls back to that
//! of a new unit is a meter that was reset. Each is a *break*: the history goes on across it, but
//! the age is not believed again. A lone wild age is forgiven if the next goes on from the last.

use super::stage::{record, stage};
use super::{between, ramp, status};
use crate::Error;

/// Ages are refused beyond this, so that sums of them stay finite.
const OLDEST: f32 = 1e30;

record! {
    /// All in the unit of the age.
    Rules {
        /// The usual time between readings.
        step,
        /// The age of a new unit.
        origin,
        /// A unit first seen after this age has joined late.
        late_age,
        /// A history of less than this is short.
        short_history,
        /// How much of the start of a history the baseline averages.
        baseline,
        /// The most that a first reading stands for.
        longest_first_step,
        /// The age, and the time seen, at which their features are half their limits.
        half_age,
        half_seen,
        /// A longer gap is a break, and counts as this long.
        longest_gap,
        /// The lag with which the pace follows the time between readings.
        pace_lag,
        /// Readings are sparse from this pace on, and wholly so `sparse_width` beyond it.
        sparse_pace,
        sparse_width,
        /// The ages at which the units in training were first seen, and the oldest that they got.
        earliest_start,
        latest_start,
        oldest,
    }
}

stage!(Clock(rules: Rules) {});

record! {
    /// What a unit remembers of time.
    Time {
        first_age,
        age,
        /// The age before the last reading if that one was a break, and otherwise the age.
        sure_age,
        /// The time since the history's first reading.
        watched,
        /// The time that the history's readings stand for. Zero before the first.
        seen,
        /// The recent time between readings. Zero before the unit's first.
        pace,
        breaks,
        /// Positive if the first readings looked worn. It stands in for an unknown age.
        first_wear,
    }
}

impl Time {
    /// Makes the next reading the first of a history.
    pub fn restart(&mut self) {
        (self.watched, self.seen) = (0.0, 0.0);
    }
}

impl Clock<'_> {
    /// Moves on to `age`, and returns the time that this reading stands for.
    /// On an error nothing changes.
    pub fn advance(&self, time: &mut Time, age: f32) -> Result<f32, Error> {
        let rules = self.rules;
        if age.is_nan() || age.abs() > OLDEST {
            return Err(Error::NotFinite);
        }
        let goes_on_from = |before: f32| age > before && age - before <= rules.longest_gap;
        let (mut elapsed, mut sure_age) = (rules.step, age);
        if time.pace <= 0.0 {
            (time.first_age, time.pace) = (age, rules.step);
        } else if time.sure_age != time.age && goes_on_from(time.sure_age) {
            time.breaks -= 1.0;
        } else if goes_on_from(time.age) {
            elapsed = age - time.age;
        } else if age > time.age || (age < time.age - rules.longest_gap && age <= rules.late_age) {
            elapsed = if age > time.age {
                rules.longest_gap
            } else {
                elapsed
            };
            (sure_age, time.breaks) = (time.age, time.breaks + 1.0);
        } else {
            return Err(Error::AgeDidNotIncrease);
        }
        (time.age, time.sure_age) = (age, sure_age);
        time.pace = between(time.pace, elapsed, elapsed / (rules.pace_lag + elapsed));

        if time.seen <= 0.0 {
            time.seen = rules.step;
            return Ok(rules.step);
        }
        if time.watched <= 0.0 {
            // Only the second reading tells how often this unit is read.
            time.seen = elapsed.min(rules.longest_first_step);
        }
        time.watched += elapsed;
        time.seen += elapsed;
        Ok(elapsed)
    }

    /// A constant, the age, the time seen and the sparseness.
    /// Each levels off, so that a unit older than any in training stays near those that were.
    pub fn features(&self, time: &Time) -> [f32; 4] {
        let rules = self.rules;
        let age = (time.age - rules.origin).max(0.0);
        [
            1.0,
            age / (age + rules.half_age),
            time.seen / (time.seen + rules.half_seen),
            time.pace / (time.pace + rules.pace_lag),
        ]
    }

    pub fn joined_late(&self, time: &Time) -> bool {
        time.first_age > self.rules.late_age || time.first_wear > 0.0
    }

    pub fn in_baseline(&self, time: &Time) -> bool {
        time.seen <= self.rules.baseline
    }

    pub fn sparseness(&self, time: &Time) -> f32 {
        ramp(time.pace, self.rules.sparse_pace, self.rules.sparse_width)
    }

    /// How far the age is from any that the model can go by, from 0 to 1,
    /// and the status flags of the history.
    pub fn judge(&self, time: &Time) -> (f32, u32) {
        let rules = self.rules;
        let irregular = time.breaks > 0.0 || time.pace > rules.sparse_pace;
        let unfamiliar = match (rules.earliest_start..=rules.latest_start).contains(&time.first_age)
        {
            true => ramp(time.age, rules.oldest, rules.half_seen),
            false => 1.0,
        };
        let flags = status::flag(time.watched < rules.short_history, status::SHORT_HISTORY)
            | status::flag(self.joined_late(time), status::JOINED_LATE)
            | status::flag(irregular, status::IRREGULAR_CLOCK)
            | status::flag(unfamiliar > 0.0, status::UNFAMILIAR_AGE);
        (if time.breaks > 0.0 { 1.0 } else { unfamiliar }, flags)
    }
}
