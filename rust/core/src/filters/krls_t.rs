//! The KRLS tracker (Van Vaerenbergh, Lázaro-Gredilla and Santamaría, 2012): a Gaussian process on
//! a budget, which forgets back to its prior and knows its own variance.
//!
//! Departure: the posterior is held in the basis where the prior is white. With LLᵀ = K + jitter,
//! the paper's μ is L·`mean` and its Σ is L·`covariance`·Lᵀ. In `f32` the jitter is 3·10⁻⁵.
//!
//! Each sample's change to `covariance` waits for the next sample, which must read it all anyway.
//!
//! At the budget, it drops the least significant centre.

use core::ops::Range;

use super::prelude::*;
use crate::algebra::{Change, Significance, Triangle, pivot, triangle_words};
use crate::expansion::Trace;
use crate::simd::Rotation;

const JITTER: f64 = 1e-6;

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        Forgetting.setting(0.999, Fraction),
        Regularization.setting(0.1, Positive),
    ],
    state: |spec| layout(spec).into_iter().fold(0, usize::saturating_add),
    scratch: |spec| 5 * (spec.budget() + 1),
    ..Definition::KERNEL
};

fn layout(spec: &Spec) -> [usize; 7] {
    let (capacity, triangle) = (spec.budget() + 1, triangle_words(spec.budget() + 1));
    [2, capacity, capacity + 1, triangle, triangle, 1, capacity]
}

struct State<'a, T> {
    /// The weighted mean of e² over its predicted variance, and the total weight.
    power: &'a mut [T],
    mean: &'a mut [T],
    significance: Significance<'a, T>,
    factor: Triangle<'a, T>,
    covariance: Triangle<'a, T>,
    /// The last sample's change to `covariance`. With a scale of 0 there is none.
    scale: &'a mut T,
    direction: &'a mut [T],
    /// After a removal, the rotation of each column and then the index that left. Otherwise free.
    rotations: &'a mut [[T; 2]],
    row: &'a mut [T],
}

impl<'a, T: Real> State<'a, T> {
    fn new(
        memory: &'a mut [T],
        scratch: &'a mut [T],
        spec: &Spec,
        dictionary: &Dictionary<T>,
    ) -> Self {
        let capacity = spec.budget() + 1;
        let [
            power,
            mean,
            significance,
            factor,
            covariance,
            scale,
            direction,
        ] = carve(memory, layout(spec));
        let [rotations, row, removal] = carve(scratch, [2 * capacity, capacity, 2 * capacity]);
        let triangle = |memory| Triangle::new(memory, capacity, dictionary.size(), dictionary.cpu);
        Self {
            power,
            mean,
            significance: Significance::new(significance, removal),
            factor: triangle(factor),
            covariance: triangle(covariance),
            scale: &mut scale[0],
            direction,
            rotations: rotations.as_chunks_mut().0,
            row,
        }
    }

    /// The sample brings one new coordinate, of unit variance until its change is made.
    fn extend_covariance(&mut self) {
        self.row.fill(T::zero());
        self.covariance.push(self.row, T::one());
    }

    /// Marginalises a centre out. The rotations that restore L turn the basis with it.
    ///
    /// `covariance` turns later, in the same pass as its next use.
    fn remove(&mut self, index: usize) {
        let keep = |j: usize, rotation: Rotation<T>| self.rotations[j] = rotation.to_words();
        let vectors = [&mut *self.mean, self.direction];
        (self.significance).remove(index, &mut self.factor, vectors, keep);
        self.rotations[self.factor.size()][0] = T::from_count(index);
    }

    /// Brings `covariance` into the present basis, and hands its columns on a block at a time.
    fn turn_covariance(&mut self, mut then: impl FnMut(&mut Triangle<T>, Range<usize>, &[T])) {
        let len = self.covariance.size();
        if !self.significance.is_unfinished() {
            return then(&mut self.covariance, 0..len, self.direction);
        }
        let index = self.rotations[len][0].to_count().min(len);
        self.extend_covariance();
        let then = &mut |matrix: &mut Triangle<T>, columns| then(matrix, columns, self.direction);
        (self.covariance).rotate_out(index, self.rotations, self.row, then);
    }
}

fn change<'a, T: Real>(spec: &Spec, scale: T, u: &'a [T]) -> Change<'a, T> {
    let keep = match scale.is_zero() {
        true => T::one(),
        false => spec.get(Forgetting),
    };
    Change { keep, scale, u }
}

