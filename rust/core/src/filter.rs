//! A filter at work in its caller's memory.

use core::mem;

use crate::dictionary::{Dictionary, Nearest};
use crate::expansion::Trace;
use crate::filters::replacement::Replacement;
use crate::filters::{self, Form, criteria, loss};
use crate::kernel::Kernel;
use crate::predictor::Predictor;
use crate::simd::{Cpu, Real};
use crate::spec::Spec;

/// The number of centres, and then the fields of [`Output`].
pub const HEADER_WORDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FilterError {
    #[error("the filter's memory is too small, or does not hold a filter of this kind")]
    Memory,
    #[error("the sample has the wrong number of inputs")]
    Width,
    #[error("the sample holds a value that is not finite, or too large to square")]
    NotFinite,
    #[error("the filter must keep every sample, and its budget is spent")]
    Full,
    #[error("the filter has diverged")]
    Diverged,
}

/// What turns a kernel sum into the filter's output.
pub(crate) struct Output<'a, T> {
    pub feedback: &'a mut T,
    pub previous: &'a mut T,
    pub largest_target: &'a mut T,
}

/// A view that borrows all its memory and never allocates. Memory of zeros is a new filter.
pub struct Filter<'a, T> {
    pub spec: &'a Spec,
    pub dictionary: Dictionary<'a, T>,
    pub(crate) cpu: Cpu,
    pub(crate) output: Output<'a, T>,
    pub(crate) state: &'a mut [T],
    /// The current sample against the centres.
    pub(crate) trace: Trace<'a, T>,
    pub(crate) scratch: &'a mut [T],
    pub(crate) replacement: Replacement<'a, T>,
    pub(crate) error_scale: &'a mut [T],
}

/// The sample being learned.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a, T> {
    pub x: &'a [T],
    /// The first target, and that less the prediction before the update.
    pub y: T,
    pub error: T,
    /// Every output's.
    pub targets: &'a [T],
    /// What the filter answered before the update.
    pub predictions: &'a [T],
    /// The caller's weight times the loss's. It is positive.
    pub weight: T,
    /// Whether the added criterion, if there is one, lets it become a centre.
    pub admissible: bool,
}

impl<T: Real> Sample<'_, T> {
    /// Calls `visit` with each output's number and error. The first stays out of the loop, which
    /// would cost a linear filter as much as its update.
    #[inline(always)]
    pub fn each_error(&self, mut visit: impl FnMut(usize, T)) {
        visit(0, self.error);
        for output in 1..self.targets.len() {
            visit(output, self.targets[output] - self.predictions[output]);
        }
    }

    pub fn square_error(&self) -> T {
        let mut sum = T::zero();
        self.each_error(|_, error| sum += error * error);
        sum
    }
}

impl<'a, T: Real> Filter<'a, T> {
    /// `memory` holds at least `spec.words()` numbers.
    #[inline]
    pub fn new(spec: &'a Spec, memory: &'a mut [T], cpu: Cpu) -> Result<Self, FilterError> {
        let (state_layout, scratch_layout) = spec.layout();
        let Some(([len, feedback, previous, largest_target], memory)) = memory
            .get_mut(..spec.words())
            .and_then(<[T]>::split_first_chunk_mut::<HEADER_WORDS>)
        else {
            return Err(FilterError::Memory);
        };
        if len.to_count() > spec.budget() {
            return Err(FilterError::Memory);
        }
        let (state, scratch) = memory.split_at_mut(spec.state_words() - HEADER_WORDS);
        let [tiles, weights, state, replacement, error_scale] = carve(state, state_layout);
        let [kernel, square_distances, scratch, search] = carve(scratch, scratch_layout);
        let dictionary = Dictionary {
            kernel: Kernel::new(spec),
            cpu,
            inputs: spec.inputs(),
            budget: spec.budget(),
            stride: spec.stride(),
            len,
            tiles,
            weights,
        };
        let output = Output {
            feedback,
            previous,
            largest_target,
        };
        Ok(Self {
            spec,
            dictionary,
            cpu,
            output,
            state,
            trace: Trace {
                kernel,
                square_distances,
            },
            scratch,
            replacement: Replacement {
                state: replacement,
                scratch: search,
            },
            error_scale,
        })
    }

