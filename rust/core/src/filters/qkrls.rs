//! Quantized KRLS (Chen, Zhao, Zhu and Príncipe, 2013): α = (K + λ·diag(1/nⱼ))⁻¹ȳ, where centre j
//! stands for nⱼ samples of mean target ȳⱼ.
//!
//! A new count lowers a diagonal entry. Downdating the factor could fail in single precision, so
//! the centre is removed from it and appended again.
//!
//! At the budget, it follows the shared rule of replacement, and drops the one of the pair that has
//! fewer samples. A sample that finds no place goes to its nearest centre.

pub use super::replacement::Place;
use super::{prelude::*, qklms, replacement};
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
    scratch: |spec| spec.budget() + spec.budget().max(spec.inputs()),
    distances: true,
    replaces: Replaces::Only,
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

/// The centre that a sample goes to. Only a cache of distances changes.
fn place<T: Real>(filter: &mut Filter<T>, nearest: Nearest<T>) -> Place {
    let (index, square) = nearest.unwrap_or((0, T::zero()));
    if !qklms::is_novel(filter.spec, nearest) {
        Place::Nearest(index)
    } else if filter.dictionary.room() > 0 {
        Place::Added(filter.dictionary.size())
    } else if let Some(([first, second], _)) = replacement::crowded(filter, square) {
        let counts = State::of(filter).counts;
        Place::Replaced(if counts[first] < counts[second] {
            first
        } else {
            second
        })
    } else {
        Place::Nearest(index)
    }
}

/// Counts a sample towards its centre, and says which that is. The regression is left as it was.
pub fn count<T: Real>(
    filter: &mut Filter<T>,
    x: &[T],
    y: T,
    weight: T,
    nearest: Nearest<T>,
) -> Place {
    let place = place(filter, nearest);
    let square = nearest.map_or(T::zero(), |(_, square)| square);
    match place {
        Place::Nearest(_) => {}
        Place::Added(_) => _ = replacement::add(filter, x, square),
        Place::Replaced(index) => {
            replacement::replace(filter, index, x, square);
            State::of(filter).counts[index] = T::zero();
        }
    }
    let (State { counts, means, .. }, index) = (State::of(filter), place.index());
    counts[index] = (counts[index] + weight).min(T::from_count(LARGEST_COUNT));
    means[index] += (y - means[index]) * weight.min(counts[index]) / counts[index];
    place
}

/// Leaves L⁻¹k in the scratch: first the sample's, and then that of its centre if it has one.
pub(super) fn project<T: Real>(filter: &mut Filter<T>, sums: &mut [T]) {
    let place = place(filter, filter.nearest());
    let expansion = filter.dictionary.expansion();
    let State {
        order, mut ridge, ..
    } = State::new(filter.state, &filter.dictionary, expansion.size());
    let (own, owners) = filter.scratch.split_at_mut(filter.spec.budget());
    let (order, kernel) = (&order[..expansion.size()], &mut *filter.trace.kernel);
    gather(kernel, order, own);
    let Place::Nearest(owner) = place else {
        return ridge.project(own, sums);
    };
    let center = &mut owners[..expansion.inputs()];
    expansion.copy_center(owner, center);
    expansion.evaluate(center, &mut Trace::of_kernel(kernel));
    gather(kernel, order, owners);
    ridge.factor.solve(0, [&mut *own, owners]);
    sums[0] = ridge.predict(0, own);
}

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let x = sample.x;
    let before = filter.dictionary.size();
    let place = count(filter, x, sample.y, sample.weight, filter.nearest());
    let index = place.index();
    let mut state = State::new(filter.state, &filter.dictionary, before);
    let (own, owners) = filter.scratch.split_at_mut(filter.spec.budget());
    let (order, name) = (
        &mut state.order[..filter.dictionary.size()],
        T::from_count(index),
    );
    let last = order.len() - 1;

    let (solved, spare, self_kernel) = match place {
        Place::Nearest(_) => (owners, own, filter.trace.kernel[index]),
        _ => (own, owners, filter.dictionary.expansion().self_kernel(x)),
    };
    if index < before {
        let row = order.iter().position(|&center| center == name);
        let row = row.unwrap_or(last);
        state.ridge.remove(row, solved, spare);
        order.copy_within(row + 1.., row);
    }
    order[last] = name;
    let regularization = filter.spec.get::<T>(Regularization) / state.counts[index];
    (state.ridge).append(solved, self_kernel, regularization, &[state.means[index]]);
}

pub(super) fn settle<T: Real>(filter: &mut Filter<T>) {
    let len = filter.dictionary.size();
    let mut state = State::new(filter.state, &filter.dictionary, len);
    state.ridge.weights(filter.scratch);
    for (&weight, center) in filter.scratch.iter().zip(centers(&state.order[..len])) {
        filter.dictionary.weights[center] = weight;
    }
}

fn gather<T: Real>(by_center: &[T], order: &[T], by_row: &mut [T]) {
    for (to, center) in by_row.iter_mut().zip(centers(order)) {
        *to = by_center[center];
    }
}

/// In range, even if the state is damaged.
fn centers<T: Real>(order: &[T]) -> impl Iterator<Item = usize> {
    (order.iter()).map(|center| center.to_count().min(order.len() - 1))
}
