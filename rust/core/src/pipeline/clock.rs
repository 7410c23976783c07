//! The unit's age: which readings enter the history, how much time each stands for, and how far
//! the age can be believed.
//!
//! Of readings that come far faster than in training, one a step is *taken*. So every later stage
//! sees the pace and the noise that it was fitted to.
//!
//! A long gap may be idle time, lost readings or a wrong date, and an age that falls back to that
//! of a new unit is a meter that was reset. Each is a *break*: the history goes on across it, but
//! the age is not believed again.
//!
//! An age that leaps by more than any life may be a bad read of the clock, so the leap counts only
//! once the next reading confirms it. If that one goes on from before, nothing of the leap remains.

use bytemuck::{Pod, Zeroable};

use super::age::Age;
use super::stage::{Fields, record, stage};
use super::{between, bound, ramp, status};
use crate::Error;

/// Ages are refused beyond this, so that sums of them stay finite.
const OLDEST: f32 = 1e30;
/// After so many early readings in a row, the next is sure to come soon.
const STREAK: f32 = 3.0;
/// From an age of so many steps, an `f32` may be too coarse for the readings of a fast sensor.
const OLD_STEPS: f32 = 8.0;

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
        /// A gap beyond this counts as one step, until the next reading confirms it.
        wild_gap,
        /// A reading that comes sooner after the last is early.
        least_gap,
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
        /// Of the last reading that was taken.
        age,
        /// Early readings in a row.
        streak,
        /// Of a gap that the next reading has yet to confirm.
        owed,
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

/// The ages that time is measured from, with all their digits.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Marks {
    /// Of the last reading, and of the one before it.
    last: Age,
    before: Age,
    /// Of the last that was taken.
    taken: Age,
}

impl Marks {
    pub const FIELDS: Fields = &[
        "last_age",
        "last_rest",
        "before_age",
        "before_rest",
        "taken_age",
        "taken_rest",
    ];

    /// Whether the last age leapt or fell, and no later one has confirmed it.
    pub fn is_in_doubt(&self, time: &Time) -> bool {
        let is_held = time.streak <= 0.0 && self.taken != self.last;
        is_held || time.owed > 0.0 || self.last.near < self.before.near
    }

    /// The age of the last reading that is not in doubt.
    pub fn last_age(&self, time: &Time) -> Option<Age> {
        (time.pace > 0.0).then_some(if self.is_in_doubt(time) {
            self.before
        } else {
            self.last
        })
    }
}

impl Time {
    /// Makes the next reading the first of a history.
    pub fn restart(&mut self) {
        (self.watched, self.seen) = (0.0, 0.0);
    }
}

