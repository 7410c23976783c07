//! Notices a repair: wear that falls back further than it ever did in training.

use super::averages::Track;
use super::stage::{record, stage};

record! {
    Rules {
        /// The fall from the most wear so far that means a repair.
        recovery,
        /// The most wear that a repaired unit shows. Far past failure, wear swings widely too.
        mended,
    }
}

stage! {
    Repair(rules: Rules) {
        /// From each track's shortest moving average to one measure of wear.
        weights,
    }
}

record! {
    /// What a unit remembers of its wear.
    Wear {
        most_wear,
        /// How far the wear is below that.
        recovered,
        repairs,
    }
}

impl Repair<'_> {
    /// Whether the unit has just been seen to recover.
    pub fn notices(&self, wear: &mut Wear, tracks: &[Track], is_first: bool) -> bool {
        let terms = self.weights.iter().zip(tracks);
        let now = terms.fold(0.0, |sum, (weight, track)| sum + weight * track[0]);
        wear.most_wear = if is_first {
            now
        } else {
            wear.most_wear.max(now)
        };
        wear.recovered = wear.most_wear - now;
        let repaired = wear.recovered > self.rules.recovery && now < self.rules.mended;
        wear.repairs += f32::from(repaired);
        repaired
    }
}
