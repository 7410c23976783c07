//! One output's errors: their deviation, and which of them are outliers.

use super::recipe::Rules;
use super::within;
use crate::filters::loss::RobustScale;
use crate::simd::Real;

pub(super) const WORDS: usize = 8;

/// The deviation is calibrated so that this share of errors falls beyond ±`WIDTH` of it.
const MISSES: f64 = 0.1;
const WIDTH: f64 = 1.645;
/// The calibration stays within this factor of 1, so that a long fault cannot hide behind it.
const MOST_CALIBRATION: f64 = 3.0;
/// The outliers whose sequels are averaged.
const OUTLIERS: f64 = 10.0;

pub(super) struct Errors<'a, T> {
    scale: RobustScale<'a, T>,
    /// The factor of the deviation, less 1.
    calibration: &'a mut T,
    /// The last target as it was learned, and the part of it that was cut off.
    cleaned: &'a mut T,
    excess: &'a mut T,
    /// The limit's factor, signed as the run of outliers that raised it, or 0.
    side: &'a mut T,
    /// The share of outliers that are gone by the next sample, and the number that say so.
    fading: &'a mut T,
    outliers: &'a mut T,
}

impl<'a, T: Real> Errors<'a, T> {
    pub fn new(memory: &'a mut [T]) -> Option<Self> {
        let (scale, rest) = memory.split_first_chunk_mut()?;
        let [calibration, cleaned, excess, side, fading, outliers] = rest else {
            return None;
        };
        Some(Self {
            scale: RobustScale(scale),
            calibration,
            cleaned,
            excess,
            side,
            fading,
            outliers,
        })
    }

    /// A typical error, once there have been enough.
    pub fn unit(&self) -> Option<T> {
        self.scale.deviation()
    }

    /// The deviation of the next error, given the variance among the experts.
    pub fn deviation(&self, prediction: T, disagreement: T) -> T {
        let [scale, count] = *self.scale.0;
        if count.is_zero() {
            return T::infinity();
        }
        let rounding = T::epsilon() * prediction.abs() + T::LIMIT.recip();
        ((T::one() + *self.calibration) * (scale * scale + disagreement).sqrt()).max(rounding)
    }

    /// Starts from a deviation that was measured elsewhere.
    pub fn assume(&mut self, deviation: T) {
        self.scale.assume(deviation);
        *self.calibration = T::zero();
        self.end_sequence();
    }

    pub fn end_sequence(&mut self) {
        (*self.excess, *self.side) = (T::zero(), T::zero());
    }

    /// The largest error that is no outlier.
    pub fn limit(&self, rules: &Rules) -> T {
        self.unit()
            .map_or(T::infinity(), |unit| unit * T::of(rules.error_limit.into()))
    }

    /// The part of the last target that was cut off, and is expected to last.
    pub fn lasting(&self) -> T {
        *self.excess - self.passing()
    }

    /// The part that is not. An outlier that follows another is expected to last.
    pub fn passing(&self) -> T {
        if self.is_after_first_outlier() {
            *self.fading * *self.excess
        } else {
            T::zero()
        }
    }

    fn is_after_first_outlier(&self) -> bool {
        self.side.abs() == T::of(2.0)
    }

    /// The target to learn. An outlier is learned only up to a limit, which doubles with each one
    /// in a row on the same side: those are a change in the signal.
    ///
    /// There is none if the error only echoes an outlier that was wrongly expected to last.
    pub fn judge(&mut self, y: T, prediction: T, deviation: T, rules: &Rules) -> Option<T> {
        let (error, limit) = (y - prediction, self.limit(rules));
        let is_gone = (y - *self.cleaned) / *self.excess < T::of(0.5);
        // Beside the noise, a slight outlier says nothing of whether outliers last.
        if self.excess.abs() > limit {
            if self.is_after_first_outlier() {
                *self.outliers = (*self.outliers + T::one()).min(T::of(OUTLIERS));
                *self.fading += (T::from_count(is_gone.into()) - *self.fading) / *self.outliers;
            }
            if is_gone && (y - *self.cleaned).abs() + limit < error.abs() {
                self.end_sequence();
                return None;
            }
        }
        let factor = (*self.side * error.signum()).max(T::one());
        *self.cleaned = if error.abs() > factor * limit {
            prediction + within(error, factor * limit)
        } else {
            y
        };
        *self.excess = y - *self.cleaned;
        *self.side = if error.abs() > limit {
            (factor + factor).min(T::LIMIT).copysign(error)
        } else {
            T::zero()
        };

        if self.unit().is_some() {
            let miss = T::from_count(usize::from(error.abs() > T::of(WIDTH) * deviation));
            let step = T::of(rules.calibration_step.into()) * (miss - T::of(MISSES));
            let (factor, most) = (
                (T::one() + *self.calibration) * (T::one() + step),
                T::of(MOST_CALIBRATION),
            );
            *self.calibration = factor.max(most.recip()).min(most) - T::one();
        }
        self.scale.add(error.abs());
        Some(*self.cleaned)
    }
}
