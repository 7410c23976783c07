//! Why a call on a filter fails.

use kafedge_core::{Kind, SpecError};

/// Polled between blocks of work. Returning `true` stops the call.
pub type Stop<'a> = &'a mut dyn FnMut() -> bool;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FilterError {
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error("the stream model is refused: {0}")]
    Stream(kafedge_core::Error),
    #[error(
        "{place} is {value:e}; a stream model takes NaN for a gap, and nothing beyond ±{limit:e}"
    )]
    OutOfRange {
        place: String,
        value: f64,
        limit: f64,
    },
    #[error("X has {found} features, but the filter takes {expected}")]
    Width { found: usize, expected: usize },
    #[error("y has {found} outputs, but the filter has {expected}")]
    Outputs { found: usize, expected: usize },
    #[error("X has {rows} rows, but {name} has {found}")]
    Length {
        rows: usize,
        name: &'static str,
        found: usize,
    },
    #[error(
        "{place} is {value:e}; the filter takes no NaN, no infinity and nothing beyond ±{limit:e}"
    )]
    Value {
        place: String,
        value: f64,
        limit: f64,
    },
    #[error("weights[{row}] is {value}; a weight cannot be negative")]
    NegativeWeight { row: usize, value: f64 },
    #[error(
        "{} keeps every sample: {samples} of them would need {bytes} bytes, and its budget is {budget}.\n\
         Raise budget, or use a filter that goes on at its budget: sw-krls, fb-krls, ald-krls, \
         nystrom-krls or krls-t",
        .kind.name()
    )]
    Budget {
        kind: Kind,
        samples: usize,
        bytes: usize,
        budget: usize,
    },
    #[error(
        "{} diverged: its output for row {row} is out of all proportion to its targets. \
         Standardise the data, use a smaller step size or float64, and fit it again",
        .kind.name()
    )]
    Diverged { kind: Kind, row: usize },
    #[error("{0}")]
    NotApplicable(&'static str),
    #[error("there is not enough memory for a filter of {0} bytes")]
    OutOfMemory(usize),
    #[error("stopped")]
    Stopped,
}

pub(crate) fn poll(stop: Stop) -> Result<(), FilterError> {
    if stop() {
        Err(FilterError::Stopped)
    } else {
        Ok(())
    }
}
