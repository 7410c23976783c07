//! Passes over the lines and rows of a table.

use kafedge_batch::tables;
use kafedge_core::Error;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::error::refusal;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(line_widths, module)?)?;
    module.add_function(wrap_pyfunction!(sorted_rows, module)?)?;
    module.add_function(wrap_pyfunction!(reading_starts, module)?)
}

#[pyfunction]
fn line_widths<'py>(py: Python<'py>, text: &[u8], separator: u8) -> Bound<'py, PyArray1<u32>> {
    py.detach(|| tables::line_widths(text, separator))
        .into_pyarray(py)
}

#[pyfunction]
fn sorted_rows<'py>(
    py: Python<'py>,
    groups: PyReadonlyArray1<u32>,
    times: PyReadonlyArray1<f64>,
) -> PyResult<Bound<'py, PyArray1<u32>>> {
    let (groups, times) = (groups.as_slice()?, times.as_slice()?);
    if groups.len() != times.len() {
        return Err(refusal(Error::WrongWidth));
    }
    let rows = py.detach(|| tables::sorted_rows(groups, times));
    Ok(rows.into_pyarray(py))
}

#[pyfunction]
fn reading_starts<'py>(
    py: Python<'py>,
    units: PyReadonlyArray1<u32>,
    tags: PyReadonlyArray1<u32>,
    times: PyReadonlyArray1<f64>,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let (units, tags, times) = (units.as_slice()?, tags.as_slice()?, times.as_slice()?);
    if units.len() != times.len() || tags.len() != times.len() {
        return Err(refusal(Error::WrongWidth));
    }
    Ok(tables::reading_starts(units, tags, times).into_pyarray(py))
}
