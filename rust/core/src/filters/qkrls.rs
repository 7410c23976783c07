//! Quantized KRLS (Chen, Zhao, Zhu and Príncipe, 2013): α = (K + λ·diag(1/nⱼ))⁻¹ȳ, where centre j
//! stands for nⱼ samples of mean target ȳⱼ.
//!
//! A new count lowers a diagonal entry. Downdating the factor could fail in single precision, so
//! the centre is removed from it and appended again.
//!
//! At the budget, every sample goes to its nearest centre.

use super::{prelude::*, qklms};
use crate::algebra::{Ridge, ridge_words};
use crate::expansion::Trace;

/// Beyond this, λ/n would vanish and `f32` could not move the mean. The mean then forgets slowly.
const LARGEST_COUNT: usize = 1 << 14;

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        Regularization.setting(0.1, NonNegative),
        Radius.setting(AUTOMATIC, NonNegative),
    ],
    state: |spec| ridge_words(spec.budget()).saturating_add(3 * spec.budget()),
    scratch: |spec| spec.budget().max(spec.inputs()),
    distances: true,
    ..Definition::KERNEL
};

pub struct State<'a, T> {
    pub counts: &'a mut [T],
    pub means: &'a mut [T],
    /// The centre behind each row of the regression.
    pub order: &'a mut [T],
    pub ridge: Ridge<'a, T>,
}

impl<'a, T: Real> State<'a, T> {
    pub fn of(filter: &'a mut Filter<T>) -> Self {
        Self::new(filter.state, &filter.dictionary, filter.dictionary.size())
    }

    fn new(memory: &'a mut [T], dictionary: &Dictionary<T>, len: usize) -> Self {
        let budget = dictionary.budget;
        let [counts, means, order, ridge] =
            carve(memory, [budget, budget, budget, ridge_words(budget)]);
        Self {
            counts,
            means,
            order,
            ridge: Ridge::new(ridge, budget, len, dictionary.cpu),
        }
    }
}

/// Counts a sample towards its centre, and leaves the regression for the caller to solve again.
pub fn count_only<T: Real>(filter: &mut Filter<T>, x: &[T], y: T) {
    let square_distances = &mut *filter.trace.square_distances;
    filter
        .dictionary
        .expansion()
        .square_distances(x, square_distances);
    count(filter, x, y);
}

fn count<T: Real>(filter: &mut Filter<T>, x: &[T], y: T) -> usize {
    let index = qklms::quantize(filter, x);
    let State { counts, means, .. } = State::of(filter);
    counts[index] = (counts[index] + T::one()).min(T::from_count(LARGEST_COUNT));
    means[index] += (y - means[index]) / counts[index];
    index
}

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, Sample { x, y, .. }: Sample<T>) {
    let before = filter.dictionary.size();
    let index = count(filter, x, y);
    let (dictionary, scratch) = (&mut filter.dictionary, &mut *filter.scratch);
    let State {
        counts,
        means,
        order,
        mut ridge,
    } = State::new(filter.state, dictionary, before);
    let (expansion, last) = (dictionary.expansion(), dictionary.size() - 1);
    let order = &mut order[..=last];

    let mut self_kernel = expansion.self_kernel(x);
    if index < before {
        let row = order
            .iter()
            .position(|&center| center == T::from_count(index))
            .unwrap_or(last);
        ridge.remove(row, scratch);
        order.copy_within(row + 1.., row);
        let center = &mut scratch[..x.len()];
        center
            .iter_mut()
            .zip(expansion.center(index))
            .for_each(|(to, from)| *to = from);
        expansion.evaluate(
            center,
            &mut Trace {
                kernel: filter.trace.kernel,
                ..Trace::default()
            },
        );
        self_kernel = filter.trace.kernel[index];
    }
    order[last] = T::from_count(index);

    let centers = order.iter().map(|center| center.to_count().min(last));
    for (to, center) in scratch.iter_mut().zip(centers.clone()) {
        *to = filter.trace.kernel[center];
    }
    let regularization = filter.spec.get::<T>(Regularization) / counts[index];
    ridge.append(scratch, self_kernel, regularization, means[index]);
    ridge.weights(scratch);
    for (&weight, center) in scratch.iter().zip(centers) {
        dictionary.weights[center] = weight;
    }
}
