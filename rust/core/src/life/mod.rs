//! The remaining-life model, all but its filter.
//!
//! A reading goes through [`LifeModel::observe`], a filter and [`LifeModel::answer`]:
//!
//! ```text
//! reading -> regimes -> sensors -> tracker -> projection -> (filter) -> interval
//! ```
//!
//! Everything is single precision in a fixed order, so every machine gives the same bits.

mod interval;
mod layout;
mod projection;
mod ratchet;
mod regimes;
mod sensors;
pub mod status;
mod tracker;

use crate::Error;
use layout::{Header, Parts};
use ratchet::Ratchet;
use tracker::{Clock, Track};

/// Remaining life, its 90% interval, and [`status`] flags that say when to doubt them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Answer {
    pub rul: f32,
    pub lower: f32,
    pub upper: f32,
    pub status: u32,
}

/// What a unit remembers besides its sensors and tracks.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Unit {
    clock: Clock,
    /// Readings in a row under unfamiliar conditions.
    strikes: f32,
    /// Time until the tracks have forgotten a faulty sensor.
    doubt: f32,
    ratchet: Ratchet,
}

const UNIT_WORDS: usize = size_of::<Unit>() / 4;

/// A checked view of a life section, read in place.
#[derive(Clone, Copy)]
pub struct LifeModel<'a> {
    header: &'a Header,
    body: &'a [f32],
}

impl<'a> LifeModel<'a> {
    /// Checks `bytes`, which must be aligned to 4.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let (header, body) = layout::parse(bytes).ok_or(Error::Malformed)?;
        Ok(Self { header, body })
    }

    /// Values in a reading: the conditions, then the sensors.
    pub fn columns(&self) -> usize {
        self.header.conditions() + self.header.sensors()
    }

    /// Inputs of the filter.
    pub fn features(&self) -> usize {
        self.header.features()
    }

    /// Length of a unit's state. All zeros is a new unit.
    pub fn state_words(&self) -> usize {
        let header = self.header;
        UNIT_WORDS
            + header.sensors() * sensors::WATCH_WORDS
            + header.directions() * tracker::TRACK_WORDS
            + header.terms()
    }

    /// What the filter should output for a reading with `life` left.
    pub fn target(&self, life: f32) -> f32 {
        (life.min(self.header.cap) - self.header.intercept) / self.header.gain
    }

    /// Adds a reading to the unit's `state`, writes the filter's input to `features`, and returns
    /// the reading's [`status`] flags.
    ///
    /// A value that is not finite counts as missing. On an error nothing changes.
    // Apart, its stack and the filter's do not add up.
    #[inline(never)]
    pub fn observe(
        &self,
        state: &mut [f32],
        age: f32,
        reading: &[f32],
        features: &mut [f32],
    ) -> Result<u32, Error> {
        let header = self.header;
        if state.len() != self.state_words()
            || reading.len() != self.columns()
            || features.len() != self.features()
        {
            return Err(Error::WrongWidth);
        }
        let parts = Parts::of(header, self.body).ok_or(Error::Malformed)?;
        let (unit, rest) = state.split_at_mut(UNIT_WORDS);
        let (watches, rest) = rest.split_at_mut(header.sensors() * sensors::WATCH_WORDS);
        let (tracks, terms) = rest.split_at_mut(header.directions() * tracker::TRACK_WORDS);
        let unit: &mut Unit = &mut bytemuck::cast_slice_mut(unit)[0];
        let tracks: &mut [Track] = bytemuck::cast_slice_mut(tracks);
        let (conditions, values) = reading.split_at(header.conditions());

        let elapsed = unit.clock.advance(age, header)?;
        let regime = regimes::locate(header, &parts, conditions, &mut unit.strikes, terms);
        let inspector = sensors::Inspector::new(header, &parts, &regime, terms, elapsed);
        let watches = bytemuck::cast_slice_mut(watches);
        let found = inspector.inspect(values, watches, tracks, features);
        if !tracks.is_empty() {
            tracker::update(tracks, &unit.clock, elapsed, header);
            projection::project(header, &parts, &mut unit.clock, tracks, features);
        }

        unit.doubt = match found.lasting {
            // What enters the baseline is never forgotten.
            true if found.believed && unit.clock.in_baseline(header) => f32::MAX,
            true => unit.doubt.max((unit.doubt + elapsed).min(header.lags[2])),
            false => (unit.doubt - elapsed).max(0.0),
        };
        let doubt = status::flag(unit.doubt > 0.0, status::SENSOR_FAULT);
        Ok(regime.flags | found.flags | doubt | unit.clock.flags(header))
    }

    /// Turns a reading's `flags` and the filter's `output` into an answer.
    pub fn answer(&self, state: &mut [f32], flags: u32, output: f32) -> Answer {
        let header = self.header;
        let mut rul = bound(header.intercept + output * header.gain, 0.0, header.ceiling);
        // A model without a tracker answers each reading on its own.
        if let Some(unit) = state
            .first_chunk_mut::<UNIT_WORDS>()
            .filter(|_| header.directions() > 0)
        {
            rul = bytemuck::must_cast_mut::<_, Unit>(unit)
                .ratchet
                .hold(rul, header.cap, flags);
        }
        let (lower, upper) = interval::around(header, self.body, flags, rul);
        let status = flags | status::flag(upper >= header.cap, status::MAY_BE_LONGER);
        Answer {
            rul,
            lower,
            upper,
            status,
        }
    }
}

/// Like `clamp`, but never panics, and takes NaN to `low`.
#[inline(always)]
fn bound(value: f32, low: f32, high: f32) -> f32 {
    if value > high {
        high
    } else if value > low {
        value
    } else {
        low
    }
}

/// A run of this many odd readings is no longer a glitch.
const PERSISTENT: f32 = 3.0;
