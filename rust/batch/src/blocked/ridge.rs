//! The blocked fit of KRLS, SW-KRLS and QKRLS: find the final centres, and solve once.

use faer::Mat;
use kafedge_core::algebra::Ridge;
use kafedge_core::filters::{krls, qkrls};
use kafedge_core::{Filter, Param, Real};

use super::dense::{self, cholesky, cholesky_until, convert};
use super::kernels;
use crate::adaptive::{AdaptiveFilter, WORK_BETWEEN_POLLS};
use crate::error::{FilterError, Stop, poll};
use crate::samples::Samples;

/// Only the last `budget` samples matter. A stop leaves the filter as it was.
pub fn fit_window<T: Real>(
    filter: &mut Filter<T>,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    let (budget, held) = (filter.spec.budget(), filter.dictionary.size());
    let newest = samples.slice(samples.len().saturating_sub(budget)..samples.len());
    let kept = (held + newest.len()).saturating_sub(budget)..held;

    let mut scratch = AdaptiveFilter::new(*filter.spec)?;
    let mut window = scratch.view();
    for index in kept.clone() {
        window.dictionary.push(
            &filter
                .dictionary
                .expansion()
                .center(index)
                .collect::<Vec<_>>(),
        );
    }
    for center in newest.rows() {
        window.dictionary.push(center);
    }
    let factor = cholesky_until(regularized_kernel(&window, |_| T::one()).as_ref(), stop)?;

    filter.dictionary.copy_centers(&window.dictionary);
    let krls::State { targets, mut ridge } = krls::State::of(filter);
    targets.copy_within(kept.clone(), 0);
    targets[kept.len()..factor.nrows()].copy_from_slice(newest.y);
    let targets = dense::load_column(&targets[..factor.nrows()]);
    let solution = store_solution(factor, targets, &mut ridge);
    convert(solution.col_as_slice(0), filter.dictionary.weights);
    Ok(())
}

pub fn fit_quantized<T: Real>(
    filter: &mut Filter<T>,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    let rows = WORK_BETWEEN_POLLS.div_ceil(filter.spec.budget() * samples.width);
    let outcome = samples.blocks(rows).try_for_each(|block| {
        block
            .rows()
            .zip(block.y)
            .for_each(|(x, &y)| qkrls::count_only(filter, x, y));
        poll(stop)
    });

    // Even after a stop: the counts have changed, and the state must match them.
    let counts = qkrls::State::of(filter).counts.to_vec();
    let matrix = regularized_kernel(filter, |center| counts[center]);
    let qkrls::State {
        means,
        order,
        mut ridge,
        ..
    } = qkrls::State::of(filter);
    (0..matrix.nrows()).for_each(|row| order[row] = T::from_count(row));
    let means = dense::load_column(&means[..matrix.nrows()]);
    let solution = store_solution(cholesky(matrix.as_ref()), means, &mut ridge);
    convert(solution.col_as_slice(0), filter.dictionary.weights);
    outcome
}

/// K + λ·diag(1/count).
fn regularized_kernel<T: Real>(filter: &Filter<T>, count: impl Fn(usize) -> T) -> Mat<f64> {
    let mut matrix = kernels::of_centers(filter.dictionary.expansion());
    for j in 0..matrix.ncols() {
        let regularization = filter.spec.get::<T>(Param::Regularization) / count(j);
        matrix[(j, j)] += Ridge::penalty(regularization, T::of(matrix[(j, j)])).wide();
    }
    matrix
}

/// Solves a factored system, and leaves it in `ridge`.
pub fn store_solution<T: Real>(
    factor: Mat<f64>,
    mut right_side: Mat<f64>,
    ridge: &mut Ridge<T>,
) -> Mat<f64> {
    dense::store_triangle(&factor, &mut ridge.factor);
    dense::solve(factor.as_ref(), right_side.as_mut());
    convert(right_side.col_as_slice(0), ridge.whitened);
    dense::solve_transposed(factor.as_ref(), right_side.as_mut());
    right_side
}
