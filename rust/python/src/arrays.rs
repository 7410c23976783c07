//! Python objects as numbers.

use std::borrow::Cow;

use kafedge_batch::Batch;
use kafedge_core::Real;
use numpy::ndarray::Dimension;
use numpy::{
    Element, PyArray, PyArray1, PyArrayMethods, PyReadonlyArray, PyReadonlyArray1,
    PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PySet};

use crate::error::DataError;

/// Training keeps its ages in single precision.
#[derive(FromPyObject)]
pub enum Ages<'py> {
    Double(PyReadonlyArray1<'py, f64>),
    Single(PyReadonlyArray1<'py, f32>),
}

impl Ages<'_> {
    pub fn doubles(&self) -> PyResult<Cow<'_, [f64]>> {
        Ok(match self {
            Self::Double(ages) => ages.as_slice()?.into(),
            Self::Single(ages) => ages.as_array().iter().map(|&age| f64::from(age)).collect(),
        })
    }
}

/// Borrows an array that already has the filter's dtype.
pub fn array<'py, T: Element, D: Dimension>(
    name: &str,
    object: &Bound<'py, PyAny>,
) -> PyResult<PyReadonlyArray<'py, T, D>> {
    let array = object
        .cast::<PyArray<T, D>>()
        .ok()
        .filter(|array| array.is_aligned())
        .ok_or_else(|| {
            let (dimensions, dtype) = (D::NDIM.unwrap_or_default(), T::get_dtype(object.py()));
            DataError::new_err(format!(
                "{name} must be an aligned {dimensions}-dimensional array of {dtype}"
            ))
        })?;
    Ok(array.try_readonly()?)
}

/// Borrows rows with their targets and weights, and lends them to `run`.
pub fn with_batch<T: Element, Output>(
    x: &Bound<'_, PyAny>,
    y: &Bound<'_, PyAny>,
    weights: Option<&Bound<'_, PyAny>>,
    run: impl FnOnce(Batch<T>) -> PyResult<Output>,
) -> PyResult<Output> {
    let (x, y) = (array("x", x)?, array("y", y)?);
    let weights = weights
        .map(|weights| array("weights", weights))
        .transpose()?;
    run(Batch {
        x: x.as_array(),
        y: Some(y.as_array()),
        weights: weights.as_ref().map(|weights| weights.as_array()),
    })
}

/// `as_slice` would also take an array in Fortran order.
pub fn row_major<'a>(array: &'a PyReadonlyArray2<'_, f32>) -> PyResult<&'a [f32]> {
    (array.as_array().to_slice()).ok_or_else(|| DataError::new_err("the array is not C-contiguous"))
}

pub fn unit_starts(starts: &PyReadonlyArray1<'_, i64>) -> Vec<usize> {
    starts.as_array().iter().map(|&row| row as usize).collect()
}

/// One sample's inputs or targets, from an array or any other sequence of numbers.
pub fn sample<T: Real + Element>(name: &str, object: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    fn copy<From: Real + Element, To: Real>(
        name: &str,
        object: &Bound<'_, PyAny>,
    ) -> Option<PyResult<Vec<To>>> {
        // `to_vec` skips NumPy's borrow tracking, which would cost more than the filter does.
        let values = object.cast::<PyArray1<From>>().ok()?.to_vec().ok()?;
        Some(
            values
                .into_iter()
                .map(|value| narrow(name, value.wide()))
                .collect(),
        )
    }
    if let Some(values) = copy::<f64, T>(name, object).or_else(|| copy::<f32, T>(name, object)) {
        return values;
    }
    let refuse = || {
        DataError::new_err(format!(
            "{name} must be one flat sequence of numbers, not {object:?}"
        ))
    };
    // Iterating over a mapping or a set would give keys, or no fixed order.
    if object.is_instance_of::<PyDict>() || object.is_instance_of::<PySet>() {
        return Err(refuse());
    }
    let items = object.try_iter().map_err(|_| refuse())?;
    items
        .map(|item| narrow(name, real(&item?).ok_or_else(refuse)?))
        .collect()
}

pub fn number<T: Real>(name: &str, object: &Bound<'_, PyAny>) -> PyResult<T> {
    let refuse = || DataError::new_err(format!("{name} must be a real number, not {object:?}"));
    narrow(name, real(object).ok_or_else(refuse)?)
}

pub fn real(object: &Bound<'_, PyAny>) -> Option<f64> {
    if let Ok(float) = object.cast::<PyFloat>() {
        return Some(float.value());
    }
    // NumPy would turn a complex number into a float by dropping its imaginary part.
    let kind = || object.getattr("dtype")?.getattr("kind")?.extract::<char>();
    let is_real = object.is_instance_of::<PyInt>() || !kind().is_ok_and(|kind| kind == 'c');
    is_real.then(|| object.extract().ok())?
}

/// Refuses a value here if rounding would turn it into an infinity that the user never gave.
pub fn narrow<T: Real>(name: &str, value: f64) -> PyResult<T> {
    match T::of(value) {
        rounded if rounded.is_infinite() && value.is_finite() => Err(DataError::new_err(format!(
            "{name} holds {value:e}, which is too large for float32"
        ))),
        rounded => Ok(rounded),
    }
}