/// The prior variance at `x` that the centres do not explain, given v = L⁻¹k.
fn residual<T: Real>(dictionary: &Dictionary<T>, x: &[T], solved: &[T]) -> T {
    let self_kernel = dictionary.expansion().self_kernel(x);
    let jitter = T::of(JITTER).max(T::RESOLUTION * self_kernel);
    pivot(dictionary.cpu, solved, self_kernel, jitter)
}

/// The variance of the target at `x`. This changes only the filter's scratch.
pub fn variance<T: Real>(filter: &mut Filter<T>, x: &[T]) -> T {
    let (spec, dictionary) = (filter.spec, &filter.dictionary);
    let mut state = State::new(filter.state, filter.scratch, spec, dictionary);
    dictionary
        .expansion()
        .evaluate(x, &mut Trace::of_kernel(filter.trace.kernel));
    let solved = &mut filter.trace.kernel[..dictionary.size()];
    state.factor.solve(0, [&mut *solved]);
    let change = change(spec, *state.scale, state.direction);
    let explained = state.covariance.quadratic_form(change, solved, state.row);
    let noise = spec.get::<T>(Regularization);
    state.power[0] * (noise + residual(dictionary, x, solved) + explained.abs())
}

pub(super) fn project<T: Real>(filter: &mut Filter<T>, sums: &mut [T]) {
    let mut state = State::new(
        filter.state,
        filter.scratch,
        filter.spec,
        &filter.dictionary,
    );
    let solved = &mut filter.trace.kernel[..state.factor.size()];
    state.significance.solve(&mut state.factor, solved);
    sums[0] = filter.cpu.dot(solved, state.mean);
}

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let (x, y) = (sample.x, sample.y);
    let (cpu, spec, dictionary) = (filter.cpu, filter.spec, &mut filter.dictionary);
    let (len, forgetting) = (dictionary.size(), spec.get::<T>(Forgetting));
    let mut state = State::new(filter.state, filter.scratch, spec, dictionary);
    let solved = &filter.trace.kernel[..len];
    let pivot = residual(dictionary, x, solved);
    // The weights are solved anew below, so until then they can hold the product.
    let (weights, scale) = (&mut dictionary.weights[..len], *state.scale);
    weights.fill(T::zero());
    state.turn_covariance(|covariance, columns, direction| {
        covariance.change_and_multiply(columns, change(spec, scale, direction), solved, weights);
    });

    // Forgetting draws the mean towards 0, and the covariance towards I.
    let (shrink, spread) = (forgetting.sqrt(), &mut *state.direction);
    state.mean[..len]
        .iter_mut()
        .for_each(|mean| *mean *= shrink);
    for ((spread, &product), &solved) in spread.iter_mut().zip(&*weights).zip(solved) {
        *spread = forgetting * product + (T::one() - forgetting) * solved;
    }

    let (error, root) = (y - shrink * sample.predictions[0], pivot.sqrt());
    let variance =
        spec.get::<T>(Regularization) / sample.weight + pivot + cpu.dot(solved, spread).abs();
    (state.mean[len], spread[len]) = (T::zero(), root);
    cpu.add_scaled(&mut state.mean[..=len], error / variance, spread);
    *state.scale = -variance.recip();

    let share = if len == 0 { T::one() } else { forgetting };
    state.power[1] += share;
    state.power[0] += share / state.power[1] * (error * error / variance - state.power[0]);

    let projection = &mut state.row[..len];
    projection.copy_from_slice(solved);
    (state.significance).solve_back(&mut state.factor, projection, state.mean, weights);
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
        state.remove(leaving);
        dictionary.rotate_in(leaving, x);
    } else {
        cpu.add_scaled(weights, -weight, projection);
        state.extend_covariance();
        let index = dictionary.push(x);
        dictionary.weights[index] = weight;
    }
}

pub(super) fn settle<T: Real>(filter: &mut Filter<T>) {
    let mut state = State::new(
        filter.state,
        filter.scratch,
        filter.spec,
        &filter.dictionary,
    );
    let weights = &mut filter.dictionary.weights[..state.factor.size()];
    state.turn_covariance(|_, _, _| {});
    (state.significance).finish(&mut state.factor, state.mean, weights);
}
