//! A filter at work in its caller's memory.

use core::mem;

use crate::dictionary::{Dictionary, Nearest};
use crate::expansion::Trace;
use crate::filters::{self, Form};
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
}

/// The sample being learned.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a, T> {
    pub x: &'a [T],
    pub y: T,
    /// The target less the prediction before the update.
    pub error: T,
}

impl<'a, T: Real> Filter<'a, T> {
    /// `memory` holds at least `spec.words()` numbers.
    pub fn new(spec: &'a Spec, memory: &'a mut [T], cpu: Cpu) -> Result<Self, FilterError> {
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
        let [tiles, weights, state] = carve(state, spec.state_layout());
        let [kernel, square_distances, scratch] = carve(scratch, spec.scratch_layout());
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
        })
    }

    pub fn predictor(&self) -> Predictor<'_, T> {
        Predictor {
            expansion: self.dictionary.expansion(),
            feedback: *self.output.feedback,
            largest_target: *self.output.largest_target,
        }
    }

    pub fn predict(&self, x: &[T]) -> Result<T, FilterError> {
        self.check(x, T::zero())?;
        let predictor = self.predictor();
        predictor.output(
            predictor.sum(x, &mut Trace::default()),
            self.previous_output(),
        )
    }

    /// Learns a sample, and returns the prediction for it from before. An error changes nothing.
    pub fn learn(&mut self, x: &[T], y: T) -> Result<T, FilterError> {
        self.check(x, y)?;
        let prediction = self.learn_unsettled(x, y)?;
        self.settle();
        Ok(prediction)
    }

    /// Brings the dictionary's weights up to date.
    pub fn settle(&mut self) {
        filters::settle(self);
    }

    /// [`learn`](Self::learn), for a sample known to be of the right width and within `T::LIMIT`.
    /// More may be learned at once, but anything else must wait for [`settle`](Self::settle).
    pub fn learn_unsettled(&mut self, x: &[T], y: T) -> Result<T, FilterError> {
        if self.spec.keeps_every_sample() && self.dictionary.room() == 0 {
            return Err(FilterError::Full);
        }
        let mut trace = mem::take(&mut self.trace);
        let sum = self.predictor().sum(x, &mut trace);
        self.trace = trace;
        let sum = filters::project(self).unwrap_or(sum);
        let prediction = self.predictor().output(sum, self.previous_output())?;

        self.note_target(y);
        filters::learn(
            self,
            Sample {
                x,
                y,
                error: y - prediction,
            },
        );
        self.set_previous_output(prediction);
        Ok(prediction)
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
