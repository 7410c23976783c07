//! Robust losses. Each gives a sample the weight w(e), from its error e and a scale s: Huber's is
//! min(1, s/|e|), and correntropy's is exp(−e²/2s²).
//!
//! With correntropy, KLMS is KMCC (Zhao, Chen and Príncipe, 2011), and KRLS is KRMC (Wu, Shi, Zhang,
//! Ma and Chen, 2015), whose λs² is our λ.

use super::prelude::*;
use crate::simd::exp;
use crate::spec::Setting;

pub(crate) const SETTINGS: &[Setting] = &[
    Loss.setting(0.0, OneOf(&["squared", "huber", "correntropy"])),
    LossScale.setting(0.0, NonNegative),
];
const HUBER: usize = 1;

/// s in deviations. With these, each loss is 95% efficient under Gaussian noise.
const HUBER_WIDTH: f64 = 1.345;
const CORRENTROPY_WIDTH: f64 = 2.11;
/// A penalty is divided by the weight.
const LEAST_WEIGHT: f64 = 1e-6;

/// The deviation of the recent errors. An outlier hardly moves it, and a lasting change soon does.
pub(crate) struct RobustScale<'a, T>(pub &'a mut [T; 2]);

impl<T: Real> RobustScale<'_, T> {
    /// The errors that it averages.
    const MEMORY: f64 = 50.0;
    /// The errors that it takes whole, before it is trusted.
    const WARM_UP: f64 = 10.0;
    /// An error counts as at most this many deviations.
    const CLIP: f64 = 3.0;
    /// A Gaussian's deviation over its mean absolute value.
    const DEVIATION_PER_MEAN: f64 = 1.25;

    pub fn deviation(&self) -> Option<T> {
        let [deviation, count] = *self.0;
        (count >= T::of(Self::WARM_UP) && deviation > T::zero()).then_some(deviation)
    }

    pub fn assume(&mut self, deviation: T) {
        *self.0 = [deviation, T::of(Self::WARM_UP)];
    }

    pub fn add(&mut self, size: T) {
        let size = self
            .deviation()
            .map_or(size, |deviation| size.min(T::of(Self::CLIP) * deviation));
        let [deviation, count] = self.0;
        *count = (*count + T::one()).min(T::of(Self::MEMORY));
        *deviation += (T::of(Self::DEVIATION_PER_MEAN) * size - *deviation) / *count;
    }
}

#[inline]
pub(crate) fn state_words(spec: &Spec) -> usize {
    2 * usize::from(spec.has(Loss) && !spec.has(LossScale))
}

/// w, for an error of this size.
pub(crate) fn weight<T: Real>(filter: &mut Filter<T>, size: T) -> T {
    let huber = filter.spec.count(Loss) == HUBER;
    let mut scale = filter
        .spec
        .has(Loss)
        .then(|| filter.spec.get::<T>(LossScale));
    if let Some(words) = filter.error_scale.first_chunk_mut() {
        let mut running = RobustScale(words);
        let width = T::of(if huber {
            HUBER_WIDTH
        } else {
            CORRENTROPY_WIDTH
        });
        scale = running.deviation().map(|deviation| width * deviation);
        running.add(size);
    }
    let Some(ratio) = scale.map(|scale| size / scale) else {
        return T::one();
    };
    let weight = match huber {
        true => ratio.max(T::one()).recip(),
        false => exp(T::of(-0.5) * ratio * ratio),
    };
    weight.max(T::of(LEAST_WEIGHT))
}
