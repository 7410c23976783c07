//! Long calls release the GIL, and still answer Ctrl-C.

use std::time::{Duration, Instant};

use kafedge_batch::{FilterError, Stop};
use pyo3::prelude::*;

use crate::error::raise;

/// Taking the GIL back can mean a wait, so signals are checked no more often than this.
const PATIENCE: Duration = Duration::from_millis(50);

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
