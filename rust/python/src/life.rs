//! The remaining-life model around a filter that runs on the host.

use kafedge_core::life::{Answer, status};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{row_major, unit_starts};
use crate::error::refusal;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Life>()?;
    module.add("STATUS_NAMES", status::NAMES)
}

type Column<'py, T> = Bound<'py, PyArray1<T>>;
pub type Answers<'py> = (
    Column<'py, f32>,
    Column<'py, f32>,
    Column<'py, f32>,
    Column<'py, u32>,
);

/// Remaining life, lower bound, upper bound and status, each as an array.
pub fn answer_columns<'py>(py: Python<'py>, answers: &[Answer]) -> Answers<'py> {
    (
        PyArray1::from_iter(py, answers.iter().map(|answer| answer.rul)),
        PyArray1::from_iter(py, answers.iter().map(|answer| answer.lower)),
        PyArray1::from_iter(py, answers.iter().map(|answer| answer.upper)),
        PyArray1::from_iter(py, answers.iter().map(|answer| answer.status)),
    )
}

#[pyclass(frozen, module = "kafedge._native")]
struct Life(kafedge_batch::life::Life);

#[pymethods]
impl Life {
    #[new]
    fn new(data: &[u8]) -> PyResult<Self> {
        kafedge_batch::life::Life::new(data)
            .map(Self)
            .map_err(refusal)
    }

    fn observe<'py>(
        &self,
        py: Python<'py>,
        starts: PyReadonlyArray1<i64>,
        ages: PyReadonlyArray1<f32>,
        readings: PyReadonlyArray2<f32>,
    ) -> PyResult<(Bound<'py, PyArray2<f32>>, Column<'py, u32>)> {
        let (starts, ages, readings) = (
            &unit_starts(&starts),
            ages.as_slice()?,
            row_major(&readings)?,
        );
        let (features, flags) = py
            .detach(|| self.0.observe(starts, ages, readings))
            .map_err(refusal)?;
        Ok((features.into_pyarray(py), flags.into_pyarray(py)))
    }

    fn answer<'py>(
        &self,
        py: Python<'py>,
        starts: PyReadonlyArray1<i64>,
        flags: PyReadonlyArray1<u32>,
        outputs: PyReadonlyArray1<f32>,
    ) -> PyResult<Answers<'py>> {
        let (starts, flags, outputs) = (
            &unit_starts(&starts),
            flags.as_slice()?,
            outputs.as_slice()?,
        );
        let answers = py
            .detach(|| self.0.answer(starts, flags, outputs))
            .map_err(refusal)?;
        Ok(answer_columns(py, &answers))
    }
}
