//! Quantized KLMS (Chen, Zhao, Zhu and Príncipe, 2012): a sample within `radius` of a centre adds
//! ηe to that centre's weight, and any other becomes a centre.
//!
//! At the budget, every sample goes to its nearest centre.

use super::prelude::*;

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        StepSize.setting(0.2, Positive),
        Radius.setting(AUTOMATIC, NonNegative),
    ],
    distances: true,
    ..Definition::KERNEL
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, Sample { x, error, .. }: Sample<T>) {
    let index = quantize(filter, x);
    filter.dictionary.weights[index] += filter.spec.get::<T>(StepSize) * error;
}

/// The centre that stands for `x`, which may be a new one.
pub(super) fn quantize<T: Real>(filter: &mut Filter<T>, x: &[T]) -> usize {
    let radius: T = filter.spec.get(Radius);
    match filter.nearest() {
        Some((nearest, square)) if square <= radius * radius => nearest,
        nearest if filter.dictionary.room() == 0 => nearest.map_or(0, |(nearest, _)| nearest),
        _ => filter.dictionary.push(x),
    }
}
