//! Kernel recursive least squares: kernel ridge regression, α = (K + λI)⁻¹y, on every sample so far.
//!
//! It cannot drop a sample and stay exact, so at the budget it refuses.

use super::{floors, prelude::*};
use crate::algebra::{Ridge, ridge_words};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[Regularization.setting(0.1, NonNegative)],
    state: |spec| ridge_words(spec.budget()).saturating_add(spec.budget() * spec.outputs()),
    keeps_every_sample: true,
    takes_criterion: true,
    several_outputs: true,
    ..Definition::KERNEL
};

/// The state of KRLS and SW-KRLS.
pub struct State<'a, T> {
    /// The first output's.
    pub targets: &'a mut [T],
    pub ridge: Ridge<'a, T>,
}

impl<'a, T: Real> State<'a, T> {
    pub fn of(filter: &'a mut Filter<T>) -> Self {
        Self::new(filter.state, &filter.dictionary)
    }

    pub(super) fn new(memory: &'a mut [T], dictionary: &Dictionary<T>) -> Self {
        let (targets, ridge) = memory.split_at_mut(dictionary.budget);
        Self {
            targets,
            ridge: Ridge::new(ridge, dictionary.budget, dictionary.size(), dictionary.cpu),
        }
    }
}

pub(super) fn project<T: Real>(filter: &mut Filter<T>, sums: &mut [T]) {
    let mut state = State::new(filter.state, &filter.dictionary);
    state.ridge.project(filter.trace.kernel, sums);
}

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let x = sample.x;
    if !sample.admissible {
        return;
    }
    let dictionary = &mut filter.dictionary;
    let State { targets, mut ridge } = State::new(filter.state, dictionary);
    let self_kernel = dictionary.expansion().self_kernel(x);
    let regularization = floors::weighted(filter.spec, self_kernel, sample.weight);
    ridge.append(
        filter.trace.kernel,
        self_kernel,
        regularization,
        sample.targets,
    );
    targets[dictionary.push(x)] = sample.y;
}

pub(super) fn settle<T: Real>(filter: &mut Filter<T>) {
    let mut state = State::new(filter.state, &filter.dictionary);
    state
        .ridge
        .all_weights(filter.dictionary.weights, filter.dictionary.stride);
}
