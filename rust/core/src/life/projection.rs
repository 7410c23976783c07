//! The learned metric: an affine map from the tracks and the clock to the filter's input.

use super::bound;
use super::layout::{Header, Parts};
use super::tracker::{Clock, Track};

/// Features are held within this, whatever the model's numbers are.
const LARGEST: f32 = 1e9;

/// A row weighs a constant, the age and the time seen, then each track's means.
const CLOCK_WORDS: usize = 3;

fn row_words(header: &Header) -> usize {
    CLOCK_WORDS + 4 * header.directions()
}

pub fn words(header: &Header) -> usize {
    if header.directions() == 0 {
        0
    } else {
        2 * header.features() * row_words(header)
    }
}

pub fn project(header: &Header, parts: &Parts, clock: &Clock, tracks: &[Track], out: &mut [f32]) {
    let (from_new, late) = parts.projections.split_at(parts.projections.len() / 2);
    let matrix = if clock.joined_late(header) {
        late
    } else {
        from_new
    };
    // Both level off, so that a unit older than any in training stays near those that were.
    let age = (clock.age - header.origin).max(0.0);
    let age = age / (age + header.half_age);
    let seen = clock.seen / (clock.seen + header.lags[1]);

    for (feature, row) in out.iter_mut().zip(matrix.chunks_exact(row_words(header))) {
        let Some(([constant, by_age, by_seen], row)) = row.split_first_chunk() else {
            break;
        };
        let mut sum = constant + by_age * age + by_seen * seen;
        for ([a, b, c, d], Track { means, .. }) in row.as_chunks().0.iter().zip(tracks) {
            sum += a * means[0] + b * means[1] + c * means[2] + d * means[3];
        }
        *feature = bound(sum, -LARGEST, LARGEST);
    }
}
