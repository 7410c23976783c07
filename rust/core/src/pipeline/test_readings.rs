//! Made-up readings that take a life model through every stage, for its known-answer test.
//!
//! They come from the model's own tables, so they cost no flash and reach every regime. There are
//! two histories, one from new and one that joins late. Each has gaps, spikes and a break.

use super::distribution::Distribution;
use super::fallback::Evidence;
use super::{Life, between, bound, status};

const HISTORY_ROWS: usize = 6;

/// Spread over [0, 1) by the golden ratio.
fn scattered(index: usize) -> f32 {
    f32::from((index as u16).wrapping_mul(40_503)) / 65_536.0
}

impl Life<'_> {
    pub fn test_rows(&self) -> usize {
        let regimes = self.regimes().map_or(0, |regimes| regimes.count());
        regimes.max(2 * HISTORY_ROWS).next_multiple_of(HISTORY_ROWS)
    }

    /// Writes one reading. Returns its age, and whether it is the last of its history.
    #[inline(never)]
    pub fn test_reading(&self, row: usize, reading: &mut [f32]) -> Option<(f32, bool)> {
        let (rules, limits) = (self.clock()?.rules, self.cleaning()?.limits);
        let (mut regime, mut conditions) = (0, 0);
        if let Some(regimes) = self.regimes() {
            (regime, conditions) = (row.checked_rem(regimes.count())?, regimes.scales.len());
            let center = regimes.centers.get(regime * conditions..)?;
            // One row lies beyond the regime's reach.
            let offset = if row == 2 {
                1.0 + regimes.rules.reach
            } else {
                0.2 * scattered(row)
            };
            for ((value, center), scale) in reading.iter_mut().zip(center).zip(regimes.scales) {
                *value = center + offset / scale;
            }
        }
        let scaling = self.scaling()?;
        let sensors = limits.iter().zip(scaling.of_regime(regime, limits.len()));
        for (sensor, (limits, standard)) in sensors.enumerate() {
            let source = self.encoding().and_then(|text| text.sources.get(sensor));
            let column = source.map_or(conditions + sensor, |source| source.column as usize);
            let scaled = between(limits.lows, limits.highs, 1.1 * scattered(7 * row + sensor));
            *reading.get_mut(column)? = match source {
                _ if (row + sensor) % 5 == 3 => f32::NAN,
                Some(source) if source.level >= 0.0 => (row % 4) as f32,
                _ => standard.means + scaled / standard.scales,
            };
        }

        let (history, place) = (row / HISTORY_ROWS, row % HISTORY_ROWS);
        let start = rules.origin + (history % 2) as f32 * rules.half_age;
        let stride = bound(rules.half_seen, rules.step, rules.longest_gap) / 2.0;
        let is_last = place + 1 == HISTORY_ROWS;
        let gap = if is_last { rules.half_age } else { 0.0 };
        Some((start + place as f32 * stride + gap, is_last))
    }

    /// Hands `sink` what the stages after the filter make of this row's level, which is made up
    /// too: the filter's own answers would leave most of their tables unread.
    #[inline(never)]
    pub fn test_answers(&self, row: usize, age: f32, sink: &mut dyn FnMut(f32)) -> Option<()> {
        let cap = self.output()?.rules.cap;
        let level = cap * row as f32 / (self.test_rows() - 1) as f32;
        if let Some(prior) = self.age_prior() {
            sink(prior.blend(level, age));
        }
        if let Some(fallback) = self.fallback() {
            let shares = fallback.shares(&Evidence {
                doubt: 0.0,
                sparseness: scattered(row) / 4.0,
                level,
                second: cap / 4.0,
                age,
                watched: level,
                residual: scattered(row),
                flags: row as u32 & status::SENSOR_FAULT,
            });
            sink(shares.of_answer + shares.of_distribution + shares.of_tail);
            sink(
                fallback
                    .by_line(&shares, fallback.line.as_chunks().0)
                    .unwrap_or(0.0),
            );
        }
        if let Some(ratchet) = self.ratchet() {
            let mut limit = 0.0;
            ratchet.hold(&mut limit, level / 4.0, 0.0, 0);
            sink(ratchet.hold(&mut limit, level, level, 0));
        }
        test_quantiles(self.distribution()?, level, cap, sink);
        test_quantiles(self.fallback_distribution()?, level, cap, sink);
        Some(())
    }
}

#[inline(never)]
fn test_quantiles(distribution: Distribution, level: f32, cap: f32, sink: &mut dyn FnMut(f32)) {
    for kind in 0..distribution.kinds() {
        let quantiles = distribution.at(kind as f32, level, cap);
        (0..distribution.probabilities.len()).for_each(|at| sink(quantiles.get(at)));
    }
}
