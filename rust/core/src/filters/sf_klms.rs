//! KLMS with single feedback, at fixed rates: ω ← ω + ηe·Dω and γ ← γ + η_γ·e·Dγ.
//! The rate of γ is not scale-free, so targets should be of unit scale.
//!
//! At the budget, it follows the shared rule of replacement.

use super::{coherent, feedback, prelude::*, step};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        StepSize.setting(AUTOMATIC, Positive),
        FeedbackStepSize.setting(0.001, NonNegative),
        coherent::THRESHOLD,
    ],
    ..feedback::FAMILY
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let spec = filter.spec;
    feedback::learn(filter, sample, |largest, energy, _| {
        (
            step::fixed(spec, largest, || energy),
            spec.get(FeedbackStepSize),
        )
    });
}
