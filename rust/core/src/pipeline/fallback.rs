//! A second opinion that knows nothing of age, and how far to lean on it.
//!
//! It is a small kernel sum with its own metric and distribution, trained on histories that were
//! cut, thinned and stretched. The answer moves to it as the age loses credit: because the clock
//! is irregular, or because the two opinions differ more than they do on sound histories.

use super::averages::Track;
use super::metric::weigh;
use super::stage::{record, stage};
use super::{ramp, status};

record! {
    Rules {
        /// Life is this plus the sum's output.
        intercept,
        /// Their difference is divided by 1 plus this times the shorter life, as errors grow with it.
        leniency,
        /// On a sound history the model seldom exceeds it by more than `above`, nor falls short
        /// by more than `below`, nor foresees failure before the age `shortest_life`.
        above,
        below,
        shortest_life,
        /// Across this much more it takes over the lower tail. Across `patience` it takes over the
        /// distribution, and then the answer.
        dissent_width,
        patience,
        /// Its share of the answer when readings are sparse. Both opinions then know something.
        sparse_share,
        /// A history that is younger than this may be a worn unit's, or one that wears fast.
        /// The lower tail is wholly this one's up to `youth_width` before it.
        youth,
        youth_width,
        /// A sensor is suspect from this residual on, and faulty from 1.
        suspect,
        /// Its shares of the answer and of the distribution while one is flagged.
        faulty_share,
        suspect_share,
    }
}

stage! {
    Fallback(rules: Rules) {
        /// Weights from the tracks to life that lean on no one sensor, or nothing. While a sensor
        /// is suspect, this line takes the sum's place.
        line,
    }
}

/// The table for a suspect sensor.
const IF_FAULTY: f32 = 3.0;

/// What there is to go by.
pub struct Evidence {
    /// In the age, from 0 to 1, like `sparseness`.
    pub doubt: f32,
    pub sparseness: f32,
    /// The life that the model gives, and the second opinion.
    pub level: f32,
    pub second: f32,
    pub age: f32,
    pub watched: f32,
    /// The largest of the sensors'.
    pub residual: f32,
    pub flags: u32,
}

/// The second opinion's shares.
#[derive(Default)]
pub struct Shares {
    pub of_answer: f32,
    pub of_distribution: f32,
    /// Of the lower tail alone, which it can only lengthen.
    pub of_tail: f32,
    /// Its table: 0 as a rule, 1 if few readings stand behind it, 2 if the unit may be wearing
    /// faster than any in training, and 3 if a sensor is suspect.
    pub kind: f32,
    pub flags: u32,
}

impl Fallback<'_> {
    /// The life that goes with these `shares`, if it is not the sum's.
    pub fn by_line(&self, shares: &Shares, tracks: &[Track]) -> Option<f32> {
        (shares.kind == IF_FAULTY && !self.line.is_empty())
            .then(|| weigh(self.line.as_chunks().0, tracks))
    }

    pub fn shares(&self, of: &Evidence) -> Shares {
        let rules = self.rules;
        let raised = |bits: u32| of.flags & bits != 0;
        let doubt = match raised(status::REPAIRED | status::UNKNOWN_LEVEL) {
            true => 1.0,
            false => of.doubt,
        };
        let dissent = (of.level - of.second) / (1.0 + rules.leniency * of.level.min(of.second));
        let excess = (dissent - rules.above).max(-dissent - rules.below);
        // The distribution widens first: a point that is moved in vain costs more.
        let overruled = ramp(excess, rules.patience, rules.dissent_width);
        // Far beyond failure the second opinion drifts, so it gives a spent unit no life back.
        let overruled = overruled.min(of.level / rules.dissent_width);
        // Neither a late nor a short history says how fast the unit wears.
        let haste = match raised(status::JOINED_LATE | status::SHORT_HISTORY) {
            true => excess,
            false => rules.shortest_life - (of.age + of.level),
        };
        let unusual = ramp(excess.max(haste), 0.0, rules.dissent_width);
        // A unit that joined late has a distribution of its own, which allows for its wear.
        let young = match raised(status::JOINED_LATE) {
            true => 0.0,
            false => ramp(rules.youth, of.watched, rules.youth_width),
        };
        let flagged = f32::from(raised(status::SENSOR_FAULT | status::UNFAMILIAR_CONDITIONS));
        let faulty = flagged.max(ramp(of.residual, rules.suspect, 1.0 - rules.suspect));
        let is_brief =
            of.sparseness > 0.5 || raised(status::SHORT_HISTORY | status::UNFAMILIAR_AGE);
        let (fast, irregular) = (largest(&[young, unusual]), largest(&[doubt, of.sparseness]));
        Shares {
            kind: match () {
                _ if faulty > 0.0 && faulty >= fast && faulty >= irregular => IF_FAULTY,
                _ if fast > irregular => 2.0,
                _ => f32::from(is_brief),
            },
            of_answer: largest(&[
                doubt,
                overruled,
                of.sparseness * rules.sparse_share,
                flagged * rules.faulty_share,
            ]),
            of_distribution: largest(&[
                irregular,
                faulty * rules.suspect_share,
                unusual,
                ramp(excess, 0.0, rules.patience),
            ]),
            of_tail: fast,
            flags: status::flag(unusual > 0.75 && doubt < 1.0, status::UNUSUAL_WEAR),
        }
    }
}

#[inline(never)]
fn largest(shares: &[f32]) -> f32 {
    shares
        .iter()
        .fold(0.0, |most, &share| if share > most { share } else { most })
}
