//! Rust's errors as Python exceptions.

use kafedge_batch::FilterError;
use pyo3::create_exception;
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

create_exception!(
    kafedge,
    DivergedError,
    PyValueError,
    "The filter's output has left any sensible range."
);
create_exception!(
    kafedge,
    BudgetError,
    PyValueError,
    "The filter keeps every sample, and has no room for these."
);

pub fn refusal(error: impl std::error::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub fn raise(error: impl Into<FilterError>) -> PyErr {
    let error = error.into();
    match error {
        FilterError::Diverged { .. } => DivergedError::new_err(error.to_string()),
        FilterError::Budget { .. } => BudgetError::new_err(error.to_string()),
        FilterError::OutOfMemory(_) => PyMemoryError::new_err(error.to_string()),
        _ => refusal(error),
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("DivergedError", module.py().get_type::<DivergedError>())?;
    module.add("BudgetError", module.py().get_type::<BudgetError>())
}
