//! Puts a device's refusals into words.

use kafedge_core::device::Refusal;
use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(refusal_text, module)?)
}

#[pyfunction]
fn refusal_text(code: u8) -> String {
    Refusal::from_code(code).map_or("this release does not know why".into(), |it| it.to_string())
}
