//! First passage: how soon one signal would reach its value at failure, at each of its slopes.
//!
//! Many failures are a threshold: a capacity, a crack's length, a loss of power. The time to reach
//! one is a ratio, which a kernel would need many units to learn from levels and slopes.

use super::averages::Track;
use super::stage::{record, stage};

record! {
    Rules {
        /// The place of the signal among the tracks.
        signal,
        /// Its value at failure.
        threshold,
        /// 1 if it rises with wear, and -1 if it falls.
        direction,
        /// The time to the threshold at which a feature is a half.
        half_time,
    }
}

stage!(Passage(rules: Rules) {});

impl Passage<'_> {
    /// The distance to the threshold, and then t / (t + `half_time`) for each slope's time t.
    ///
    /// `delays` holds how long ago, on average, each part of a track saw its readings.
    pub fn features(
        &self,
        tracks: &[Track],
        delays: &mut Track,
        elapsed: f32,
        gains: Track,
    ) -> Track {
        let rules = self.rules;
        let track = tracks.get(rules.signal as usize).unwrap_or(&[0.0; 4]);
        let distance = ((rules.threshold - track[0]) * rules.direction).max(0.0);
        let mut features = [distance; 4];
        for part in 0..4 {
            delays[part] = (1.0 - gains[part]) * (delays[part] + elapsed);
            if part > 0 && distance > 0.0 {
                let (rise, run) = (track[0] - track[part], delays[part] - delays[0]);
                let slope = if run > 0.0 { rise / run } else { 0.0 };
                let travel = (slope * rules.direction * rules.half_time).max(0.0);
                features[part] = distance / (distance + travel);
            }
        }
        features
    }
}
