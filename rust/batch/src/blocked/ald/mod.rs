//! The blocked fit of ALD-KRLS, QALD-KRLS and ANS-QKRLS.
//!
//! Admission does not depend on the weights, so the centres are all chosen first.

mod history;
mod kernel_basis;
mod normal_equations;
mod recursion;

use faer::Mat;
use kafedge_core::filters::ald::{Rules, State};
use kafedge_core::{Dictionary, Filter, Real};

use self::history::History;
use super::basis::{Basis, MOST_ADMISSIONS};
use super::dense::{self, Number, convert};
use super::kernels::Wanted;
use crate::adaptive::AdaptiveFilter;
use crate::error::{FilterError, Stop, poll};
use crate::samples::Samples;

const LARGEST_BLOCK: usize = 1024;
/// Admission is sequential, so blocks stay short while it is frequent.
const ADMISSIONS_PER_BLOCK: usize = MOST_ADMISSIONS * 3 / 4;

/// The weights w, and the lower-triangular root of their covariance.
struct Estimate {
    weights: Mat<f64>,
    root: Mat<f64>,
}

/// A stop leaves the filter as it was.
pub fn fit<T: Number>(
    filter: &mut Filter<T>,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    let rules = Rules::<T>::new(filter.spec);
    let mut scratch = AdaptiveFilter::new(filter.spec.dictionary_only(0))?;
    let mut dictionary = scratch.view().dictionary;
    dictionary.copy_centers(&filter.dictionary);

    let mut state = State::of(filter);
    let earlier = Estimate {
        weights: dense::load_column(&state.weights[..state.factor.size()]),
        root: covariance_root(dense::load_triangle(&mut state.covariance)),
    };
    let factor = dense::load_triangle(&mut state.factor);
    let (admitted, factor) = admit(&rules, factor, &mut dictionary, samples, stop)?;
    let history = History::new(dictionary.expansion(), factor, samples, admitted);
    let Estimate { weights, root } = match rules.is_least_squares() {
        true => normal_equations::solve(&history, earlier, stop)?,
        false => recursion::run(&rules, &history, earlier, stop)?,
    };

    filter.dictionary.copy_centers(&dictionary);
    let mut state = State::of(filter);
    dense::store_triangle(&history.factor, &mut state.factor);
    dense::store_triangle(&unit_and_diagonal(root), &mut state.covariance);
    convert(weights.col_as_slice(0), state.weights);
    filter.settle();
    Ok(())
}

/// The rows that become centres, and the factor with them.
fn admit<T: Real>(
    rules: &Rules<T>,
    factor: Mat<f64>,
    dictionary: &mut Dictionary<T>,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(Vec<usize>, Mat<f64>), FilterError> {
    let wanted = match rules.is_least_squares() {
        true => Wanted::Kernel,
        false => Wanted::Both,
    };
    let mut basis = Basis::screening(factor.as_ref(), wanted);
    let (mut admitted, mut start, mut size) = (Vec::new(), 0, ADMISSIONS_PER_BLOCK);
    while start < samples.len() && dictionary.room() > 0 {
        poll(stop)?;
        let block = samples.slice(start..samples.len().min(start + size));
        let (arrivals, settled) =
            basis.offer(dictionary, block.rows(), |_, candidate, coherence| {
                rules.admit(candidate, coherence)
            });
        let new = arrivals.iter().filter(|arrival| arrival.admitted);
        admitted.extend(new.map(|arrival| start + arrival.index));
        start += settled;
        size = (size * ADMISSIONS_PER_BLOCK / arrivals.len().max(1))
            .next_multiple_of(24)
            .min(LARGEST_BLOCK);
    }
    Ok((admitted, dense::lower_half(basis.factor())))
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
