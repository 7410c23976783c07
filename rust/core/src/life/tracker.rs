//! A unit's history in a few numbers: a baseline and three running means of each health direction.
//!
//! Gains follow the time elapsed, so the means do not depend on how often the unit is read.

use bytemuck::{Pod, Zeroable};

use super::layout::Header;
use super::{bound, status};
use crate::Error;

/// Ages are refused beyond this, so that sums of them stay finite.
const OLDEST: f32 = 1e30;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Clock {
    first_age: f32,
    pub age: f32,
    /// The time that the readings so far stand for. Zero before the first.
    pub seen: f32,
    /// Positive if the first readings looked worn. This stands in for the age where that is unknown.
    pub first_wear: f32,
}

impl Clock {
    /// Moves on to `age`, and returns the time that this reading stands for.
    pub fn advance(&mut self, age: f32, header: &Header) -> Result<f32, Error> {
        let started = self.seen > 0.0;
        if age.is_nan() || age.abs() > OLDEST {
            return Err(Error::NotFinite);
        }
        if started && age <= self.age {
            return Err(Error::AgeDidNotIncrease);
        }
        if !started {
            *self = Self {
                first_age: age,
                age,
                seen: header.step,
                first_wear: 0.0,
            };
            return Ok(header.step);
        }
        let elapsed = age - self.age;
        if self.age == self.first_age {
            // Only the second reading tells how often this unit is read.
            self.seen = elapsed.min(header.step + header.lags[0]);
        }
        self.age = age;
        self.seen += elapsed;
        Ok(elapsed)
    }

    pub fn joined_late(&self, header: &Header) -> bool {
        self.first_age > header.late_age || self.first_wear > 0.0
    }

    pub fn in_baseline(&self, header: &Header) -> bool {
        self.seen <= header.baseline
    }

    pub fn flags(&self, header: &Header) -> u32 {
        status::flag(
            self.age - self.first_age < header.short_history,
            status::SHORT_HISTORY,
        ) | status::flag(self.joined_late(header), status::JOINED_LATE)
    }
}

/// The history of one health direction.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Track {
    /// The present reading, summed over the sensors. Zero between readings.
    pub input: f32,
    /// The three running means, then the baseline.
    pub means: [f32; 4],
}

pub const TRACK_WORDS: usize = size_of::<Track>() / 4;

impl Track {
    #[inline(always)]
    pub fn recent(&self) -> f32 {
        self.means[0]
    }
}

/// Folds each track's input into its means.
pub fn update(tracks: &mut [Track], clock: &Clock, elapsed: f32, header: &Header) {
    // A plain mean at first. Then, with this gain, a ramp is followed at exactly the lag.
    let [short, middle, long] = header
        .lags
        .map(|lag| elapsed / clock.seen.min(lag + elapsed));
    // A reading that ends a long gap is not taken for the start of the history.
    let baseline = if clock.in_baseline(header) || clock.seen <= elapsed {
        elapsed / clock.seen
    } else {
        0.0
    };
    let gains = [short, middle, long, baseline].map(|gain| bound(gain, 0.0, 1.0));
    for track in tracks {
        for (mean, gain) in track.means.iter_mut().zip(gains) {
            *mean += gain * (track.input - *mean);
        }
        track.input = 0.0;
    }
}
