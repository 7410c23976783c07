//! The learned metric: an affine map from the clock and the tracks to the filter's input.
//!
//! Its first row tells whether a unit's first readings look worn. Then come a matrix for units seen
//! from new, and one for units that joined late.

use super::bound;
use super::layout::{Header, Parts};
use super::tracker::{Clock, Track};

/// Features are held within this, whatever the model's numbers are.
const LARGEST: f32 = 1e9;

/// A row weighs a constant, the age and the time seen, then each track's means.
fn row_words(header: &Header) -> usize {
    3 + 4 * header.directions()
}

pub fn words(header: &Header) -> usize {
    if header.directions() == 0 {
        0
    } else {
        (1 + 2 * header.features()) * row_words(header)
    }
}

pub fn project(
    header: &Header,
    parts: &Parts,
    clock: &mut Clock,
    tracks: &[Track],
    out: &mut [f32],
) {
    // Both level off, so that a unit older than any in training stays near those that were.
    let age = (clock.age - header.origin).max(0.0);
    let times = [
        age / (age + header.half_age),
        clock.seen / (clock.seen + header.lags[1]),
    ];

    let (lateness, matrices) = parts.projections.split_at(row_words(header));
    if clock.in_baseline(header) {
        clock.first_wear = weigh(lateness, times, tracks);
    }
    let (from_new, late) = matrices.split_at(matrices.len() / 2);
    let matrix = if clock.joined_late(header) {
        late
    } else {
        from_new
    };
    for (feature, row) in out.iter_mut().zip(matrix.chunks_exact(row_words(header))) {
        *feature = weigh(row, times, tracks);
    }
}

#[inline(always)]
fn weigh(row: &[f32], [age, seen]: [f32; 2], tracks: &[Track]) -> f32 {
    let Some(([constant, by_age, by_seen], row)) = row.split_first_chunk() else {
        return 0.0;
    };
    let mut sum = constant + by_age * age + by_seen * seen;
    for ([a, b, c, d], Track { means, .. }) in row.as_chunks().0.iter().zip(tracks) {
        sum += a * means[0] + b * means[1] + c * means[2] + d * means[3];
    }
    bound(sum, -LARGEST, LARGEST)
}
