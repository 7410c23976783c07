//! Fixed-budget KRLS (Van Vaerenbergh, Santamaría, Liu and Príncipe, 2010): kernel ridge regression
//! on stored samples, whose labels follow new ones by yⱼ ← yⱼ − ηκ(xⱼ, x)(yⱼ − y).
//!
//! At the budget, it drops the least significant sample. That is often the new one, which then
//! costs no update of the factor.

use super::{floors, prelude::*};
use crate::algebra::{Ridge, Significance, pivot, ridge_words};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        Regularization.setting(0.1, NonNegative),
        StepSize.setting(0.0, UnitInterval),
    ],
    state: |spec| layout(spec).into_iter().fold(0, usize::saturating_add),
    scratch: |spec| 3 * (spec.budget() + 1),
    ..Definition::KERNEL
};

/// The labels, their significance and the regression, each with room for a newcomer.
fn layout(spec: &Spec) -> [usize; 3] {
    let capacity = spec.budget() + 1;
    [capacity, capacity + 1, ridge_words(capacity)]
}

pub struct State<'a, T> {
    pub labels: &'a mut [T],
    pub significance: Significance<'a, T>,
    pub ridge: Ridge<'a, T>,
    projection: &'a mut [T],
}

impl<'a, T: Real> State<'a, T> {
    pub fn of(filter: &'a mut Filter<T>) -> Self {
        Self::new(
            filter.state,
            filter.scratch,
            filter.spec,
            &filter.dictionary,
        )
    }

    fn new(
        memory: &'a mut [T],
        scratch: &'a mut [T],
        spec: &Spec,
        dictionary: &Dictionary<T>,
    ) -> Self {
        let [labels, significance, ridge] = carve(memory, layout(spec));
        let (capacity, len) = (spec.budget() + 1, dictionary.size());
        let (projection, scratch) = scratch.split_at_mut(capacity);
        Self {
            labels,
            significance: Significance::new(significance, scratch),
            ridge: Ridge::new(ridge, capacity, len, dictionary.cpu),
            projection: &mut projection[..len],
        }
    }
}

/// A stored label, after a sample with this target and this kernel value at it.
pub fn follow<T: Real>(label: T, step: T, kernel: T, y: T) -> T {
    label - step * kernel * (label - y)
}

/// Labels that follow need k itself. Such a filter predicts from its weights, and keeps them settled.
pub(super) fn project<T: Real>(filter: &mut Filter<T>, sums: &mut [T]) {
    if !filter.spec.has(StepSize) {
        let mut state = State::new(
            filter.state,
            filter.scratch,
            filter.spec,
            &filter.dictionary,
        );
        (state.significance).solve(&mut state.ridge.factor, filter.trace.kernel);
        sums[0] = state.ridge.predict(0, filter.trace.kernel);
    }
}

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let (x, y) = (sample.x, sample.y);
    let (cpu, spec, dictionary) = (filter.cpu, filter.spec, &mut filter.dictionary);
    let len = dictionary.size();
    let State {
        labels,
        mut significance,
        mut ridge,
        projection,
    } = State::new(filter.state, filter.scratch, spec, dictionary);
    let self_kernel = dictionary.expansion().self_kernel(x);
    let solved = &mut filter.trace.kernel[..len];

    let (whitened, weights) = (&mut ridge.whitened[..len], &mut dictionary.weights[..len]);
    let follows = spec.has(StepSize);
    if follows {
        let step = spec.get::<T>(StepSize) * sample.weight.min(T::one());
        for (label, &kernel) in labels.iter_mut().zip(&*solved) {
            *label = follow(*label, step, kernel, y);
        }
        // The new labels ride along with k, so the factor is still read only twice.
        whitened.copy_from_slice(&labels[..len]);
        ridge.factor.solve(0, [&mut *solved, &mut *whitened]);
    }
    projection.copy_from_slice(solved);
    if follows || significance.is_unfinished() {
        significance.solve_back(&mut ridge.factor, projection, whitened, weights);
    } else {
        ridge.factor.solve_transposed([&mut *projection]);
    }

    let regularization = floors::weighted(spec, self_kernel, sample.weight);
    let pivot = pivot(cpu, solved, self_kernel, regularization);
    let weight = (y - cpu.dot(solved, whitened)) / pivot;
    let mut leaving = None;
    if len == spec.budget() {
        leaving = significance.least(weights, projection, pivot, weight);
        if leaving.is_none() {
            return;
        }
    }
    labels[len] = y;
    significance.append(projection, pivot);
    ridge.append(solved, self_kernel, regularization, &[y]);
    if let Some(leaving) = leaving {
        significance.remove(leaving, &mut ridge.factor, [ridge.whitened], |_, _| {});
        labels.copy_within(leaving + 1.., leaving);
        dictionary.rotate_in(leaving, x);
        if follows {
            settle(filter);
        }
    } else {
        cpu.add_scaled(weights, -weight, projection);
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
    let weights = &mut filter.dictionary.weights[..state.ridge.factor.size()];
    (state.significance).finish(&mut state.ridge.factor, state.ridge.whitened, weights);
}
