//! Kernel least mean squares (Liu, Pokharel and Príncipe, 2008): each sample becomes a centre
//! with weight ηe.
//!
//! At the budget, the nearest centre takes the update, as in QKLMS.

use super::prelude::*;

pub(super) const DEFINITION: Definition = Definition {
    settings: &[StepSize.setting(0.2, Positive)],
    distances: true,
    ..Definition::KERNEL
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, Sample { x, error, .. }: Sample<T>) {
    let index = match filter.dictionary.room() {
        0 => filter.nearest().map_or(0, |(nearest, _)| nearest),
        _ => filter.dictionary.push(x),
    };
    filter.dictionary.weights[index] += filter.spec.get::<T>(StepSize) * error;
}
