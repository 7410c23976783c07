//! Exponentially weighted recursive least squares, from P = I/λ, with P held as UDUᵀ.
//!
//! Departure: forgetting raises no entry of D past a ceiling. Otherwise P grows without bound in
//! directions that the input stops exciting, and the weights burst when it returns.

use super::prelude::*;
use crate::algebra::{Triangle, triangle_words};

/// The ceiling, as a multiple of the starting value 1/λ.
const WINDUP: f64 = 100.0;
/// How far the gain of rounding may exceed the gain along the input. It binds only in `f32`.
const ROUNDING_MARGIN: f64 = 10.0;

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        Forgetting.setting(0.999, Fraction),
        Regularization.setting(0.01, Positive),
    ],
    state: |spec| triangle_words(spec.inputs()).saturating_add(1),
    scratch: Spec::inputs,
    ..Definition::LINEAR
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let x = sample.x;
    let (forgetting, prior) = (
        filter.spec.get::<T>(Forgetting),
        filter.spec.get::<T>(Regularization).recip(),
    );
    let (started, covariance) = filter.state.split_at_mut(1);
    let mut covariance = Triangle::new(covariance, x.len(), x.len(), filter.cpu);
    if started[0].is_zero() {
        started[0] = T::one();
        (0..x.len()).for_each(|j| *covariance.at(j, j) = prior);
    }

    let variance = covariance.condition(x, forgetting / sample.weight, filter.scratch);
    sample.each_error(|output, error| {
        filter
            .dictionary
            .step(output, error / variance, filter.scratch)
    });

    // Rounding leaves U off by about ε / (1 − forgetting), which a large D would turn into gain.
    let leak = T::one() - forgetting;
    let resolved = T::of(ROUNDING_MARGIN) * leak * leak / (T::epsilon() * filter.cpu.dot(x, x));
    let (growth, ceiling) = (forgetting.recip(), (prior * T::of(WINDUP)).min(resolved));
    for j in 0..x.len() {
        let entry = covariance.at(j, j);
        *entry = (*entry * growth).min(ceiling.max(*entry));
    }
}
