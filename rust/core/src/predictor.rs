//! Prediction, which only reads a filter and so can run on many threads.

use core::array;

use crate::expansion::{Expansion, Trace};
use crate::filter::FilterError;
use crate::simd::{Real, dispatch};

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

    /// The sum at an `x` whose kernel values are in the trace already.
    pub(crate) fn sum_again(&self, x: &[T], trace: &Trace<T>) -> T {
        let Expansion {
            cpu, len, weights, ..
        } = self.expansion;
        let features = if self.is_linear() {
            x
        } else {
            &trace.kernel[..len]
        };
        cpu.dot(features, weights)
    }

    /// The same bits as [`sum`](Self::sum) gives for each row, sooner.
    pub fn sums(&self, rows: &[T], sums: &mut [T]) {
        let Expansion {
            cpu,
            inputs,
            weights,
            ..
        } = self.expansion;
        if self.is_linear() {
            return dispatch!(cpu, |v| {
                for (sum, x) in sums.iter_mut().zip(rows.chunks_exact(inputs)) {
                    *sum = v.dot(x, weights);
                }
            });
        }
        let mut rows = rows.chunks_exact(inputs);
        let (groups, rest) = sums.as_chunks_mut();
        for group in groups {
            let rows = array::from_fn(|_| rows.next().expect("a row for each sum"));
            *group = (self.expansion).evaluate_four(rows, &mut Default::default());
        }
        for (sum, x) in rest.iter_mut().zip(rows) {
            *sum = self.sum(x, &mut Trace::default());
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
