//! Kernel normalised LMS (Richard, Bermudez and Honeine, 2009): centres are admitted by
//! coherence, and α ← α + ηek / (λ + ‖k‖²).
//!
//! At the budget, the centres stay and the weights go on adapting.

use super::{coherent, prelude::*, step};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        StepSize.setting(0.8, Positive),
        coherent::THRESHOLD,
        Regularization.setting(1.0, NonNegative),
    ],
    width: coherent::WIDTH,
    distances: true,
    ..Definition::KERNEL
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, Sample { x, error, .. }: Sample<T>) {
    coherent::admit(filter, x);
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
    let step = step::normalized(filter.spec, energy);
    for (weights, kernel) in filter.dictionary.weights.chunks_mut(stride).zip(bands) {
        cpu.add_scaled(&mut weights[..len], step * error, kernel);
    }
}
