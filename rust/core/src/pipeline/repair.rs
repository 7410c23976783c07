//! Notices a repair: wear that falls back further than it ever did in training.

use super::averages::Track;
use super::stage::{record, stage};

record! {
    Rules {
        /// The fall from the most wear so far that means a repair.
        recovery,
        /// The most wear that a repaired unit shows. Far past failure, wear swings widely too.
        mended,
        /// While the model gives more life than this, there is nothing to repair.
        worn_life,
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
        least_life,
        repairs,
    }
}

impl Repair<'_> {
    pub fn wear(&self, tracks: &[Track]) -> f32 {
        let terms = self.weights.iter().zip(tracks);
        terms.fold(0.0, |sum, (weight, track)| sum + weight * track[0])
    }

    /// Whether the unit has just been seen to recover. `life` is the last prediction.
    /// Wear that a faulty sensor showed does not count: its recovery is no repair.
    pub fn notices(
        &self,
        wear: &mut Wear,
        tracks: &[Track],
        (is_first, is_faulty): (bool, bool),
        life: f32,
    ) -> bool {
        let now = self.wear(tracks);
        wear.least_life = if is_first {
            f32::MAX
        } else {
            wear.least_life.min(life)
        };
        // A line through the tracks is a rough measure, so wear counts only if the model saw it too.
        if is_first
            || (now > wear.most_wear && !is_faulty)
            || wear.least_life > self.rules.worn_life
        {
            wear.most_wear = now;
        }
        let repaired = wear.most_wear - now > self.rules.recovery && now < self.rules.mended;
        wear.repairs += f32::from(repaired);
        repaired
    }
}
