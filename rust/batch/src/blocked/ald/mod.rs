//! The blocked fit of ALD-KRLS, QALD-KRLS and ANS-QKRLS.

mod normal_equations;
mod recursion;

use faer::Mat;
use kafedge_core::filters::ald::{Rules, State};
use kafedge_core::{Filter, Real};

use self::{normal_equations::NormalEquations, recursion::Recursion};
use super::basis::{Arrival, Basis, MOST_ADMISSIONS};
use super::dense::{self, convert};
use crate::error::{FilterError, Stop, poll};
use crate::samples::Samples;

const LARGEST_BLOCK: usize = 1024;
/// Admission is sequential, so blocks stay short while it is frequent.
const ADMISSIONS_PER_BLOCK: usize = MOST_ADMISSIONS / 2;

pub fn fit<T: Real>(
    filter: &mut Filter<T>,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    let rules = Rules::<T>::new(filter.spec);
    let mut state = State::of(filter);
    let mut basis = Basis::new(
        dense::load_triangle(&mut state.factor).as_ref(),
        !rules.is_least_squares(),
    );
    let weights = dense::load_column(&state.weights[..state.factor.size()]);
    let root = covariance_root(dense::load_triangle(&mut state.covariance));

    let mut regression: Box<dyn Regression<T>> = match rules.is_least_squares() {
        true => Box::new(NormalEquations::new(weights, root)),
        false => Box::new(Recursion::new(rules, weights, root)),
    };
    let (mut start, mut size, mut outcome) = (0, 2 * ADMISSIONS_PER_BLOCK, Ok(()));
    while start < samples.len() && outcome.is_ok() {
        let block = samples.slice(start..samples.len().min(start + size));
        let arrivals = basis.offer(&mut filter.dictionary, block, |_, candidate, coherence| {
            rules.admit(candidate, coherence)
        });
        regression.learn(&basis, &arrivals, &block.y[..arrivals.len()]);
        let admissions = arrivals.iter().filter(|arrival| arrival.admitted).count();
        size = (size * ADMISSIONS_PER_BLOCK / admissions.max(1))
            .next_multiple_of(32)
            .min(LARGEST_BLOCK);
        start += arrivals.len();
        outcome = poll(stop);
    }

    // Even after a stop: the dictionary has grown, and the state must match it.
    let (mut weights, root) = regression.finish();
    let mut state = State::of(filter);
    dense::store_triangle(&dense::lower_half(basis.factor()), &mut state.factor);
    dense::store_triangle(&unit_and_diagonal(root), &mut state.covariance);
    convert(weights.col_as_slice(0), state.weights);
    dense::solve_transposed(basis.factor(), weights.as_mut());
    convert(weights.col_as_slice(0), filter.dictionary.weights);
    outcome
}

/// U√D, from the core's UDUᵀ.
fn covariance_root(mut packed: Mat<f64>) -> Mat<f64> {
    for j in 0..packed.ncols() {
        let root = std::mem::replace(&mut packed[(j, j)], 1.0).sqrt();
        packed.col_as_slice_mut(j)[j..]
            .iter_mut()
            .for_each(|entry| *entry *= root);
    }
    packed
}

fn unit_and_diagonal(mut root: Mat<f64>) -> Mat<f64> {
    for j in 0..root.ncols() {
        let diagonal = root[(j, j)];
        root.col_as_slice_mut(j)[j..]
            .iter_mut()
            .for_each(|entry| *entry /= diagonal);
        root[(j, j)] = diagonal * diagonal;
    }
    root
}

trait Regression<T> {
    /// Learns the block that the basis has just been offered.
    fn learn(&mut self, basis: &Basis, arrivals: &[Arrival<T>], targets: &[T]);
    /// The weights, and the lower-triangular root of their covariance.
    fn finish(self: Box<Self>) -> (Mat<f64>, Mat<f64>);
}
