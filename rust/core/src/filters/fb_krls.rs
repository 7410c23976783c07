//! Fixed-budget KRLS (Van Vaerenbergh, Santamaría, Liu and Príncipe, 2010): kernel ridge regression
//! on stored samples, whose labels follow new ones by yⱼ ← yⱼ − ηκ(xⱼ, x)(yⱼ − y).
//!
//! At the budget, it drops the least significant sample. That is often the new one, which then
//! costs no update of the factor.

use super::prelude::*;
use crate::algebra::{Ridge, Significance, pivot, ridge_words};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        Regularization.setting(0.1, NonNegative),
        StepSize.setting(0.0, UnitInterval),
    ],
    state: |spec| layout(spec).into_iter().fold(0, usize::saturating_add),
    scratch: |spec| spec.budget() + 1,
    ..Definition::KERNEL
};

/// The labels, their significance and the regression, each with room for a newcomer.
fn layout(spec: &Spec) -> [usize; 3] {
    let capacity = spec.budget() + 1;
    [capacity, capacity + 1, ridge_words(capacity)]
}

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, Sample { x, y, .. }: Sample<T>) {
    let (cpu, spec, dictionary) = (filter.cpu, filter.spec, &mut filter.dictionary);
    let len = dictionary.size();
    let [labels, significance, ridge] = carve(filter.state, layout(spec));
    let mut significance = Significance::new(significance);
    let mut ridge = Ridge::new(ridge, spec.budget() + 1, len, cpu);
    let self_kernel = dictionary.expansion().self_kernel(x);
    let (solved, projection) = (&mut filter.trace.kernel[..len], &mut filter.scratch[..len]);

    let step: T = spec.get(StepSize);
    for (label, &kernel) in labels.iter_mut().zip(&*solved) {
        *label -= step * kernel * (*label - y);
    }
    // The new labels ride along with k, so the factor is read only twice.
    let (whitened, weights) = (&mut ridge.whitened[..len], &mut dictionary.weights[..len]);
    whitened.copy_from_slice(&labels[..len]);
    ridge.factor.solve(0, [&mut *solved, &mut *whitened]);
    projection.copy_from_slice(solved);
    weights.copy_from_slice(whitened);
    ridge
        .factor
        .solve_transposed([&mut *projection, &mut *weights]);

    let pivot = pivot(cpu, solved, self_kernel, spec.get(Regularization));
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
    ridge.append_solved(solved, pivot, y);
    if let Some(leaving) = leaving {
        significance.remove(&mut ridge.factor, leaving, filter.scratch);
        ridge.remove(leaving, filter.scratch);
        labels.copy_within(leaving + 1.., leaving);
        dictionary.rotate_in(leaving, x);
        ridge.weights(dictionary.weights);
    } else {
        cpu.add_scaled(weights, -weight, projection);
        let index = dictionary.push(x);
        dictionary.weights[index] = weight;
    }
}
