//! Long calls release the GIL, and still answer Ctrl-C.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use kafedge_batch::{FilterError, Stop};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::error::raise;

/// Taking the GIL back can mean a wait, so signals are checked no more often than this.
const PATIENCE: Duration = Duration::from_millis(50);

/// Locks a model for a short call. Python code must not run meanwhile: a signal handler could.
pub fn locked<'a, Model>(py: Python<'_>, model: &'a Mutex<Model>) -> MutexGuard<'a, Model> {
    model
        .lock_py_attached(py)
        .unwrap_or_else(PoisonError::into_inner)
}

pub fn interruptible<Output: Send>(
    py: Python<'_>,
    work: impl FnOnce(Stop) -> Result<Output, FilterError> + Send,
) -> PyResult<Output> {
    py.detach(|| {
        let (mut checked, mut signal) = (Instant::now(), Ok(()));
        let outcome = work(&mut || {
            if signal.is_ok() && checked.elapsed() > PATIENCE {
                signal = Python::attach(|py| py.check_signals());
                checked = Instant::now();
            }
            signal.is_err()
        });
        signal.and_then(|()| outcome.map_err(raise))
    })
}
