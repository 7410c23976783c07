//! Quantized KLMS (Chen, Zhao, Zhu and Príncipe, 2012): a sample within `radius` of a centre adds
//! ηe to that centre's weight, and any other becomes a centre.
//!
//! At the budget, every sample goes to its nearest centre.

use super::prelude::*;

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        StepSize.setting(0.2, Positive),
        Radius.setting(AUTOMATIC, NonNegative),
    ],
    distances: true,
    ..Definition::KERNEL
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, Sample { x, error, .. }: Sample<T>) {
    let index = owner(filter, filter.nearest()).unwrap_or_else(|| filter.dictionary.push(x));
    filter.dictionary.weights[index] += filter.spec.get::<T>(StepSize) * error;
}

/// The centre that a sample goes to, unless it is to be one itself.
pub(super) fn owner<T: Real>(filter: &Filter<T>, nearest: Nearest<T>) -> Option<usize> {
    let radius: T = filter.spec.get(Radius);
    match nearest {
        Some((center, square)) if square <= radius * radius => Some(center),
        _ if filter.dictionary.room() == 0 => Some(nearest.map_or(0, |(center, _)| center)),
        _ => None,
    }
}
