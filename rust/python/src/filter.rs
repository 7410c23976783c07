//! `Filter`: any of the filters, in either precision.

use std::sync::Mutex;

use kafedge_batch::{AdaptiveFilter, Number, Stop, learn, shared::whole, threads};
use kafedge_core::spec::MAX_OUTPUTS;
use kafedge_core::{Form, Kind, Real, Saved, Spec};
use numpy::ndarray::{Array, Array1, ArrayView2, Axis, Dimension};
use numpy::{Element, IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyMapping};

use crate::arrays::{array, number, sample, with_batch};
use crate::error::{SettingError, raise};
use crate::interrupt::{interruptible, locked};
use crate::params;

type Object<'py> = Bound<'py, PyAny>;

enum Typed {
    Single(Mutex<AdaptiveFilter<f32>>),
    Double(Mutex<AdaptiveFilter<f64>>),
}

/// Calls from several threads take turns, and long ones do so a block of rows at a time.
#[pyclass(frozen, module = "kafedge._native")]
pub struct Filter {
    spec: Spec,
    typed: Typed,
}

/// Runs the body on the filter's lock, in its own precision.
macro_rules! shared {
    ($this:ident, |$filter:ident| $body:expr) => {
        match &$this.typed {
            Typed::Single($filter) => $body,
            Typed::Double($filter) => $body,
        }
    };
}

pub(crate) use shared;

/// Runs a short body on the locked filter.
macro_rules! typed {
    ($this:ident, $py:expr, |$filter:ident| $body:expr) => {
        shared!($this, |filter| {
            let mut $filter = locked($py, filter);
            $body
        })
    };
}

/// Runs the body on a view of the rows without the GIL, and wraps its result.
macro_rules! on_rows {
    ($this:ident, $rows:ident, $work:expr, |$filter:ident, $stop:pat_param| $body:expr) => {
        shared!($this, |filter| {
            let (py, rows) = ($rows.py(), array(stringify!($rows), $rows)?);
            let $rows: ArrayView2<_> = rows.as_array();
            let work = $rows.nrows().saturating_mul($work);
            let run = |stop: Stop| whole(filter, work, stop, |$filter, $stop| $body);
            Ok(interruptible(py, run)?.into_object(py))
        })
    };
}

/// Calls one of the routes in `learn` without the GIL, and wraps its result.
macro_rules! learn {
    ($this:ident, $route:ident, $x:ident, $y:ident, $weights:ident) => {
        shared!($this, |filter| with_batch($x, $y, $weights, |batch| {
            let result = interruptible($x.py(), |stop| learn::$route(filter, batch, stop))?;
            Ok(result.into_object($x.py()))
        }))
    };
}

trait IntoObject {
    fn into_object(self, py: Python<'_>) -> Object<'_>;
}

impl IntoObject for () {
    fn into_object(self, py: Python<'_>) -> Object<'_> {
        py.None().into_bound(py)
    }
}

impl<T: Element, D: Dimension> IntoObject for Array<T, D> {
    fn into_object(self, py: Python<'_>) -> Object<'_> {
        self.into_pyarray(py).into_any()
    }
}

impl Filter {
    fn of<T: Number>(
        filter: AdaptiveFilter<T>,
        typed: fn(Mutex<AdaptiveFilter<T>>) -> Typed,
    ) -> Self {
        Self {
            spec: *filter.spec(),
            typed: typed(Mutex::new(filter)),
        }
    }

    fn wide(&self) -> bool {
        matches!(self.typed, Typed::Double(_))
    }

    fn work_to_predict(&self) -> usize {
        self.spec.stride() * self.spec.outputs() * (self.spec.inputs() + 16)
    }
}

/// One sample's predictions: a float, or an array if there are several.
fn answer<'py, T: Real + Element>(py: Python<'py>, predictions: &[T]) -> Object<'py> {
    match predictions {
        [one] => PyFloat::new(py, one.wide()).into_any(),
        several => PyArray1::from_slice(py, several).into_any(),
    }
}

#[pymethods]
impl Filter {
    #[new]
    #[pyo3(signature = (name, n_features, dtype, params, n_outputs = 1))]
    fn new(
        name: &str,
        n_features: i64,
        dtype: &str,
        params: &Bound<'_, PyMapping>,
        n_outputs: usize,
    ) -> PyResult<Self> {
        let spec = params::spec(name, n_features, params)?;
        let spec = spec.with_outputs(n_outputs).map_err(raise)?;
        let filter = match params::is_wide(dtype)? {
            true => AdaptiveFilter::new(spec).map(|filter| Self::of(filter, Typed::Double)),
            false => AdaptiveFilter::new(spec).map(|filter| Self::of(filter, Typed::Single)),
        };
        filter.map_err(raise)
    }

