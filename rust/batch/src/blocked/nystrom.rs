//! The blocked fit of Nyström KRLS on given centres.

use faer::Mat;
use kafedge_core::algebra::Ridge;
use kafedge_core::filters::nystrom_krls::State;
use kafedge_core::{Filter, Kind, Param, Real};

use super::dense::{self, Sums, cholesky, convert};
use super::kernels::{self, Columns};
use crate::adaptive::AdaptiveFilter;
use crate::error::{FilterError, Stop, poll};
use crate::samples::Samples;

const BLOCK: usize = 1024;

/// Gives a new filter its centres, and the prior λK.
pub fn start<'a, T: Real>(filter: &mut Filter<T>, centers: impl Iterator<Item = &'a [T]>) {
    for center in centers {
        filter.dictionary.push(center);
    }
    if filter.dictionary.size() == 0 {
        return;
    }
    let prior = prior(filter, filter.spec.get(Param::Regularization));
    let mut state = State::of(filter);
    state.close();
    dense::store_triangle(&cholesky(prior.as_ref()), &mut state.system.factor);
}

fn prior<T: Real>(filter: &Filter<T>, regularization: f64) -> Mat<f64> {
    let mut prior: Mat<f64> = kernels::of_centers(filter.dictionary.expansion());
    for j in 0..prior.ncols() {
        // Centres may coincide once they are rounded.
        prior[(j, j)] += Ridge::penalty(T::zero(), T::of(prior[(j, j)])).wide();
    }
    prior *= faer::Scale(regularization);
    prior
}

/// Adds to λ, as if the filter had had that much more from the start.
pub fn regularize<T: Real>(filter: &mut Filter<T>, more: f64) {
    let mut sums = normal_equations(filter);
    sums.gram += prior(filter, more);
    solve(filter, sums);
}

fn normal_equations<T: Real>(filter: &mut Filter<T>) -> Sums {
    let mut system = State::of(filter).system;
    let factor = dense::load_triangle(&mut system.factor);
    let whitened = dense::load_column(&system.whitened[..factor.nrows()]);
    Sums {
        gram: dense::outer_square(factor.as_ref()),
        moments: dense::times(factor.as_ref(), whitened.as_ref()),
    }
}

/// A stop leaves the weights as they were.
pub fn fit<T: Real>(
    filter: &mut Filter<T>,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    let mut sums = normal_equations(filter);
    let (size, expansion) = (sums.gram.nrows(), filter.dictionary.expansion());
    let mut columns = Columns::default();
    for block in samples.blocks(BLOCK) {
        poll(stop)?;
        let scale = |row: usize| {
            block
                .weights
                .get(row)
                .map_or(1.0, |weight| weight.wide().sqrt())
        };
        let rows: Vec<_> = block.rows().collect();
        kernels::fill(&mut columns, expansion, size, &rows, scale);
        let targets = Mat::from_fn(block.len(), 1, |row, _| scale(row) * block.y[row].wide());
        sums.add(columns.top(size), &targets);
    }
    solve(filter, sums);
    Ok(())
}

fn solve<T: Real>(filter: &mut Filter<T>, sums: Sums) {
    let (factor, mut solution) = (cholesky(sums.gram.as_ref()), sums.moments);
    let mut system = State::of(filter).system;
    dense::store_triangle(&factor, &mut system.factor);
    dense::solve(factor.as_ref(), solution.as_mut());
    convert(solution.col_as_slice(0), system.whitened);
    dense::solve_transposed(factor.as_ref(), solution.as_mut());
    convert(solution.col_as_slice(0), filter.dictionary.weights);
}

/// A Nyström filter that admits no more centres, in `f32` and without the memory for admission.
pub fn without_admission<T: Real>(
    filter: &mut Filter<T>,
) -> Result<Option<AdaptiveFilter<f32>>, FilterError> {
    let len = filter.dictionary.size();
    if filter.spec.kind() != Kind::NystromKrls || len == 0 || State::of(filter).admission.is_some()
    {
        return Ok(None);
    }
    let mut compact = AdaptiveFilter::new(
        filter
            .spec
            .with(Param::FixedCenters, 1.0)?
            .with(Param::Budget, len as f64)?,
    )?;
    let mut copy = compact.view();
    for index in 0..len {
        let center = filter.dictionary.expansion().center(index);
        copy.dictionary
            .push(&center.map(|value| value.wide() as f32).collect::<Vec<_>>());
    }
    convert(filter.dictionary.weights, copy.dictionary.weights);
    copy.note_target(filter.predictor().largest_target.wide() as f32);
    let (mut from, mut to) = (State::of(filter).system, State::of(&mut copy).system);
    dense::store_triangle(&dense::load_triangle(&mut from.factor), &mut to.factor);
    convert(from.whitened, to.whitened);
    Ok(Some(compact))
}
