//! A learned metric: an affine map from the clock and the tracks to a kernel's input.

use super::averages::Track;
use super::bound_in_loop;
use super::stage::{record, stage};

record! {
    /// A feature is held within these.
    Range { lows, highs }
}

stage! {
    Metric {
        /// One for each feature.
        ranges: Range,
        /// A row of weights for each feature. A second matrix, if any, serves left-truncated
        /// histories: those that joined late.
        matrices,
        /// A row that is positive if a history's first readings look worn, or nothing.
        delayed_entry,
    }
}

impl Metric<'_> {
    /// Whether it takes so many tracks.
    #[inline(never)]
    pub fn suits(&self, tracks: usize) -> bool {
        let (row, rows) = (4 * tracks, self.ranges.len());
        let (size, found) = (rows.saturating_mul(row), self.matrices.len());
        size > 0
            && (found == size || found.checked_sub(size) == Some(size))
            && (self.delayed_entry.is_empty() || self.delayed_entry.len() == row)
    }

    pub fn project(&self, tracks: &[Track], late: bool, features: &mut [f32]) {
        let rows = self.matrices.as_chunks().0;
        let last = rows.len().saturating_sub(self.ranges.len() * tracks.len());
        let mut rows = rows.get(if late { last } else { 0 }..).unwrap_or_default();
        for (feature, range) in features.iter_mut().zip(self.ranges) {
            let Some(row) = rows.split_off(..tracks.len()) else {
                break;
            };
            *feature = bound_in_loop(weigh_in_loop(row, tracks), range.lows, range.highs);
        }
    }

    pub fn first_wear(&self, tracks: &[Track]) -> f32 {
        weigh(self.delayed_entry.as_chunks().0, tracks)
    }
}

#[inline(never)]
pub(super) fn weigh(row: &[Track], tracks: &[Track]) -> f32 {
    weigh_in_loop(row, tracks)
}

#[inline(always)]
fn weigh_in_loop(row: &[Track], tracks: &[Track]) -> f32 {
    let mut sum = 0.0;
    for ([a, b, c, d], track) in row.iter().zip(tracks) {
        sum += a * track[0] + b * track[1] + c * track[2] + d * track[3];
    }
    sum
}
