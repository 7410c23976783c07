//! Step sizes for the stochastic-gradient filters. `energy` is the squared norm of the gradient.

use super::prelude::*;

/// η / (λ + energy).
pub(super) fn normalized<T: Real>(spec: &Spec, energy: T) -> T {
    let divisor = spec.get::<T>(Regularization) + energy;
    if divisor > negligible() {
        spec.get::<T>(StepSize) / divisor
    } else {
        T::zero()
    }
}

/// η as given, or else half the reciprocal of the largest energy so far, which is always stable.
pub(super) fn fixed<T: Real>(spec: &Spec, largest: &mut T, energy: impl FnOnce() -> T) -> T {
    let step: T = spec.get(StepSize);
    if !step.is_nan() {
        return step;
    }
    *largest = largest.max(energy());
    if *largest > negligible() {
        T::of(0.5) / *largest
    } else {
        T::zero()
    }
}

/// Dividing by less could overflow.
fn negligible<T: Real>() -> T {
    T::LIMIT.recip()
}
