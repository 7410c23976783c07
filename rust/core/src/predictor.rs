//! Prediction, which only reads a filter and so can run on many threads.

use crate::expansion::{Expansion, Trace};
use crate::filter::FilterError;
use crate::simd::Real;

/// An output this many times the largest target so far counts as divergence.
const DIVERGENCE: f64 = 1e9;

#[derive(Clone, Copy)]
pub struct Predictor<'a, T> {
    pub expansion: Expansion<'a, T>,
    /// The weight of the previous output.
    pub feedback: T,
    pub largest_target: T,
}

impl<T: Real> Predictor<'_, T> {
    fn is_linear(&self) -> bool {
        self.expansion.tiles.is_empty()
    }

    /// The kernel sum at `x`, or a linear filter's dot product.
    #[inline]
    pub fn sum(&self, x: &[T], trace: &mut Trace<T>) -> T {
        match self.is_linear() {
            true => self.expansion.cpu.dot(x, self.expansion.weights),
            false => self.expansion.evaluate(x, trace),
        }
    }

    /// The same bits as two calls of [`sum`](Self::sum), sooner.
    #[inline]
    pub fn sum_pair(&self, rows: [&[T]; 2]) -> [T; 2] {
        match self.is_linear() {
            true => rows.map(|x| self.sum(x, &mut Trace::default())),
            false => self.expansion.evaluate_pair(rows),
        }
    }

    #[inline]
    pub fn output(&self, sum: T, previous_output: T) -> Result<T, FilterError> {
        let output = if self.feedback.is_zero() {
            sum
        } else {
            sum + self.feedback * previous_output
        };
        match output.is_finite() && output.abs() <= self.largest_target * T::of(DIVERGENCE) {
            true => Ok(output),
            false => Err(FilterError::Diverged),
        }
    }
}
