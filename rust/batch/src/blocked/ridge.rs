//! The blocked fit of KRLS, SW-KRLS, EX-KRLS and QKRLS: find the final centres, and solve once.

use faer::Mat;
use kafedge_core::algebra::Ridge;
use kafedge_core::filters::{ex_krls, fb_krls, floors, krls, qkrls};
use kafedge_core::{Cpu, Expansion, Filter, Kind, Param, Real};

use super::dense::{self, Number, cholesky_of};
use super::kernels::{self, Probe, Wanted};
use crate::adaptive::AdaptiveFilter;
use crate::error::{FilterError, Stop, poll};
use crate::samples::Samples;
use crate::threads::{self, rows_per_task};

/// The rows that QKRLS measures at once.
const BLOCK: usize = 4096;
/// While it can still admit centres, which the rest of the block must then meet one by one.
const GROWING_BLOCK: usize = 128;

/// Whether a sample in the dictionary had a weight. Only the factor's diagonal remembers that, so
/// solving again from the samples would lose it.
pub fn holds_weights<T: Real>(filter: &mut Filter<T>) -> bool {
    let (spec, size) = (filter.spec, filter.dictionary.size());
    let mut factor = match spec.kind() {
        Kind::FbKrls => fb_krls::State::of(filter).ridge.factor,
        _ => krls::State::of(filter).ridge.factor,
    };
    let mut diagonal = vec![T::zero(); size];
    for j in 0..size {
        (diagonal[j..].iter_mut().zip(factor.column(j)))
            .for_each(|(sum, entry)| *sum += *entry * *entry);
    }
    let (expansion, rounding) = (
        filter.dictionary.expansion(),
        T::epsilon() * T::from_count(64 + 2 * size),
    );
    diagonal.iter().enumerate().any(|(j, &found)| {
        let own = expansion.self_kernel(&expansion.center(j).collect::<Vec<_>>());
        (found - own - Ridge::penalty(floors::regularization(spec, own), own)).abs()
            > rounding * found
    })
}

/// Only the last `budget` samples matter. A stop leaves the filter as it was.
pub fn fit_window<T: Number>(
    filter: &mut Filter<T>,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    let (budget, held) = (filter.spec.budget(), filter.dictionary.size());
    let newest = samples.slice(samples.len().saturating_sub(budget)..samples.len());
    let kept = (held + newest.len()).saturating_sub(budget)..held;

    let mut scratch = AdaptiveFilter::new(filter.spec.dictionary_only(0))?;
    let mut window = scratch.view().dictionary;
    for index in kept.clone() {
        let center: Vec<_> = filter.dictionary.expansion().center(index).collect();
        window.push(&center);
    }
    newest.rows().for_each(|center| _ = window.push(center));
    let regularization = |_, column: &mut [T]| floors::regularization(filter.spec, column[0]);
    let factor = factor(window.expansion(), regularization, stop)?;

    filter.dictionary.copy_centers(&window);
    let krls::State { targets, mut ridge } = krls::State::of(filter);
    targets.copy_within(kept.clone(), 0);
    targets[kept.len()..window.size()].copy_from_slice(newest.y);
    store(&factor, targets, &mut ridge);
    filter.settle();
    Ok(())
}

/// For a new filter only. A stop leaves it new.
pub fn fit_tracking<T: Number>(
    filter: &mut Filter<T>,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    let mut scratch = AdaptiveFilter::new(filter.spec.dictionary_only(0))?;
    let mut centers = scratch.view().dictionary;
    let decay: T = filter.spec.get(Param::StateDecay);
    let decays: Vec<_> = std::iter::successors(Some(T::one()), |&power| Some(power * decay))
        .take(samples.len())
        .collect();
    // A new filter's schedule starts afresh at its first sample, so a stop need not undo it.
    let mut state = ex_krls::State::of(filter);
    let schedule: Vec<_> = (samples.rows())
        .map(|x| state.advance(centers.push(x)))
        .collect();
    let to_covariances = |j: usize, column: &mut [T]| {
        let (power, noise) = schedule[j];
        for (entry, &decay) in column.iter_mut().zip(&decays) {
            *entry *= power * decay;
        }
        noise
    };
    let factor = factor(centers.expansion(), to_covariances, stop)?;

    filter.dictionary.copy_centers(&centers);
    store(&factor, samples.y, &mut ex_krls::State::of(filter).ridge);
    filter.settle();
    Ok(())
}

