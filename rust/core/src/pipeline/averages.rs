//! A signal's history in four numbers: three exponential moving averages, and a baseline.
//!
//! Gains follow the time elapsed, so the averages do not depend on how often the unit is read.

use super::stage::{record, stage};
use super::{between, bound};

/// The three moving averages, shortest first, and then the mean of the history's start.
pub type Track = [f32; 4];

record! {
    /// How far each moving average lags.
    Lags { short, middle, long }
}

stage!(Averages(rules: Lags) {});

impl Averages<'_> {
    /// How far each part of a track moves towards a reading that stands for `elapsed` of `seen`.
    pub fn gains(&self, elapsed: f32, seen: f32, in_baseline: bool) -> Track {
        // A plain mean at first. Then, with this gain, a ramp is followed at exactly the lag.
        let gain = |lag: f32| bound(elapsed / seen.min(lag + elapsed), 0.0, 1.0);
        // A reading that ends a long gap is not taken for the start of the history.
        let baseline = match in_baseline || seen <= elapsed {
            true => gain(seen),
            false => 0.0,
        };
        let Lags {
            short,
            middle,
            long,
        } = *self.rules;
        [gain(short), gain(middle), gain(long), baseline]
    }

    pub fn update(track: &mut Track, signal: f32, gains: &Track) {
        // Written out, since a device's compiler unrolls nothing.
        let moved = |part: usize| between(track[part], signal, gains[part]);
        *track = [moved(0), moved(1), moved(2), moved(3)];
    }
}