impl Clock<'_> {
    /// Moves on to `age`. If the reading is to be taken, returns the time that it stands for.
    /// On an error nothing changes.
    #[inline(always)]
    pub fn advance(
        &self,
        time: &mut Time,
        marks: &mut Marks,
        age: Age,
    ) -> Result<Option<f32>, Error> {
        let rules = self.rules;
        if age.near.is_nan() || age.near.abs() > OLDEST {
            return Err(Error::NotFinite);
        }
        let mut elapsed = rules.step;
        if time.pace <= 0.0 {
            (marks.last, marks.before) = (age, age);
            (time.first_age, time.pace) = (age.near, rules.step);
            // An old unit may show the same `f32` age twice before it shows its pace.
            time.streak = f32::from(age.near > OLD_STEPS * rules.step);
        } else if let Some(gap) = self.follow(time, marks, age)? {
            elapsed = gap;
        } else {
            return Ok(None);
        }
        (marks.taken, time.age) = (age, age.near);
        Ok(Some(self.take(time, elapsed)))
    }

    /// Sets a later reading against the last. Returns the time that has passed, if it is to be taken.
    fn follow(&self, time: &mut Time, marks: &mut Marks, age: Age) -> Result<Option<f32>, Error> {
        let rules = self.rules;
        let (mut gap, resumed) = (age.since(marks.last), age.since(marks.before));
        let (jump, was_taken) = (marks.last.since(marks.before), marks.taken == marks.last);
        let is_fast = time.streak > 0.0 || !was_taken;

        // The last age was wild if it fell, or leapt, and this one goes on from the one before.
        let forgives = (resumed > 0.0 || (resumed == 0.0 && !was_taken))
            && (jump < 0.0 || (gap < 0.0 && (is_fast || jump > 2.0 * rules.step)));
        // A clock that has shown only one age, or has broken before, may fall back to any.
        let may_fall = age.near <= rules.late_age || jump == 0.0 || time.breaks > 0.0;
        if forgives {
            gap = resumed / 2.0;
        } else if gap == 0.0
            && (is_fast || marks.is_in_doubt(time) || age.near * f32::EPSILON >= rules.least_gap)
        {
            // An `f32` age stands still once it has grown coarse, and a host resends one in doubt.
            return Ok(None);
        } else if gap > 0.0 || (gap < -rules.longest_gap && may_fall) {
            if jump < 0.0 && marks.before.near == time.first_age {
                // Two readings agree that the first age was the wild one.
                (time.first_age, time.breaks) = (marks.last.near, 0.0);
            }
            marks.before = marks.last;
        } else {
            return Err(Error::AgeDidNotIncrease);
        }
        marks.last = age;

        let (is_early, streak) = ((0.0..rules.least_gap).contains(&gap), time.streak);
        time.streak = if is_early { streak + 1.0 } else { 0.0 };
        let mut elapsed = age.since(marks.taken);
        let waits = match is_early {
            true => (0.0..rules.step - gap / 2.0).contains(&elapsed),
            // The next reading will soon tell whether this age is wild.
            false => streak >= STREAK,
        };
        if forgives && was_taken {
            time.breaks -= f32::from(self.is_break(jump));
            elapsed = if self.is_break(resumed) {
                resumed
            } else {
                rules.step
            };
        } else if waits {
            return Ok(None);
        }

        time.breaks += f32::from(self.is_break(elapsed));
        let is_believed = elapsed <= rules.wild_gap || (jump > rules.wild_gap && !forgives);
        let owed = if forgives { 0.0 } else { time.owed };
        time.owed = if is_believed {
            0.0
        } else {
            elapsed - rules.step
        };
        Ok(Some(match is_believed && elapsed > 0.0 {
            true => bound(elapsed + owed, 0.0, rules.longest_gap),
            false => rules.step,
        }))
    }

    fn is_break(&self, gap: f32) -> bool {
        !(0.0..=self.rules.longest_gap).contains(&gap)
    }

    /// Adds a reading to the history, and returns the time that it stands for.
    fn take(&self, time: &mut Time, elapsed: f32) -> f32 {
        let rules = self.rules;
        time.pace = between(time.pace, elapsed, elapsed / (rules.pace_lag + elapsed));

        if time.seen <= 0.0 {
            time.seen = rules.step;
            return rules.step;
        }
        if time.watched <= 0.0 {
            // Only the second reading tells how often this unit is read.
            time.seen = elapsed.min(rules.longest_first_step);
        }
        time.watched += elapsed;
        time.seen += elapsed;
        elapsed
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
        let is_broken = time.breaks > 0.0 || time.owed > 0.0;
        let irregular = is_broken || time.pace > rules.sparse_pace;
        let unfamiliar = match (rules.earliest_start..=rules.latest_start).contains(&time.first_age)
        {
            true => ramp(time.age, rules.oldest, rules.half_seen),
            false => 1.0,
        };
        let flags = status::flag(time.watched < rules.short_history, status::SHORT_HISTORY)
            | status::flag(self.joined_late(time), status::JOINED_LATE)
            | status::flag(irregular, status::IRREGULAR_CLOCK)
            | status::flag(unfamiliar > 0.0, status::UNFAMILIAR_AGE);
        (if is_broken { 1.0 } else { unfamiliar }, flags)
    }
}
