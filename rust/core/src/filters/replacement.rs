//! What a full dictionary does when its inputs move away, under a Gaussian kernel.
//!
//! A sample that is clearly farther from every centre than the closest two are from each other takes
//! the place of one of those. So the centres go on covering all the inputs seen, old and new.
//!
//! Gradient steps among new inputs also move the function at old ones, and nothing there would
//! correct it. So each centre keeps the mean target of the samples nearest to it, and for a while
//! after a replacement the filter rehearses those in turn. It does so only if many centres have been
//! left behind: among inputs that stay, old targets would keep it from tracking a change.

use super::prelude::*;
use crate::expansion::Trace;
use crate::kernel::KernelKind;
use crate::simd::exp2;

/// How many times the closest pair's squared distance a sample's must be. The margin makes
/// replacements die out on inputs that do not move.
const MARGIN: f64 = 1.3;
/// After a replacement every centre is rehearsed this many times, one at each sample.
const ROUNDS: usize = 4;
/// The η of a rehearsal. In the filters whose kernel is twice as wide, a step reaches farther.
const WIDE_STEP: f64 = 0.3;
const STEP: f64 = 1.4;
/// A centre is left behind after this many rounds of `budget` samples with none nearest to it.
/// Inputs that stay leave less than this share behind.
const IDLE_ROUNDS: f64 = 3.0;
const IDLE_SHARE: f64 = 0.35;
/// See [`attends`].
const GLANCE: usize = 4;
/// The samples that a centre's mean target averages.
const MEMORY: f64 = 10.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Replaces {
    Never,
    /// A least-squares filter remembers its old inputs by itself.
    Only,
    AndRehearses,
}

pub(crate) struct Replacement<'a, T> {
    pub state: &'a mut [T],
    pub scratch: &'a mut [T],
}

#[inline]
fn rule(spec: &Spec) -> Replaces {
    match spec.kernel() {
        KernelKind::Gaussian => spec.definition().replaces,
        _ => Replaces::Never,
    }
}

/// A bound on the least gap, the gaps, the samples left to rehearse in, the clock, the turn, and each
/// centre's idle rounds, count and means.
///
/// No two centres' squared distance is below both their gaps, so zeros are a valid start.
#[inline]
fn layout(spec: &Spec) -> [usize; 4] {
    let budget = spec.budget();
    match rule(spec) {
        Replaces::Never => [0; 4],
        Replaces::Only => [1, budget, 0, 0],
        Replaces::AndRehearses => [1, budget, 3, budget * (2 + spec.outputs())],
    }
}

#[inline]
pub(crate) fn state_words(spec: &Spec) -> usize {
    layout(spec).iter().sum()
}

/// A centre, and its distances to the others.
#[inline]
pub(crate) fn scratch_words(spec: &Spec) -> usize {
    usize::from(rule(spec) != Replaces::Never) * (spec.inputs() + spec.stride())
}

/// The closest two centres of a full dictionary and their squared distance, if a sample this far
/// from its nearest centre should take the place of one.
#[inline]
pub(super) fn crowded<T: Real>(filter: &mut Filter<T>, square: T) -> Option<([usize; 2], T)> {
    let least_gap = *filter.replacement.state.first()?;
    (square > T::of(MARGIN) * least_gap)
        .then(|| closest_pair(filter))?
        .filter(|&(_, gap)| square > T::of(MARGIN) * gap)
}

fn closest_pair<T: Real>(filter: &mut Filter<T>) -> Option<([usize; 2], T)> {
    let (cpu, expansion) = (filter.cpu, filter.dictionary.expansion().with_bands(0));
    let [least_gap, gaps] = carve(filter.replacement.state, [1, expansion.size()]);
    let (center, square_distances) = filter.replacement.scratch.split_at_mut(expansion.inputs());
    let mut trace = Trace {
        kernel: &mut [],
        square_distances,
    };
    // Each turn makes one bound exact. The least of them is right once it is exact.
    for _ in 0..=gaps.len() {
        let (first, bound) = cpu.least(gaps)?;
        expansion.copy_center(first, center);
        expansion.evaluate(center, &mut trace);
        trace.square_distances[first] = T::infinity();
        let (second, gap) = cpu.least(&trace.square_distances[..gaps.len()])?;
        gaps[first] = gap;
        if gap <= bound {
            least_gap[0] = gap;
            return Some(([first.min(second), first.max(second)], gap));
        }
    }
    None
}

/// Makes a centre of `x`, whose squared distance from every centre is at least `square`.
pub(super) fn add<T: Real>(filter: &mut Filter<T>, x: &[T], square: T) -> usize {
    let index = filter.dictionary.push(x);
    if let Some(gap) = filter.replacement.state.get_mut(1 + index) {
        *gap = square;
    }
    index
}

/// The same, in the place of a crowded centre. The least gap can only grow, so it stays a bound.
pub(super) fn replace<T: Real>(filter: &mut Filter<T>, index: usize, x: &[T], square: T) {
    filter.replacement.state[1 + index] = square;
    filter.dictionary.replace(index, x);
}

/// The centre that a sample goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Nearest(usize),
    /// The sample itself, as a new centre.
    Added(usize),
    Replaced(usize),
}

impl Place {
    pub fn index(self) -> usize {
        let (Self::Nearest(index) | Self::Added(index) | Self::Replaced(index)) = self;
        index
    }
}

