//! From raw sensor values to health: scaling, gaps, spikes and stuck sensors.
//!
//! The unit's recent health says what each sensor should read. That value stands in for a missing
//! or stuck one, so a dead sensor follows the wear that the others show. A value far from it is
//! pulled in to a gate, unless it stays away: then it is believed.

use bytemuck::{Pod, Zeroable};

use super::layout::{Header, Parts};
use super::regimes::Regime;
use super::tracker::Track;
use super::{PERSISTENT, bound, status};

/// What a unit remembers about one sensor.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Watch {
    last: f32,
    /// Time since the value last changed.
    still: f32,
    /// Readings in a row beyond the gate.
    strikes: f32,
}

pub const WATCH_WORDS: usize = size_of::<Watch>() / 4;

/// A sensor's row starts with its lowest and highest scaled value, its gate and its longest rest.
const LIMIT_WORDS: usize = 4;

pub fn row_words(header: &Header) -> usize {
    LIMIT_WORDS + header.terms() + 2 * header.directions()
}

/// What was wrong with a reading.
#[derive(Default)]
pub struct Findings {
    pub flags: u32,
    /// A sensor has been faulty for long enough to colour the tracks.
    pub lasting: bool,
    /// A value out of range was taken as it came.
    pub believed: bool,
}

pub struct Inspector<'a> {
    rows: core::slice::ChunksExact<'a, f32>,
    scaling: Option<&'a [f32]>,
    terms: &'a [f32],
    step: f32,
    /// Time that counts towards a sensor's rest: a gap in the record is no evidence.
    rest: f32,
    /// More can change over a long gap.
    gate_factor: f32,
}

impl<'a> Inspector<'a> {
    pub fn new(
        header: &Header,
        parts: &Parts<'a>,
        regime: &Regime<'a>,
        terms: &'a [f32],
        elapsed: f32,
    ) -> Self {
        Self {
            rows: parts.sensors.chunks_exact(row_words(header)),
            scaling: regime.scaling,
            terms,
            step: header.step,
            rest: elapsed.min(header.step),
            gate_factor: (elapsed / (header.step + header.lags[0])).max(1.0),
        }
    }

    /// Adds the cleaned values to the tracks' inputs or, without tracks, writes them to `features`.
    pub fn inspect(
        mut self,
        values: &[f32],
        watches: &mut [Watch],
        tracks: &mut [Track],
        features: &mut [f32],
    ) -> Findings {
        if self.is_frozen(values, watches) {
            // It is no news, and its noise must not count again and again.
            self.scaling = None;
        }
        let mut found = Findings::default();
        let sensors = self.rows.clone().zip(values).zip(watches);
        for (index, ((row, &value), watch)) in sensors.enumerate() {
            let Some((limits, row)) = row.split_first_chunk() else {
                break;
            };
            let (shares, row) = row.split_at(self.terms.len());
            let (directions, _) = row.as_chunks::<2>();

            let mut expected = 0.0;
            for ([_, loading], track) in directions.iter().zip(&*tracks) {
                expected += loading * track.recent();
            }
            let scaled = self.scale(index, value, shares);
            let clean = self.clean(value, scaled, expected, limits, watch, &mut found);
            for ([weight, _], track) in directions.iter().zip(&mut *tracks) {
                track.input += weight * clean;
            }
            if tracks.is_empty() {
                features[index] = clean;
            }
        }
        found
    }

    /// Whether the whole reading has stood still for a step, though some sensor seldom rests.
    fn is_frozen(&self, values: &[f32], watches: &[Watch]) -> bool {
        let stands =
            |(&value, watch): (&f32, &Watch)| value == watch.last && watch.still >= self.step;
        let restless = |row: &[f32]| matches!(row, [_, _, _, rest, ..] if *rest < 16.0 * self.step);
        values.iter().zip(watches).all(stands) && self.rows.clone().any(restless)
    }

    /// The value in its regime's standard deviations, less the effect of the conditions.
    #[inline(always)]
    fn scale(&self, index: usize, value: f32, shares: &[f32]) -> Option<f32> {
        let [mean, scale] = self.scaling?.as_chunks().0.get(index)?;
        let mut scaled = (value - mean) * scale;
        for (share, term) in shares.iter().zip(self.terms) {
            scaled -= share * term;
        }
        Some(scaled)
    }

    #[inline(always)]
    fn clean(
        &self,
        value: f32,
        scaled: Option<f32>,
        expected: f32,
        &[low, high, gate, longest_rest]: &[f32; LIMIT_WORDS],
        watch: &mut Watch,
        found: &mut Findings,
    ) -> f32 {
        let expected = bound(expected, low, high);
        let missing = !value.is_finite();
        let unchanged = missing || value == watch.last;
        if unchanged {
            watch.still += self.rest;
        } else {
            (watch.last, watch.still) = (value, 0.0);
        }
        found.flags |= status::flag(missing, status::SENSORS_MISSING);
        if watch.still > longest_rest {
            found.lasting = true;
            return expected;
        }
        let Some(scaled) = scaled.filter(|_| !missing) else {
            return expected;
        };

        let gate = gate * self.gate_factor;
        let in_range = low <= scaled && scaled <= high;
        if in_range && (scaled - expected).abs() <= gate {
            watch.strikes = 0.0;
            return scaled;
        }
        watch.strikes += 1.0;
        let persistent = watch.strikes >= PERSISTENT;
        if !in_range {
            found.flags |= status::SENSOR_FAULT;
            found.lasting |= persistent;
            if unchanged {
                // Pinned to a rail, which says nothing about the unit.
                return expected;
            }
            found.believed |= persistent;
        }
        if persistent {
            let width = high - low;
            bound(scaled, low - width, high + width)
        } else {
            bound(bound(scaled, expected - gate, expected + gate), low, high)
        }
    }
}
