//! Normalised least mean squares: w ← w + ηex / (λ + ‖x‖²).

use super::{prelude::*, step};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        StepSize.setting(0.2, Positive),
        Regularization.setting(0.1, NonNegative),
    ],
    ..Definition::LINEAR
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let x = sample.x;
    let step = step::normalized(filter.spec, filter.cpu.dot(x, x)) * sample.weight;
    sample.each_error(|output, error| filter.dictionary.step(output, step * error, x));
}
