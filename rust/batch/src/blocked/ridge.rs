//! The blocked fit of KRLS, SW-KRLS, EX-KRLS and QKRLS: find the final centres, and solve once.

use faer::Mat;
use kafedge_core::algebra::Ridge;
use kafedge_core::filters::{ex_krls, krls, qkrls};
use kafedge_core::{Filter, Param, Real};

use super::dense::{self, cholesky, cholesky_until, convert};
use super::kernels::{self, Probe};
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

/// For a new filter only. A stop leaves it new.
pub fn fit_tracking<T: Real>(
    filter: &mut Filter<T>,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    let mut scratch = AdaptiveFilter::new(*filter.spec)?;
    let mut so_far = scratch.view();
    // A new filter's schedule starts afresh at its first sample, so a stop need not undo it.
    let mut state = ex_krls::State::of(filter);
    let mut transposed = Mat::zeros(samples.len(), samples.len());
    for x in samples.rows() {
        let index = so_far.dictionary.push(x);
        let mut probe = Probe::new(so_far.dictionary.expansion(), 0, false);
        let covariances = &mut probe.trace(x).kernel[..=index];
        let noise = state.advance(index, covariances);
        convert(covariances, transposed.col_as_slice_mut(index));
        transposed[(index, index)] += Ridge::penalty(noise, covariances[index]).wide();
    }
    let factor = cholesky_until(transposed.transpose(), stop)?;

    filter.dictionary.copy_centers(&so_far.dictionary);
    store_solution(
        factor,
        dense::load_column(samples.y),
        &mut ex_krls::State::of(filter).ridge,
    );
    ex_krls::set_weights(filter);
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
