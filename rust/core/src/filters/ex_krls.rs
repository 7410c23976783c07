//! Extended KRLS, the tracking model (Liu, Park, Wang and Príncipe, 2009).
//!
//! Departure: the paper's recursion loses precision in `f32`, so this is the equal Gaussian
//! process. With p₁ = 1/λ and pᵢ₊₁ = A²pᵢ + βⁱq, samples i ≥ j have covariance
//! A^(i−j)·pⱼ·κ(xᵢ, xⱼ), and sample i has noise βⁱ.
//!
//! Every sample stays in the model, so at the budget it refuses.

use super::prelude::*;
use crate::algebra::{Ridge, ridge_words};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        StateDecay.setting(1.0, Fraction),
        Forgetting.setting(0.999, Fraction),
        Regularization.setting(0.1, Positive),
        ProcessNoise.setting(0.001, NonNegative),
    ],
    state: |spec| ridge_words(spec.budget()).saturating_add(spec.budget() + 1),
    keeps_every_sample: true,
    ..Definition::KERNEL
};

pub struct State<'a, T> {
    /// The last sample's βⁱ.
    noise: &'a mut T,
    /// A^(i−j)·pⱼ, for the next sample i.
    scales: &'a mut [T],
    pub ridge: Ridge<'a, T>,
    spec: &'a Spec,
}

impl<'a, T: Real> State<'a, T> {
    pub fn of(filter: &'a mut Filter<T>) -> Self {
        Self::new(filter.state, filter.spec, &filter.dictionary)
    }

    fn new(memory: &'a mut [T], spec: &'a Spec, dictionary: &Dictionary<T>) -> Self {
        let budget = spec.budget();
        let [noise, scales, ridge] = carve(memory, [1, budget, ridge_words(budget)]);
        let ridge = Ridge::new(ridge, budget, dictionary.size(), dictionary.cpu);
        Self {
            noise: &mut noise[0],
            scales,
            ridge,
            spec,
        }
    }

    /// Multiplies each earlier sample's value by its A^(i−j)·pⱼ.
    fn scale(&self, values: &mut [T]) {
        for (value, &scale) in values.iter_mut().zip(&*self.scales) {
            *value *= scale;
        }
    }

    /// Moves on past sample `index`, and returns its p and its noise.
    pub fn advance(&mut self, index: usize) -> (T, T) {
        let (spec, noise, scales) = (self.spec, &mut *self.noise, &mut self.scales[..=index]);
        let (decay, forgetting) = (spec.get::<T>(StateDecay), spec.get::<T>(Forgetting));
        (scales[index], *noise) = match index {
            0 => (spec.get::<T>(Regularization).recip(), forgetting),
            _ => (
                decay * scales[index - 1] + *noise * spec.get(ProcessNoise),
                *noise * forgetting,
            ),
        };
        let power = scales[index];
        scales.iter_mut().for_each(|scale| *scale *= decay);
        (power, *noise)
    }
}

pub(super) fn project<T: Real>(filter: &mut Filter<T>, sums: &mut [T]) {
    let mut state = State::new(filter.state, filter.spec, &filter.dictionary);
    let kernel = &mut filter.trace.kernel[..filter.dictionary.size()];
    state.scale(kernel);
    state.ridge.project(kernel, sums);
}

pub(super) fn learn<T: Real>(
    filter: &mut Filter<T>,
    &Sample {
        x, targets, weight, ..
    }: &Sample<T>,
) {
    let dictionary = &mut filter.dictionary;
    let mut state = State::new(filter.state, filter.spec, dictionary);
    let (power, noise) = state.advance(dictionary.push(x));
    let own = power * dictionary.expansion().self_kernel(x);
    state
        .ridge
        .append(filter.trace.kernel, own, noise / weight, targets);
}

pub(super) fn settle<T: Real>(filter: &mut Filter<T>) {
    let mut state = State::new(filter.state, filter.spec, &filter.dictionary);
    let weights = &mut filter.dictionary.weights[..state.ridge.factor.size()];
    state.ridge.weights(weights);
    state.scale(weights);
}
