//! Rust's errors as the exceptions of `kafedge.errors`.

use kafedge_batch::FilterError;
use kafedge_batch::edge::EncodeError;
use kafedge_batch::fleet::RunError;
use kafedge_core::Error;
use pyo3::exceptions::PyMemoryError;
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(kafedge.errors, BudgetError);
import_exception!(kafedge.errors, DataError);
import_exception!(kafedge.errors, DivergedError);
import_exception!(kafedge.errors, ExportError);
import_exception!(kafedge.errors, FormatError);
import_exception!(kafedge.errors, SettingError);

/// An error that the user can mend.
pub trait Refusal: std::error::Error {
    fn exception(&self) -> fn(String) -> PyErr;
}

impl Refusal for Error {
    fn exception(&self) -> fn(String) -> PyErr {
        match self {
            Self::WrongWidth | Self::NotFinite | Self::AgeDidNotIncrease => DataError::new_err,
            Self::NotApplicable | Self::InvalidArgument => SettingError::new_err,
            Self::Diverged => DivergedError::new_err,
            Self::Full => BudgetError::new_err,
            _ => FormatError::new_err,
        }
    }
}

impl Refusal for RunError {
    fn exception(&self) -> fn(String) -> PyErr {
        let (Self::Start(error) | Self::Row(_, error)) = self;
        error.exception()
    }
}

impl Refusal for EncodeError {
    fn exception(&self) -> fn(String) -> PyErr {
        ExportError::new_err
    }
}

impl Refusal for FilterError {
    fn exception(&self) -> fn(String) -> PyErr {
        match self {
            Self::Spec(_) | Self::NotApplicable(_) => SettingError::new_err,
            Self::Stream(Error::TooLarge) => SettingError::new_err,
            Self::Stream(error) => error.exception(),
            Self::Diverged { .. } => DivergedError::new_err,
            Self::Budget { .. } => BudgetError::new_err,
            Self::OutOfMemory(_) => PyMemoryError::new_err,
            _ => DataError::new_err,
        }
    }
}

pub fn refusal(error: impl Refusal) -> PyErr {
    error.exception()(error.to_string())
}

pub fn raise(error: impl Into<FilterError>) -> PyErr {
    refusal(error.into())
}