/// A stop keeps the rows counted so far.
pub fn fit_quantized<T: Number>(
    filter: &mut Filter<T>,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    let (mut start, mut size, mut outcome) = (0, GROWING_BLOCK, Ok(()));
    while start < samples.len() && outcome.is_ok() {
        let end = samples.len().min(start + size);
        let counted = count(filter, samples.slice(start..end));
        size = match filter.dictionary.room() == 0 && start + counted == end {
            true => BLOCK.min(2 * size),
            false => GROWING_BLOCK,
        };
        (start, outcome) = (start + counted, poll(stop));
    }

    let counts = qkrls::State::of(filter).counts.to_vec();
    let regularization: T = filter.spec.get(Param::Regularization);
    let penalty = |center: usize, _: &mut [T]| regularization / counts[center];
    let factor = factor(filter.dictionary.expansion(), penalty, &mut || false)?;
    let mut state = qkrls::State::of(filter);
    (0..factor.nrows()).for_each(|row| state.order[row] = T::from_count(row));
    store(&factor, state.means, &mut state.ridge);
    filter.settle();
    outcome
}

/// Counts each sample towards its centre, and returns how many it counted. A replacement ends that,
/// as the later rows were measured against the centre that left.
fn count<T: Number>(filter: &mut Filter<T>, samples: Samples<T>) -> usize {
    let (cpu, expansion) = (Cpu::detect(), filter.dictionary.expansion());
    let (before, task) = (expansion.size(), rows_per_task(expansion));
    let mut nearest = vec![None; samples.len()];
    let tasks = samples.blocks(task).zip(nearest.chunks_mut(task));
    threads::for_each(tasks, |(samples, nearest)| {
        Probe::new(expansion, 0..before, Wanted::Distances)
            .measure_each(samples.rows().zip(nearest), |nearest, measures| {
                *nearest = measures.nearest(cpu, None)
            });
    });
    for (row, ((x, &y), mut nearest)) in samples.rows().zip(samples.y).zip(nearest).enumerate() {
        let new = before..filter.dictionary.size();
        if !new.is_empty() {
            let mut probe = Probe::new(filter.dictionary.expansion(), new, Wanted::Distances);
            nearest = probe.measure(x).nearest(cpu, nearest);
        }
        if let qkrls::Place::Replaced(_) = qkrls::count(filter, x, y, T::one(), nearest) {
            return row + 1;
        }
    }
    samples.len()
}

/// Factors K + Λ. `regularize` gets each column from its diagonal down, and returns its λ.
pub(super) fn factor<T: Number>(
    expansion: Expansion<impl Real>,
    regularize: impl Fn(usize, &mut [T]) -> T,
    stop: Stop,
) -> Result<Mat<T>, FilterError> {
    let build = || {
        let mut matrix: Mat<T> = kernels::of_centers(expansion);
        for j in 0..matrix.ncols() {
            let column = &mut matrix.col_as_slice_mut(j)[j..];
            let regularization = regularize(j, column);
            let own = column[0];
            column[0] += Ridge::penalty(regularization, own);
        }
        matrix
    };
    cholesky_of(build, stop)
}

pub(super) fn store<T: Real>(factor: &Mat<impl Real>, targets: &[T], ridge: &mut Ridge<T>) {
    dense::store_triangle(factor, &mut ridge.factor);
    ridge.set_targets(targets);
}