/// Makes a centre of a sample that is `novel` by the filter's own test, if it can.
#[inline]
pub(super) fn place<T: Real>(
    filter: &mut Filter<T>,
    sample: &Sample<T>,
    nearest: Nearest<T>,
    novel: bool,
) -> Place {
    let (index, square) = nearest.unwrap_or((0, T::zero()));
    let place = if !novel {
        Place::Nearest(index)
    } else if filter.dictionary.room() > 0 {
        Place::Added(add(filter, sample.x, square))
    } else if let Some((pair, gap)) = crowded(filter, square) {
        let leaving = merge(filter, pair, gap);
        replace(filter, leaving, sample.x, square);
        Place::Replaced(leaving)
    } else {
        Place::Nearest(index)
    };
    if !filter.replacement.state.is_empty() {
        remember(filter, sample, place);
    }
    place
}

/// Projects the lighter of two centres on the other, and returns it.
fn merge<T: Real>(filter: &mut Filter<T>, [first, second]: [usize; 2], gap: T) -> usize {
    let dictionary = &mut filter.dictionary;
    let size = |index: usize| {
        let runs = dictionary.weights.chunks(dictionary.stride);
        runs.fold(T::zero(), |sum, weights| sum + weights[index].abs())
    };
    let (leaving, heir) = match size(first) < size(second) {
        true => (first, second),
        false => (second, first),
    };
    let scales = dictionary.kernel.scales[..dictionary.kernel.bands]
        .iter()
        .cycle();
    for (weights, &scale) in dictionary.weights.chunks_mut(dictionary.stride).zip(scales) {
        weights[heir] += exp2(scale * gap) * weights[leaving];
        weights[leaving] = T::zero();
    }
    leaving
}

#[inline]
fn remember<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>, place: Place) {
    let (budget, index) = (filter.dictionary.budget, place.index());
    let [counters, idle, counts, means] = rehearsal(filter.replacement.state, budget);
    let turn = counters[2].to_count().min(budget - 1);
    counters[2] = T::from_count(if turn + 1 < budget { turn + 1 } else { 0 });
    idle[turn] += T::from_count(usize::from(turn < filter.dictionary.size()));
    idle[index] = T::zero();
    if let Place::Replaced(_) = place {
        counts[index] = T::zero();
        let behind = idle
            .iter()
            .filter(|&&rounds| rounds > T::of(IDLE_ROUNDS))
            .count();
        if T::from_count(behind) > T::of(IDLE_SHARE) * T::from_count(budget) {
            counters[0] = T::from_count(ROUNDS * budget);
        }
    }
    counts[index] = (counts[index] + T::one()).min(T::of(MEMORY));
    // An outlier counts only as far as its loss lets it.
    let doubt = (T::one() - sample.weight).max(T::zero());
    sample.each_error(|output, error| {
        let mean = &mut means[output * budget + index];
        *mean += (sample.targets[output] - doubt * error - *mean) / counts[index];
    });
}

#[inline(always)]
fn rehearsal<T>(state: &mut [T], budget: usize) -> [&mut [T]; 4] {
    let means = state.len() - 4 - 3 * budget;
    carve(&mut state[1 + budget..], [3, budget, budget, means])
}

/// Whether a filter that has no other use for the nearest centre should look for it. A full one
/// that is not rehearsing notices a drift from one sample in a few.
#[inline]
pub(super) fn attends<T: Real>(filter: &Filter<T>) -> bool {
    let counters = filter.replacement.state.get(1 + filter.dictionary.budget..);
    filter.dictionary.room() > 0
        || matches!(counters, Some(&[due, clock, ..]) if due > T::zero() || clock.to_count().is_multiple_of(GLANCE))
}

/// Follows a gradient filter's step. If a centre is due, returns its index, and leaves it at the
/// front of the scratch with its kernel values in the trace.
#[inline]
pub(super) fn next_to_rehearse<T: Real>(filter: &mut Filter<T>) -> Option<usize> {
    let budget = filter.dictionary.budget;
    let [due, clock, ..] = filter.replacement.state.get_mut(1 + budget..)? else {
        return None;
    };
    let next = clock.to_count().saturating_add(1);
    let now = if next < GLANCE * budget { next } else { 0 };
    *clock = T::from_count(now);
    (*due > T::zero()).then(|| *due -= T::one())?;

    let (index, expansion) = (now % budget, filter.dictionary.expansion());
    let center = &mut filter.replacement.scratch[..expansion.inputs()];
    expansion.copy_center(index, center);
    expansion.evaluate(center, &mut Trace::of_kernel(filter.trace.kernel));
    Some(index)
}

pub(super) fn mean_target<T: Real>(filter: &mut Filter<T>, output: usize, index: usize) -> T {
    let budget = filter.dictionary.budget;
    let [.., means] = rehearsal(filter.replacement.state, budget);
    // On steady input, feedback multiplies the kernel sum by 1/(1 − γ).
    (T::one() - *filter.output.feedback) * means[output * budget + index]
}

/// If a centre is due, learns its mean target by one step of KNLMS with a λ of 1.
#[inline]
pub(super) fn rehearse<T: Real>(filter: &mut Filter<T>) {
    let Some(index) = next_to_rehearse(filter) else {
        return;
    };
    let (cpu, Dictionary { budget, stride, .. }) = (filter.cpu, &filter.dictionary);
    (filter.trace.kernel.chunks_mut(*stride)).for_each(|band| band[*budget..].fill(T::zero()));
    let is_wide = filter.spec.definition().width >= 1.0;
    let energy = cpu.dot(filter.trace.kernel, filter.trace.kernel);
    let step = T::of(if is_wide { WIDE_STEP } else { STEP }) / (T::one() + energy);
    for output in 0..filter.spec.outputs() {
        let (target, kernel) = (mean_target(filter, output, index), &*filter.trace.kernel);
        let weights = &mut filter.dictionary.weights[output * kernel.len()..][..kernel.len()];
        cpu.add_scaled(weights, step * (target - cpu.dot(kernel, weights)), kernel);
    }
}