    #[staticmethod]
    fn parse(data: &[u8]) -> PyResult<Self> {
        let saved = Saved::parse(data).map_err(raise)?;
        let filter = match saved.wide {
            true => {
                AdaptiveFilter::from_saved(&saved).map(|filter| Self::of(filter, Typed::Double))
            }
            false => {
                AdaptiveFilter::from_saved(&saved).map(|filter| Self::of(filter, Typed::Single))
            }
        };
        filter.map_err(raise)
    }

    /// Reads version 1, whose pickles call it by this name.
    #[staticmethod]
    fn from_bytes(py: Python<'_>, old: &[u8]) -> PyResult<Self> {
        let migration = py.import("kafedge.format.version_1")?;
        Self::parse(migration.call_method1("saved_filter", (old,))?.extract()?)
    }

    fn to_bytes(&self, py: Python<'_>) -> Vec<u8> {
        typed!(self, py, |filter| filter.to_bytes())
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Object<'py>, (Vec<u8>,))> {
        Ok((
            this.get_type().getattr("parse")?,
            (this.get().to_bytes(this.py()),),
        ))
    }

    fn for_device(&self, py: Python<'_>) -> PyResult<Self> {
        let copy = typed!(self, py, |filter| filter.for_device()).map_err(raise)?;
        Ok(Self::of(copy, Typed::Single))
    }

    #[getter]
    fn name(&self) -> &'static str {
        self.spec.kind().name()
    }

    #[getter]
    fn n_features(&self) -> usize {
        self.spec.inputs()
    }

    #[getter]
    fn n_outputs(&self) -> usize {
        self.spec.outputs()
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        if self.wide() { "float64" } else { "float32" }
    }

