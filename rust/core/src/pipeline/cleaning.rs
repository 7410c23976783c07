//! Gaps, spikes, and sensors that stick or drift.
//!
//! The unit's recent health says what each sensor should read. That value stands in for a sensor
//! that is missing, stuck, or has parted from the others, so that it follows the wear that they
//! show. A value far from it is pulled in to a gate, unless it stays away: then it is believed.
//! A step larger than any in training is flagged for good, since the sensor may now read anything.

use super::cross_check::{Check, Witness};
use super::stage::{record, stage};
use super::{bound_in_loop as bound, status};

record! {
    Rules {
        /// The usual time between readings.
        step,
        /// Gates widen in proportion to a gap longer than this.
        gate_gap,
        /// The gates' factor at a history's first reading, of which nothing is expected.
        first_gate,
        /// So many readings in a row beyond a gate are no longer a glitch.
        patience,
        /// A sensor whose longest rest is under this shows whether the whole reading has frozen.
        restless,
        /// The longest that a fault stays flagged after it has ended.
        fault_memory,
        /// How fast a sensor's residual follows, at each reading.
        residual_gain,
        /// A sensor is set aside if its residual is over this share of the worst, and that is over 1.
        near_worst,
        /// If no more sensors than this stay beyond their gates, they are faulty, not believed.
        most_odd,
    }
}

record! {
    /// Of one sensor. The first three are in scaled units.
    Limits {
        lows,
        highs,
        /// How far a value may be from the expected one.
        gates,
        /// The longest time without a new value.
        rests,
        /// The most that a sound one rises and falls in a step, as it is read.
        rises,
        falls,
    }
}

stage! {
    Cleaning(rules: Rules) {
        limits: Limits,
        /// One for each sensor, or none.
        checks: Check,
        /// Three for each check.
        terms: Witness,
    }
}

record! {
    /// What a unit remembers of one sensor.
    Watch {
        last,
        /// Time since the value last changed.
        still,
        /// Readings in a row beyond the gate.
        strikes,
        /// What its witnesses left unexplained at the start of the history, and lately.
        baseline,
        residual,
    }
}

record! {
    /// What a unit remembers of its sensors as a whole.
    Faults {
        /// Time until the moving averages have forgotten a fault.
        taint,
        /// The largest residual.
        worst,
        /// Leaps up less leaps down, so that a spike leaves nothing and a step stays.
        leapt,
    }
}

/// Where a reading stands in its history.
#[derive(Default)]
pub struct Moment {
    pub elapsed: f32,
    /// This reading's share of the baseline.
    pub baseline_gain: f32,
    pub is_first: bool,
    pub in_baseline: bool,
}

impl Cleaning<'_> {
    /// Whether the whole reading has stood still for a step, though some sensor seldom rests.
    /// It is then no news, and its noise must not count again and again.
    pub fn is_frozen(&self, values: &[f32], watches: &[Watch]) -> bool {
        let Rules { step, restless, .. } = *self.rules;
        let stands = |(&value, watch): (&f32, &Watch)| value == watch.last && watch.still >= step;
        values.iter().zip(watches).all(stands) && self.limits.iter().any(|of| of.rests < restless)
    }

    /// Cleans the `scaled` values in place, and returns the status flags.
    /// A scaled value is NaN where the raw one in `values` cannot be interpreted.
    pub fn clean(
        &self,
        moment: &Moment,
        (values, expected): (&[f32], &[f32]),
        scaled: &mut [f32],
        (watches, faults): (&mut [Watch], &mut Faults),
    ) -> u32 {
        let rules = self.rules;
        // A gap in the record is no evidence that a sensor is stuck, and more can change over it.
        let rest = moment.elapsed.min(rules.step);
        let gate_factor = match moment.is_first {
            true => rules.first_gate,
            false => (moment.elapsed / rules.gate_gap).max(1.0),
        };
        let odd = watches
            .iter()
            .filter(|of| of.strikes.to_bits() != 0)
            .count() as f32;
        let most_strikes = if odd > rules.most_odd {
            f32::MAX
        } else {
            rules.patience
        };
        let (mut flags, mut lasting, mut believed, mut has_culprit) = (0, false, false, false);

        let sensors = self
            .limits
            .iter()
            .zip(&mut *watches)
            .zip(values)
            .zip(expected);
        for ((((limits, watch), &value), &expected), slot) in sensors.zip(&mut *scaled) {
            let (low, high) = (limits.lows, limits.highs);
            let expected = bound(expected, low, high);
            let scaled = core::mem::replace(slot, expected);

            let missing = !value.is_finite();
            let unchanged = missing || value == watch.last;
            if unchanged {
                watch.still += rest;
                flags |= status::flag(missing, status::SENSORS_MISSING);
            } else {
                let moved = value - watch.last;
                let most = if moved.is_sign_negative() {
                    limits.falls
                } else {
                    limits.rises
                };
                // A last value of zero may be none at all, or that of a counter which had not begun.
                if moved.abs() > most && watch.last != 0.0 {
                    let steps = (moment.elapsed + watch.still) / rules.step;
                    let usual = if steps > 1.0 { most * steps } else { most };
                    faults.leapt += bound(moved.abs() / usual - 1.0, 0.0, 1.0).copysign(moved);
                }
                (watch.last, watch.still) = (value, 0.0);
            }
            let mut clean = expected;
            if watch.still > limits.rests {
                lasting = true;
            } else if !missing && !scaled.is_nan() {
                let gate = limits.gates * gate_factor;
                let in_range = low <= scaled && scaled <= high;
                if in_range && (scaled - expected).abs() <= gate {
                    (watch.strikes, clean) = (0.0, scaled);
                } else {
                    watch.strikes += 1.0;
                    let persistent = watch.strikes >= rules.patience;
                    flags |= status::flag(!in_range, status::SENSOR_FAULT);
                    lasting |= persistent && !in_range;
                    // A value that is pinned to a rail says nothing about the unit.
                    if in_range || !unchanged {
                        believed |= persistent && !in_range;
                        let (value, low, high) = match persistent {
                            true => (scaled, low - (high - low), high + (high - low)),
                            false => (bound(scaled, expected - gate, expected + gate), low, high),
                        };
                        clean = bound(value, low, high);
                    }
                }
            }

            if watch.strikes >= most_strikes {
                has_culprit = true;
            } else {
                *slot = clean;
            }
        }

        faults.worst = self.cross_check(moment, scaled, watches);
        lasting |= has_culprit || faults.worst > 1.0;
        // A sensor that leapt alone explains its twin's residual too.
        if faults.worst > 1.0 && !has_culprit {
            self.set_aside(faults.worst, expected, scaled, watches);
        }
        if moment.is_first {
            faults.leapt = 0.0;
        }
        faults.taint = match lasting {
            // What enters the baseline is never forgotten.
            true if believed && moment.in_baseline => f32::MAX,
            true => (faults.taint + moment.elapsed)
                .min(rules.fault_memory)
                .max(faults.taint),
            false => (faults.taint - moment.elapsed).max(0.0),
        };
        flags
            | status::flag(
                faults.taint > 0.0 || faults.leapt.abs() > 0.5,
                status::SENSOR_FAULT,
            )
    }
}
