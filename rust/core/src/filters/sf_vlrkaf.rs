//! The variable-learning-rate filter with single feedback: the rates are η / (λ + ‖Dω‖²) and
//! η_γ / (1 + Dγ²), and both are 0 while |e| ≤ `dead_zone`.
//!
//! At the budget, it follows the shared rule of replacement.

use super::{coherent, feedback, prelude::*, step};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        StepSize.setting(0.8, Positive),
        FeedbackStepSize.setting(0.01, NonNegative),
        coherent::THRESHOLD,
        Regularization.setting(1.0, NonNegative),
        DeadZone.setting(0.0, NonNegative),
    ],
    ..feedback::FAMILY
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let spec = filter.spec;
    feedback::learn(filter, sample, |_, energy, feedback_energy| {
        if sample.error.abs() <= spec.get(DeadZone) {
            return (T::zero(), T::zero());
        }
        let feedback_step = spec.get::<T>(FeedbackStepSize) / (T::one() + feedback_energy);
        (step::normalized(spec, energy), feedback_step)
    });
}