    #[getter]
    fn params<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        params::resolved(py, &self.spec)
    }

    #[getter]
    fn memory_bytes(&self) -> usize {
        bytes(&self.spec, self.wide())
    }

    #[getter]
    fn capacity(&self) -> Option<usize> {
        self.spec.keeps_every_sample().then(|| self.spec.budget())
    }

    #[getter]
    fn centers<'py>(&self, py: Python<'py>) -> Object<'py> {
        typed!(self, py, |filter| filter.centers().into_object(py))
    }

    #[getter]
    fn coef<'py>(&self, py: Python<'py>) -> Object<'py> {
        typed!(self, py, |filter| match self.spec.form() {
            Form::Multikernel => filter.weights().into_object(py),
            _ if self.spec.outputs() > 1 => filter.weights().reversed_axes().into_object(py),
            _ => filter.weights().remove_axis(Axis(1)).into_object(py),
        })
    }

    #[getter]
    fn feedback(&self, py: Python<'_>) -> f64 {
        typed!(self, py, |filter| filter.view().predictor().feedback.wide())
    }

    #[getter]
    fn previous_output(&self, py: Python<'_>) -> f64 {
        typed!(self, py, |filter| filter.view().previous_output().wide())
    }

    fn end_sequence(&self, py: Python<'_>) {
        typed!(self, py, |filter| filter.view().end_sequence());
    }

    #[pyo3(signature = (x, y, weight = None))]
    fn learn_one<'py>(
        &self,
        x: &Object<'py>,
        y: &Object<'py>,
        weight: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        shared!(self, |filter| {
            let (py, x, one, several) = (x.py(), sample("x", x)?, &mut [0.0], &mut Vec::new());
            let y: &[_] = match self.spec.outputs() {
                1 => {
                    one[0] = number("y", y)?;
                    one
                }
                _ => {
                    *several = sample("y", y)?;
                    several
                }
            };
            let weight = weight.map_or(Ok(1.0), |weight| number("sample_weight", weight))?;
            let predictions = &mut [0.0; MAX_OUTPUTS][..self.spec.outputs()];
            let outcome = locked(py, filter).learn_one(&x, y, weight, predictions);
            outcome.map(|()| answer(py, predictions)).map_err(raise)
        })
    }

    fn predict_one<'py>(&self, x: &Object<'py>) -> PyResult<Object<'py>> {
        shared!(self, |filter| {
            let (py, x) = (x.py(), sample("x", x)?);
            let predictions = &mut [0.0; MAX_OUTPUTS][..self.spec.outputs()];
            let outcome = locked(py, filter).predict_one(&x, predictions);
            outcome.map(|()| answer(py, predictions)).map_err(raise)
        })
    }

    fn choose_centers<'py>(&self, x: &Object<'py>) -> PyResult<Object<'py>> {
        let signed = |rows: Vec<usize>| Array1::from_iter(rows.iter().map(|&row| row as i64));
        on_rows!(self, x, self.spec.words(), |f, stop| f
            .choose_centers(x, stop)
            .map(signed))
    }

    fn regularized(&self, py: Python<'_>, regularization: f64) -> PyResult<Self> {
        match &self.typed {
            Typed::Single(filter) => (locked(py, filter).regularized(regularization))
                .map(|it| Self::of(it, Typed::Single)),
            Typed::Double(filter) => (locked(py, filter).regularized(regularization))
                .map(|it| Self::of(it, Typed::Double)),
        }
        .map_err(raise)
    }

    fn set_centers<'py>(&self, centers: &Object<'py>) -> PyResult<Object<'py>> {
        on_rows!(self, centers, 0, |f, _| f.set_centers(centers))
    }

    #[pyo3(signature = (x, y, weights = None))]
    fn fit<'py>(
        &self,
        x: &Object<'py>,
        y: &Object<'py>,
        weights: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        learn!(self, fit, x, y, weights)
    }

    #[pyo3(signature = (x, y, weights = None))]
    fn partial_fit<'py>(
        &self,
        x: &Object<'py>,
        y: &Object<'py>,
        weights: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        learn!(self, partial_fit, x, y, weights)
    }

    #[pyo3(signature = (x, y, weights = None))]
    fn adapt<'py>(
        &self,
        x: &Object<'py>,
        y: &Object<'py>,
        weights: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        learn!(self, adapt, x, y, weights)
    }

    fn predict<'py>(&self, x: &Object<'py>) -> PyResult<Object<'py>> {
        on_rows!(self, x, self.work_to_predict(), |f, stop| f
            .predict(x, stop))
    }

    fn predict_std<'py>(&self, x: &Object<'py>) -> PyResult<Object<'py>> {
        on_rows!(self, x, self.spec.words(), |f, stop| f.predict_std(x, stop))
    }

    fn kernel_matrix<'py>(&self, x: &Object<'py>) -> PyResult<Object<'py>> {
        on_rows!(self, x, 0, |f, _| f.kernel_matrix(x))
    }
}

fn bytes(spec: &Spec, wide: bool) -> usize {
    spec.words()
        * if wide {
            size_of::<f64>()
        } else {
            size_of::<f32>()
        }
}

#[pyfunction]
#[pyo3(signature = (name, n_features, dtype, params, n_outputs = 1))]
fn memory_bytes(
    name: &str,
    n_features: i64,
    dtype: &str,
    params: &Bound<'_, PyMapping>,
    n_outputs: usize,
) -> PyResult<usize> {
    Ok(bytes(
        &params::spec(name, n_features, params)?
            .with_outputs(n_outputs)
            .map_err(raise)?,
        params::is_wide(dtype)?,
    ))
}

#[pyfunction]
fn filter_defaults(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let filters = PyDict::new(py);
    for &kind in Kind::ALL {
        filters.set_item(kind.name(), params::defaults(py, kind)?)?;
    }
    Ok(filters)
}

/// Set the number of threads for `fit` and `predict`. Results do not depend on it.
///
/// Parameters
/// ----------
/// count : int
///     From 0, which means every core, to 1,024.
///
/// Examples
/// --------
/// >>> import kafedge
/// >>> kafedge.set_threads(0)
#[pyfunction]
fn set_threads(count: i64) -> PyResult<()> {
    if !(0..=1024).contains(&count) {
        return Err(SettingError::new_err(format!(
            "threads must be from 0 to 1024, not {count}"
        )));
    }
    threads::set_threads(count as usize);
    Ok(())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Filter>()?;
    module.add_function(wrap_pyfunction!(memory_bytes, module)?)?;
    module.add_function(wrap_pyfunction!(filter_defaults, module)?)?;
    module.add_function(wrap_pyfunction!(set_threads, module)?)
}
