//! Kernel normalised LMS (Richard, Bermudez and Honeine, 2009): centres are admitted by
//! coherence, and α ← α + ηek / (λ + ‖k‖²).
//!
//! At the budget, it follows the shared rule of replacement.

use super::{coherent, prelude::*, replacement, step};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        StepSize.setting(0.8, Positive),
        coherent::THRESHOLD,
        Regularization.setting(1.0, NonNegative),
    ],
    takes_criterion: true,
    several_outputs: true,
    ..coherent::FAMILY
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    coherent::admit(filter, sample);
    let (cpu, len, stride) = (
        filter.cpu,
        filter.dictionary.size(),
        filter.dictionary.stride,
    );
    let bands = filter
        .trace
        .kernel
        .chunks(stride)
        .map(|kernel| &kernel[..len]);
    let energy = bands
        .clone()
        .fold(T::zero(), |sum, kernel| sum + cpu.dot(kernel, kernel));
    let step = step::normalized(filter.spec, energy) * sample.weight;
    // There are several bandwidths or several outputs, never both.
    for (band, kernel) in bands.enumerate() {
        sample.each_error(|output, error| {
            let weights = &mut filter.dictionary.weights[(band + output) * stride..][..len];
            cpu.add_scaled(weights, step * error, kernel);
        });
    }
    replacement::rehearse(filter);
}
