//! Tests that a sample must also pass to become a centre. With thresholds a and b:
//!
//! - Novelty (Platt, 1991): it is more than a from every centre, and its error is more than b.
//! - Surprise (Liu, Park and Príncipe, 2009): a ≤ ½ ln r + e²/2r ≤ b, where r is its variance.
//! - Babel (Tropp, 2004): its kernel values at the centres sum to at most a in size.
//!
//! The first sample always passes.

use super::{Kind, prelude::*};
use crate::simd::exp;
use crate::spec::Setting;

pub(crate) const SETTINGS: &[Setting] = &[
    Criterion.setting(0.0, OneOf(&["none", "novelty", "surprise", "babel"])),
    FirstThreshold.setting(0.0, Number),
    SecondThreshold.setting(0.0, Number),
];
const NOVELTY: usize = 1;
const SURPRISE: usize = 2;
const BABEL: usize = 3;

/// The noise in r, for a filter with no factor of K + λI.
const NOISE: f64 = 0.01;

/// The part of the test that reads the kernel values, which a factored filter overwrites.
pub(crate) fn admits_input<T: Real>(filter: &Filter<T>) -> bool {
    let threshold: T = filter.spec.get(FirstThreshold);
    match filter.spec.count(Criterion) {
        NOVELTY => filter
            .nearest()
            .is_none_or(|(_, square)| square.sqrt() > threshold),
        BABEL => {
            let kernel = &filter.trace.kernel[..filter.dictionary.size()];
            kernel.is_empty() || kernel.iter().fold(T::zero(), |sum, k| sum + k.abs()) <= threshold
        }
        _ => true,
    }
}

pub(crate) fn admits_error<T: Real>(filter: &Filter<T>, sample: &Sample<T>) -> bool {
    let [first, second] = [FirstThreshold, SecondThreshold].map(|name| filter.spec.get::<T>(name));
    match filter.spec.count(Criterion) {
        _ if filter.dictionary.size() == 0 => true,
        NOVELTY => sample.square_error().sqrt() > second,
        SURPRISE => {
            let variance = variance(filter, sample.x);
            let share = sample.square_error() / variance;
            // The portable path has no logarithm, so this compares r with e^(2S − e²/r).
            let bound = |surprise: T| match surprise + surprise - share {
                power if power > T::zero() => exp(-power).recip(),
                power => exp(power),
            };
            bound(first) <= variance && variance <= bound(second)
        }
        _ => true,
    }
}

/// r: exact where the trace holds L⁻¹k, and otherwise from the most coherent centre alone.
fn variance<T: Real>(filter: &Filter<T>, x: &[T]) -> T {
    let expansion = filter.dictionary.expansion();
    let self_kernel = expansion.self_kernel(x);
    if matches!(filter.spec.kind(), Kind::Krls | Kind::SwKrls) {
        let solved = &filter.trace.kernel[..expansion.size()];
        let regularization = filter.spec.get(Regularization);
        return crate::algebra::pivot(filter.cpu, solved, self_kernel, regularization);
    }
    let coherence = expansion.coherence(x, &filter.trace);
    T::of(NOISE) + self_kernel * (T::one() - coherence * coherence)
}
