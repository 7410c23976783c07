//! The KRLS tracker (Van Vaerenbergh, Lázaro-Gredilla and Santamaría, 2012): a Gaussian process on
//! a budget, which forgets back to its prior and knows its own variance.
//!
//! Departure: the posterior is held in the basis where the prior is white. With LLᵀ = K + jitter,
//! the paper's μ is L·`mean` and its Σ is L·`covariance`·Lᵀ. In `f32` the jitter is 3·10⁻⁵.
//!
//! At the budget, it drops the least significant centre.

use super::prelude::*;
use crate::algebra::{Significance, Triangle, pivot, triangle_words};
use crate::expansion::Trace;
use crate::simd::Rotation;

const JITTER: f64 = 1e-6;

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        Forgetting.setting(0.999, Fraction),
        Regularization.setting(0.1, Positive),
    ],
    state: |spec| layout(spec).into_iter().fold(0, usize::saturating_add),
    scratch: |spec| 3 * (spec.budget() + 1),
    ..Definition::KERNEL
};

fn layout(spec: &Spec) -> [usize; 5] {
    let capacity = spec.budget() + 1;
    [
        2,
        capacity,
        capacity + 1,
        triangle_words(capacity),
        triangle_words(capacity),
    ]
}

struct State<'a, T> {
    /// The weighted mean of e² over its predicted variance, and the total weight.
    power: &'a mut [T],
    mean: &'a mut [T],
    significance: Significance<'a, T>,
    factor: Triangle<'a, T>,
    covariance: Triangle<'a, T>,
}

impl<'a, T: Real> State<'a, T> {
    fn new(memory: &'a mut [T], spec: &Spec, dictionary: &Dictionary<T>) -> Self {
        let [power, mean, significance, factor, covariance] = carve(memory, layout(spec));
        let triangle =
            |memory| Triangle::new(memory, spec.budget() + 1, dictionary.size(), dictionary.cpu);
        let significance = Significance::new(significance);
        Self {
            power,
            mean,
            significance,
            factor: triangle(factor),
            covariance: triangle(covariance),
        }
    }

    /// Turns k into v = L⁻¹k, leaves `covariance`·v in `spread`, and returns the pivot.
    fn project(
        &mut self,
        dictionary: &Dictionary<T>,
        x: &[T],
        kernel: &mut [T],
        spread: &mut [T],
    ) -> T {
        self.factor.solve(0, [&mut *kernel]);
        self.covariance.symmetric_times(kernel, spread);
        let self_kernel = dictionary.expansion().self_kernel(x);
        let jitter = T::of(JITTER).max(T::RESOLUTION * self_kernel);
        pivot(dictionary.cpu, kernel, self_kernel, jitter)
    }

    /// Marginalises a centre out, and solves for the weights of the others.
    fn remove(&mut self, index: usize, weights: &mut [T], row: &mut [T], rotations: &mut [[T; 2]]) {
        let keep = |j: usize, rotation: Rotation<T>| rotations[j] = rotation.to_words();
        let vectors = [&mut *self.mean, weights, &mut *row];
        (self.significance).remove(index, &mut self.factor, vectors, keep);
        // The rotations that restored L turn the basis with it.
        self.covariance.rotate_out(index, rotations, row);
    }
}

/// The variance of the target at `x`. This changes only the filter's scratch.
pub fn variance<T: Real>(filter: &mut Filter<T>, x: &[T]) -> T {
    let (spec, dictionary) = (filter.spec, &filter.dictionary);
    let mut state = State::new(filter.state, spec, dictionary);
    dictionary
        .expansion()
        .evaluate(x, &mut Trace::of_kernel(filter.trace.kernel));
    let solved = &mut filter.trace.kernel[..dictionary.size()];
    let pivot = state.project(dictionary, x, solved, filter.scratch);
    let explained = filter.cpu.dot(solved, filter.scratch).abs();
    state.power[0] * (spec.get::<T>(Regularization) + pivot + explained)
}

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let (x, y) = (sample.x, sample.y);
    let (cpu, spec, dictionary) = (filter.cpu, filter.spec, &mut filter.dictionary);
    let (len, forgetting) = (dictionary.size(), spec.get::<T>(Forgetting));
    let mut state = State::new(filter.state, spec, dictionary);
    // Once `spread` has served, it holds the rotations, which take twice the room.
    let (scratch, spread) = filter.scratch.split_at_mut(spec.budget() + 1);
    let solved = &mut filter.trace.kernel[..len];

    // Forgetting draws the mean towards 0, and the covariance towards I.
    let pivot = state.project(dictionary, x, solved, spread);
    let shrink = forgetting.sqrt();
    for ((mean, spread), &solved) in state.mean.iter_mut().zip(&mut *spread).zip(&*solved) {
        *mean *= shrink;
        *spread = forgetting * *spread + (T::one() - forgetting) * solved;
    }

    // The sample brings one new coordinate, of unit variance.
    let (error, root) = (y - cpu.dot(solved, state.mean), pivot.sqrt());
    let variance =
        spec.get::<T>(Regularization) / sample.weight + pivot + cpu.dot(solved, spread).abs();
    (state.mean[len], spread[len]) = (T::zero(), root);
    cpu.add_scaled(&mut state.mean[..=len], error / variance, spread);
    scratch.fill(T::zero());
    state.covariance.push(scratch, T::one());
    state
        .covariance
        .relax_and_add(forgetting, -variance.recip(), spread);

    let share = if len == 0 { T::one() } else { forgetting };
    state.power[1] += share;
    state.power[0] += share / state.power[1] * (error * error / variance - state.power[0]);

    let (weights, projection) = (&mut dictionary.weights[..len], &mut scratch[..len]);
    weights.copy_from_slice(&state.mean[..len]);
    projection.copy_from_slice(solved);
    state
        .factor
        .solve_transposed([&mut *weights, &mut *projection]);
    let (mut leaving, weight) = (None, state.mean[len] / root);
    if len == spec.budget() {
        leaving = state.significance.least(weights, projection, pivot, weight);
        if leaving.is_none() {
            return;
        }
    }
    state.significance.append(projection, pivot);
    state.factor.push(solved, root);
    if let Some(leaving) = leaving {
        state.remove(leaving, weights, scratch, spread.as_chunks_mut().0);
        dictionary.rotate_in(leaving, x);
    } else {
        cpu.add_scaled(weights, -weight, projection);
        let index = dictionary.push(x);
        dictionary.weights[index] = weight;
    }
}
