//! The bytes of a life section: a header, then tables of floats whose shapes it gives.
//!
//! `python/kafedge/rul/life.py` writes them, and `docs/remaining-life.md` lists them.

use bytemuck::{Pod, Zeroable};

use super::{interval, projection, sensors};

const VERSION: u16 = 1;

/// No count is larger, so no product of two or three overflows 32 bits.
const MOST: u16 = 1024;

/// Times are in the unit of the age.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    version: u16,
    conditions: u16,
    regimes: u16,
    terms: u16,
    sensors: u16,
    /// With none, there is no tracker: the scaled sensors are the features.
    directions: u16,
    features: u16,
    knots: u16,
    pub cap: f32,
    /// The largest answer.
    pub ceiling: f32,
    /// Life is `intercept + gain * output`.
    pub gain: f32,
    pub intercept: f32,
    /// The usual time between readings.
    pub step: f32,
    /// The age of a new unit.
    pub origin: f32,
    /// A unit first seen after this age has joined late.
    pub late_age: f32,
    /// A history of less than this is short.
    pub short_history: f32,
    /// How much of the start of a history the baseline averages.
    pub baseline: f32,
    /// How far each running mean lags, shortest first.
    pub lags: [f32; 3],
    /// The age at which its feature is half its limit.
    pub half_age: f32,
    /// The squared distance from a regime within which conditions are familiar.
    pub reach: f32,
}

macro_rules! counts {
    ($($name:ident),*) => {
        impl Header {
            $(#[inline(always)]
            pub fn $name(&self) -> usize {
                usize::from(self.$name)
            })*

            fn counts_are_bounded(&self) -> bool {
                $(self.$name <= MOST)&&*
            }
        }
    };
}
counts!(
    conditions, regimes, terms, sensors, directions, features, knots
);

/// The tables that follow the intervals.
pub struct Parts<'a> {
    /// A factor for each condition.
    pub condition_scales: &'a [f32],
    /// For each regime: its conditions, then each sensor's mean and scale.
    pub regimes: &'a [f32],
    /// For each term, the three conditions it multiplies, counted from 1; 0 stands for none.
    pub terms: &'a [f32],
    /// For each sensor: its limits, its share of each term, and its two rows of directions.
    pub sensors: &'a [f32],
    /// Rows that weigh the clock and the tracks.
    pub projections: &'a [f32],
}

impl<'a> Parts<'a> {
    pub fn of(header: &Header, mut body: &'a [f32]) -> Option<Self> {
        body.split_off(..interval::words(header))?;
        let regime_words = header.conditions() + 2 * header.sensors();
        Some(Self {
            condition_scales: body.split_off(..header.conditions())?,
            regimes: body.split_off(..header.regimes() * regime_words)?,
            terms: body.split_off(..3 * header.terms())?,
            sensors: body.split_off(..header.sensors() * sensors::row_words(header))?,
            projections: (body.len() == projection::words(header)).then_some(body)?,
        })
    }
}

/// Splits a section into its header and its tables, if it is well formed.
pub fn parse(bytes: &[u8]) -> Option<(&Header, &[f32])> {
    let words: &[f32] = bytemuck::try_cast_slice(bytes).ok()?;
    let (head, body) = words.split_at_checked(size_of::<Header>() / 4)?;
    let header: &Header = bytemuck::cast_slice(head).first()?;
    let counts_words = core::mem::offset_of!(Header, cap) / 4;
    let positive = [
        header.cap,
        header.gain,
        header.step,
        header.baseline,
        header.half_age,
    ];
    let sound = header.version == VERSION
        && header.counts_are_bounded()
        && header.regimes > 0
        && header.sensors > 0
        && header.features > 0
        && header.knots > 1
        && (header.directions > 0 || header.features == header.sensors)
        && header.ceiling >= header.cap
        && positive
            .iter()
            .chain(&header.lags)
            .all(|&value| value > 0.0)
        && words[counts_words..].iter().all(|word| word.is_finite());
    (sound && Parts::of(header, body).is_some()).then_some((header, body))
}