    /// The first output.
    #[inline(always)]
    pub fn predictor(&self) -> Predictor<'_, T> {
        self.predictor_of(0)
    }

    #[inline(always)]
    pub fn predictor_of(&self, output: usize) -> Predictor<'_, T> {
        Predictor {
            expansion: self.dictionary.expansion().of_output(output),
            feedback: *self.output.feedback,
            largest_target: *self.output.largest_target,
        }
    }

    /// The first output at `x`.
    pub fn predict(&self, x: &[T]) -> Result<T, FilterError> {
        self.predict_output(0, x)
    }

    pub fn predict_output(&self, output: usize, x: &[T]) -> Result<T, FilterError> {
        self.check(x, T::zero())?;
        let predictor = self.predictor_of(output);
        predictor.output(
            predictor.sum(x, &mut Trace::default()),
            self.previous_output(),
        )
    }

    /// Learns a sample, and returns the prediction for it from before. An error changes nothing.
    pub fn learn(&mut self, x: &[T], y: T) -> Result<T, FilterError> {
        self.check(x, y)?;
        if self.spec.outputs() > 1 {
            return Err(FilterError::Width);
        }
        let mut prediction = [T::zero()];
        self.learn_unsettled(x, &[y], T::one(), &mut prediction)?;
        self.settle();
        Ok(prediction[0])
    }

    /// Brings the dictionary's weights up to date.
    pub fn settle(&mut self) {
        filters::settle(self);
    }

    /// [`learn`](Self::learn) with a weight and any number of outputs, for a sample known to be of
    /// the right widths and within `T::LIMIT`. A weight of 0 teaches nothing.
    ///
    /// More may be learned at once, but anything else must wait for [`settle`](Self::settle).
    #[inline(always)]
    pub fn learn_unsettled(
        &mut self,
        x: &[T],
        targets: &[T],
        weight: T,
        predictions: &mut [T],
    ) -> Result<(), FilterError> {
        let plain = self.spec.is_plain();
        let mut trace = mem::take(&mut self.trace);
        predictions[0] = self.predictor().sum(x, &mut trace);
        self.trace = trace;
        let novel = plain || self.before_projection(x, predictions);
        filters::project(self, predictions);
        predictions[0] = self
            .predictor()
            .output(predictions[0], self.previous_output())?;
        if !plain {
            for sum in &predictions[1..] {
                self.predictor().output(*sum, T::zero())?;
            }
        }

        let (y, prediction) = (targets[0], predictions[0]);
        let mut sample = Sample {
            x,
            y,
            error: y - prediction,
            targets,
            predictions,
            weight,
            admissible: true,
        };
        if !plain {
            sample.admissible = novel && criteria::admits_error(self, &sample);
        }
        if weight > T::LIMIT.recip() {
            if sample.admissible && self.spec.keeps_every_sample() && self.dictionary.room() == 0 {
                return Err(FilterError::Full);
            }
            if !plain {
                sample.weight *= loss::weight(self, sample.square_error().sqrt());
                targets.iter().for_each(|&y| self.note_target(y));
            }
            self.note_target(y);
            filters::learn(self, &sample);
        }
        self.set_previous_output(predictions[0]);
        Ok(())
    }

    /// Sums the other outputs and applies the criterion, while the trace still holds k.
    fn before_projection(&self, x: &[T], predictions: &mut [T]) -> bool {
        for (output, sum) in predictions.iter_mut().enumerate().skip(1) {
            *sum = self.predictor_of(output).sum_again(x, &self.trace);
        }
        criteria::admits_input(self)
    }

    fn check(&self, x: &[T], y: T) -> Result<(), FilterError> {
        if x.len() != self.spec.inputs() {
            return Err(FilterError::Width);
        }
        if within_limit(x) && within_limit(&[y]) {
            Ok(())
        } else {
            Err(FilterError::NotFinite)
        }
    }

    /// Divergence is judged against the largest target, so every route to learning reports it.
    pub fn note_target(&mut self, y: T) {
        if y.abs() > *self.output.largest_target {
            *self.output.largest_target = y.abs();
        }
    }

    /// The output that a filter with feedback adds to its next one; otherwise 0.
    pub fn previous_output(&self) -> T {
        *self.output.previous
    }

    pub fn set_previous_output(&mut self, output: T) {
        if self.spec.form() == Form::Feedback {
            *self.output.previous = output;
        }
    }

    /// Starts an unrelated sequence. Only filters with feedback have anything to forget.
    pub fn end_sequence(&mut self) {
        if self.spec.form() == Form::Feedback {
            *self.output.previous = T::zero();
            filters::feedback::forget_gradients(self);
        }
    }

    pub(crate) fn nearest(&self) -> Nearest<T> {
        self.cpu
            .least(&self.trace.square_distances[..self.dictionary.size()])
    }
}

/// Whether a filter accepts all these values.
pub fn within_limit<T: Real>(values: &[T]) -> bool {
    // No early exit, so that this compiles to vector code.
    values
        .iter()
        .fold(true, |all, value| all & (value.abs() <= T::LIMIT))
}

/// Cuts consecutive slices of these lengths.
#[inline(always)]
pub(crate) fn carve<T, const N: usize>(mut memory: &mut [T], lengths: [usize; N]) -> [&mut [T]; N] {
    lengths.map(|length| {
        let piece;
        (piece, memory) = mem::take(&mut memory).split_at_mut(length);
        piece
    })
}
