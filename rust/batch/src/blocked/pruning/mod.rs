//! The blocked fit of FB-KRLS: find which samples stay, and solve once.
//!
//! An explicit inverse only decides who stays. It is made anew before it can drift.

mod inverse;
mod stored;

use faer::Mat;
use kafedge_core::filters::fb_krls::State;
use kafedge_core::{Filter, KernelKind, Param, Spec};

use self::{inverse::Inverse, stored::Stored};
use super::dense::{self, Number, convert};
use super::kernels::Columns;
use super::ridge::store;
use crate::adaptive::AdaptiveFilter;
use crate::error::{FilterError, Stop, poll};
use crate::samples::Samples;

const BLOCK: usize = 48;
/// Below this, the factor stays in cache and a row at a time is as quick.
const LEAST_BUDGET: usize = 128;
/// The largest condition number that an explicit inverse is trusted with. Within it, the core's
/// floor under λ never binds.
const WORST_CONDITION: f64 = 5e5;
/// The inverse serves for this many times `budget` samples.
const LIFETIME: usize = 16;

pub fn suits(spec: &Spec) -> bool {
    // No eigenvalue of a Gaussian kernel matrix is more than its size.
    let condition = spec.budget() as f64 / spec.get::<f64>(Param::Regularization);
    spec.kernel() == KernelKind::Gaussian
        && spec.budget() >= LEAST_BUDGET
        && condition <= WORST_CONDITION
}

/// A stop leaves the filter as it was.
pub fn fit<T: Number>(
    filter: &mut Filter<T>,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    let (spec, held) = (filter.spec, filter.dictionary.size());
    let mut scratch = AdaptiveFilter::new(spec.dictionary_only(BLOCK))?;
    let mut dictionary = scratch.view().dictionary;
    dictionary.copy_centers(&filter.dictionary);
    let mut stored = Stored::new(spec, dictionary, &State::of(filter).labels[..held]);

    let (mut columns, room) = (
        Columns::default(),
        filter.dictionary.room().min(samples.len()),
    );
    for block in samples.slice(0..room).blocks(BLOCK) {
        poll(stop)?;
        stored.take_in(block, &mut columns);
    }
    for epoch in samples
        .slice(room..samples.len())
        .blocks(LIFETIME * spec.budget())
    {
        let root = dense::inverse(stored.factor(stop)?.as_ref());
        let mut square = Mat::zeros(root.nrows(), root.nrows());
        dense::add_inner_square(square.as_mut(), root.as_ref());
        let mut inverse = Inverse::new(square);
        for block in epoch.blocks(BLOCK) {
            poll(stop)?;
            stored.prune(&mut inverse, block, &mut columns);
        }
    }
    stored.sort_by_age();
    let factor = stored.factor(stop)?;

    filter.dictionary.copy_centers(&stored.dictionary);
    let State {
        labels,
        significance,
        mut ridge,
        ..
    } = State::of(filter);
    convert(&stored.labels, labels);
    let root = dense::inverse(factor.as_ref());
    for (entry, column) in significance
        .inverse_diagonal
        .iter_mut()
        .zip(root.col_iter())
    {
        *entry = T::of(column.squared_norm_l2());
    }
    store(&factor, labels, &mut ridge);
    let mut weights = vec![T::zero(); factor.nrows()];
    ridge.weights(&mut weights);
    convert(&weights, filter.dictionary.weights);
    Ok(())
}
