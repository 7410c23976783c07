//! Nadaraya-Watson regression on the latest samples, under a metric that it learns.
//!
//! A sample's share is exp(−Σ wᵢ(xᵢ − cᵢ)²). Each error moves ln w down its gradient, which is
//! Weinberger and Tesauro's metric learning for kernel regression (2007), diagonal and online.
//! So it finds the inputs that matter, and detail too fine for the filters' few centres.

use core::f64::consts::LOG2_E;

use super::recipe::Rules;
use super::within;
use crate::filter::carve;
use crate::simd::{Cpu, Real, dispatch};

/// The sum of the starting metric.
const START: f64 = 4.0;
/// The range of one weight, and its largest relative step.
const LIGHTEST: f64 = 1e-3;
const HEAVIEST: f64 = 100.0;
const LONGEST_STEP: f64 = 0.3;
/// The gradients whose size normalises a step.
const GRADIENTS: f64 = 100.0;
/// Steps stop shrinking after this many samples, so that the metric can still follow a change.
const OLDEST: f64 = 3e4;

pub(super) fn words(capacity: usize, features: usize) -> usize {
    3 + features + capacity * (features + 1)
}

pub(super) struct Neighbors<'a, T> {
    cpu: Cpu,
    /// The samples learned, the next one's place, and the gradient's mean square.
    counters: &'a mut [T],
    metric: &'a mut [T],
    targets: &'a mut [T],
    /// Every sample's first feature, then every sample's second, and so on.
    samples: &'a mut [T],
}

impl<'a, T: Real> Neighbors<'a, T> {
    pub fn new(memory: &'a mut [T], capacity: usize, features: usize, cpu: Cpu) -> Self {
        let [counters, metric, targets, samples] =
            carve(memory, [3, features, capacity, capacity * features]);
        Self {
            cpu,
            counters,
            metric,
            targets,
            samples,
        }
    }

    fn held(&self) -> usize {
        self.counters[0].to_count().min(self.targets.len())
    }

    /// The features under the metric, with their mean square kept.
    pub fn view(&self, features: &[T], viewed: &mut [T]) {
        let mean = self
            .metric
            .iter()
            .fold(T::zero(), |sum, &weight| sum + weight)
            / T::from_count(viewed.len());
        let gain = if mean > T::zero() {
            mean.recip()
        } else {
            T::zero()
        };
        for ((to, &from), &weight) in viewed.iter_mut().zip(features).zip(&*self.metric) {
            *to = from * (weight * gain).sqrt();
        }
    }

    /// The prediction. It leaves each sample's share of that in `shares`.
    pub fn predict(&self, features: &[T], shares: &mut [T]) -> Option<T> {
        let held = self.held();
        shares.fill(T::zero());
        dispatch!(widest self.cpu, |v| {
            let columns = self.samples.chunks_exact(shares.len());
            for ((column, &feature), &weight) in columns.zip(features).zip(&*self.metric) {
                let (feature, weight) = (v.splat(feature), v.splat(weight * T::of(LOG2_E)));
                for (sum, &value) in v.view_mut(shares).iter_mut().zip(v.view(column)) {
                    let gap = T::minus(v.simd, feature, value);
                    *sum = T::times_plus(v.simd, T::times(v.simd, gap, weight), gap, *sum);
                }
            }
        });
        // Counting from the nearest sample keeps the shares from all vanishing.
        let (_, nearest) = self.cpu.least(&shares[..held])?;
        shares[held..].fill(T::infinity());
        let total = dispatch!(widest self.cpu, |v| {
            let mut total = v.splat(T::zero());
            for share in v.view_mut(shares) {
                // Shares below 2⁻⁶⁰ do not count, and their products would be slow subnormals.
                let power = T::minus(v.simd, v.splat(nearest), *share);
                let mut powers = [[T::larger(v.simd, power, v.splat(T::of(-60.0)))]];
                v.exp2(&mut powers);
                *share = powers[0][0];
                total = T::plus(v.simd, total, *share);
            }
            T::total(v.simd, total)
        });
        let gain = total.recip();
        shares.iter_mut().for_each(|share| *share *= gain);
        Some(self.cpu.dot(&shares[..held], self.targets))
    }

    /// Follows `predict`, and uses up its `shares`. `gradient` is scratch, and `unit` a typical
    /// error, which keeps the numbers in range.
    pub fn learn_metric(
        &mut self,
        features: &[T],
        [y, prediction, unit]: [T; 3],
        shares: &mut [T],
        gradient: &mut [T],
        rules: &Rules,
    ) {
        let (held, pull) = (self.held(), (y - prediction) / unit / unit);
        for (share, &target) in shares.iter_mut().zip(&*self.targets) {
            *share *= (target - prediction) * pull;
        }
        shares[held..].fill(T::zero());
        dispatch!(widest self.cpu, |v| {
            let columns = self.samples.chunks_exact(shares.len());
            for ((column, &feature), slope) in columns.zip(features).zip(&mut *gradient) {
                let (feature, mut sum) = (v.splat(feature), v.splat(T::zero()));
                for (&share, &value) in v.view(shares).iter().zip(v.view(column)) {
                    let gap = T::minus(v.simd, feature, value);
                    sum = T::plus(v.simd, T::times(v.simd, T::times(v.simd, gap, share), gap), sum);
                }
                *slope = T::total(v.simd, sum);
            }
        });
        gradient
            .iter_mut()
            .zip(&*self.metric)
            .for_each(|(slope, &weight)| *slope *= weight);
        let (square, count) = (self.cpu.dot(gradient, gradient), self.counters[0]);
        if !square.is_finite() {
            return;
        }
        self.counters[2] += (square - self.counters[2]) / count.min(T::of(GRADIENTS)).max(T::one());
        let age = T::one() + count / T::of(rules.metric_patience.into());
        let step = T::of(rules.metric_step.into())
            / (age * self.counters[2] + T::min_positive_value()).sqrt();
        for (weight, &slope) in self.metric.iter_mut().zip(&*gradient) {
            let moved = *weight * (T::one() - within(step * slope, T::of(LONGEST_STEP)));
            *weight = moved.max(T::of(LIGHTEST)).min(T::of(HEAVIEST));
        }
    }

    /// Keeps a sample in place of the oldest.
    pub fn push(&mut self, features: &[T], y: T) {
        if self.counters[0].is_zero() {
            self.metric
                .fill(T::of(START) / T::from_count(features.len()));
        }
        let capacity = self.targets.len();
        let place = self.counters[1].to_count() % capacity;
        self.counters[0] = (self.counters[0] + T::one()).min(T::of(OLDEST));
        self.counters[1] = T::from_count(place + 1);
        self.targets[place] = y;
        for (column, &feature) in self.samples.chunks_exact_mut(capacity).zip(features) {
            column[place] = feature;
        }
    }
}
