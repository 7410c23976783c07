//! The recursion behind the filters with single feedback: ŷᵢ = ωᵀkᵢ + γŷᵢ₋₁.
//!
//! This is a derivation from the description in Zhao, Zhang and Liao (2018), not their equations.
//! Centres are admitted by coherence. The gradients recur as in real-time recurrent learning:
//! Dω ← k + γDω, and Dγ ← ŷᵢ₋₁ + γDγ.

use super::replacement::{self, Place};
use super::{coherent, prelude::*};
use crate::simd::dispatch;

/// |γ| stays below 1, so that the output and its gradients are stable.
const LARGEST_FEEDBACK: f64 = 0.99;

pub(super) const FAMILY: Definition = Definition {
    form: Form::Feedback,
    // One word for the step size's own use, then Dγ and Dω.
    state: |spec| 2 + spec.budget(),
    ..coherent::FAMILY
};

pub(crate) fn forget_gradients<T: Real>(filter: &mut Filter<T>) {
    filter.state[1..].fill(T::zero());
}

/// `rates` gets its word of state, ‖Dω‖² and Dγ², and returns the step sizes of ω and γ.
pub(super) fn learn<T: Real>(
    filter: &mut Filter<T>,
    sample: &Sample<T>,
    rates: impl FnOnce(&mut T, T, T) -> (T, T),
) {
    let (place, error) = (
        coherent::admit(filter, sample),
        sample.weight * sample.error,
    );
    let (cpu, len, feedback) = (
        filter.cpu,
        filter.dictionary.size(),
        &mut *filter.output.feedback,
    );
    let [memory, slope, gradient] = carve(filter.state, [1, 1, len]);
    if let Place::Replaced(index) = place {
        gradient[index] = T::zero();
    }
    dispatch!(cpu, |v| v.blend(
        gradient,
        *feedback,
        T::one(),
        filter.trace.kernel
    ));
    let slope = &mut slope[0];
    *slope = *filter.output.previous + *feedback * *slope;

    let (step, feedback_step) = rates(&mut memory[0], cpu.dot(gradient, gradient), *slope * *slope);
    cpu.add_scaled(
        &mut filter.dictionary.weights[..len],
        step * error,
        gradient,
    );
    let largest = T::of(LARGEST_FEEDBACK);
    *feedback = (*feedback + feedback_step * error * *slope)
        .max(-largest)
        .min(largest);
    replacement::rehearse(filter);
}
