//! Where rounding would take over from a small threshold or a small penalty.

use super::prelude::*;
use crate::kernel::KernelKind;

/// ν. Inputs that drift bring centres so close that smaller Gaussian pivots are mostly rounding.
pub(super) fn ald_threshold<T: Real>(spec: &Spec) -> T {
    match spec.kernel() {
        KernelKind::Gaussian => spec.get::<T>(AldThreshold).max(T::LEAST_THRESHOLD),
        _ => spec.get(AldThreshold),
    }
}

/// The λ of a sample of weight 1.
pub fn regularization<T: Real>(spec: &Spec, self_kernel: T) -> T {
    weighted(spec, self_kernel, T::one())
}

/// A sample's λ/w. Where centres are removed, each of `budget` rotations leaves rounding in its row.
pub(super) fn weighted<T: Real>(spec: &Spec, self_kernel: T, weight: T) -> T {
    let rotations = if spec.keeps_every_sample() {
        0
    } else {
        spec.budget()
    };
    let rounding = T::epsilon() * T::from_count(16 * rotations) * self_kernel;
    (spec.get::<T>(Regularization) / weight).max(rounding)
}
