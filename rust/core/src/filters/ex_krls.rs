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

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, Sample { x, y, .. }: Sample<T>) {
    let (spec, dictionary) = (filter.spec, &mut filter.dictionary);
    let (budget, len) = (spec.budget(), dictionary.size());
    // `scales` holds A^(i−j)·pⱼ for the next sample i, and `noise` the last one's βⁱ.
    let [noise, scales, ridge] = carve(filter.state, [1, budget, ridge_words(budget)]);
    let (noise, mut ridge) = (&mut noise[0], Ridge::new(ridge, budget, len, filter.cpu));
    let (decay, forgetting) = (spec.get::<T>(StateDecay), spec.get::<T>(Forgetting));

    (scales[len], *noise) = match len {
        0 => (spec.get::<T>(Regularization).recip(), forgetting),
        _ => (
            decay * scales[len - 1] + *noise * spec.get(ProcessNoise),
            *noise * forgetting,
        ),
    };
    let covariances = &mut filter.trace.kernel[..len];
    covariances
        .iter_mut()
        .zip(&*scales)
        .for_each(|(kernel, &scale)| *kernel *= scale);
    ridge.append(
        covariances,
        scales[len] * dictionary.expansion().self_kernel(x),
        *noise,
        y,
    );
    dictionary.push(x);

    ridge.weights(dictionary.weights);
    for (weight, scale) in dictionary.weights.iter_mut().zip(&mut scales[..=len]) {
        *scale *= decay;
        *weight *= *scale;
    }
}
