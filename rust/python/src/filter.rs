//! `Filter`: any of the filters, in either precision.

use std::sync::{Mutex, PoisonError};

use kafedge_batch::{AdaptiveFilter, threads};
use kafedge_core::{Form, Kind, Real, Saved, Spec};
use numpy::ndarray::{Array, Array1, ArrayRef1, Axis, Dimension};
use numpy::{Element, IntoPyArray};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyDict, PyMapping};

use crate::arrays::{array, sample, target};
use crate::error::{SettingError, raise};
use crate::interrupt::interruptible;
use crate::params;

type Object<'py> = Bound<'py, PyAny>;

enum Typed {
    Single(AdaptiveFilter<f32>),
    Double(AdaptiveFilter<f64>),
}

/// Calls from several threads take turns.
#[pyclass(frozen, module = "kafedge._native")]
pub struct Filter {
    spec: Spec,
    wide: bool,
    typed: Mutex<Typed>,
}

/// Runs the body on the filter in its own precision.
macro_rules! typed {
    ($this:ident, $py:expr, |$filter:ident| $body:expr) => {
        match &mut *$this
            .typed
            .lock_py_attached($py)
            .unwrap_or_else(PoisonError::into_inner)
        {
            Typed::Single($filter) => $body,
            Typed::Double($filter) => $body,
        }
    };
}

/// Borrows the named arrays, runs the body on their views without the GIL, and wraps its result.
macro_rules! on_arrays {
    ($this:ident, [$($array:ident),+], |$filter:ident, $stop:pat_param| $body:expr) => {{
        let py = [$($array),+][0].py();
        typed!($this, py, |$filter| {
            $(let $array = array(stringify!($array), $array)?;
            let $array = $array.as_array();)+
            Ok(interruptible(py, |$stop| $body)?.into_object(py))
        })
    }};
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

impl From<Typed> for Filter {
    fn from(typed: Typed) -> Self {
        let (spec, wide) = match &typed {
            Typed::Single(filter) => (*filter.spec(), false),
            Typed::Double(filter) => (*filter.spec(), true),
        };
        Self {
            spec,
            wide,
            typed: Mutex::new(typed),
        }
    }
}

#[pymethods]
impl Filter {
    #[new]
    fn new(
        name: &str,
        n_features: i64,
        dtype: &str,
        params: &Bound<'_, PyMapping>,
    ) -> PyResult<Self> {
        let spec = params::spec(name, n_features, params)?;
        let typed = match params::is_wide(dtype)? {
            true => AdaptiveFilter::new(spec).map(Typed::Double),
            false => AdaptiveFilter::new(spec).map(Typed::Single),
        };
        typed.map(Self::from).map_err(raise)
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        let saved = Saved::parse(data).map_err(raise)?;
        let typed = match saved.wide {
            true => AdaptiveFilter::from_saved(&saved).map(Typed::Double),
            false => AdaptiveFilter::from_saved(&saved).map(Typed::Single),
        };
        typed.map(Self::from).map_err(raise)
    }

    fn to_bytes(&self, py: Python<'_>) -> Vec<u8> {
        typed!(self, py, |filter| filter.to_bytes())
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Object<'py>, (Vec<u8>,))> {
        Ok((
            this.get_type().getattr("from_bytes")?,
            (this.get().to_bytes(this.py()),),
        ))
    }

    fn for_device(&self, py: Python<'_>) -> PyResult<Self> {
        Ok(Typed::Single(typed!(self, py, |filter| filter.for_device()).map_err(raise)?).into())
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
    fn dtype(&self) -> &'static str {
        if self.wide { "float64" } else { "float32" }
    }

    #[getter]
    fn params<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        params::resolved(py, &self.spec)
    }

    #[getter]
    fn memory_bytes(&self) -> usize {
        bytes(&self.spec, self.wide)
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

    fn learn_one(&self, x: &Object<'_>, y: &Object<'_>) -> PyResult<f64> {
        typed!(self, x.py(), |filter| filter
            .learn_one(&sample(x)?, target(y)?)
            .map(Real::wide))
        .map_err(raise)
    }

    fn predict_one(&self, x: &Object<'_>) -> PyResult<f64> {
        typed!(self, x.py(), |filter| filter
            .predict_one(&sample(x)?)
            .map(Real::wide))
        .map_err(raise)
    }

    fn choose_centers<'py>(&self, x: &Object<'py>) -> PyResult<Object<'py>> {
        let signed = |rows: Vec<usize>| Array1::from_iter(rows.iter().map(|&row| row as i64));
        on_arrays!(self, [x], |f, stop| f.choose_centers(x, stop).map(signed))
    }

    fn set_centers<'py>(&self, centers: &Object<'py>) -> PyResult<Object<'py>> {
        on_arrays!(self, [centers], |f, _| f.set_centers(centers))
    }

    fn fit<'py>(&self, x: &Object<'py>, y: &Object<'py>) -> PyResult<Object<'py>> {
        on_arrays!(self, [x, y], |f, stop| f.fit(x, y, stop))
    }

    #[pyo3(signature = (x, y, weights = None))]
    fn partial_fit<'py>(
        &self,
        x: &Object<'py>,
        y: &Object<'py>,
        weights: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        let Some(weights) = weights else {
            return on_arrays!(self, [x, y], |f, stop| f.partial_fit(x, y, None, stop));
        };
        on_arrays!(self, [x, y, weights], |f, stop| {
            f.partial_fit(x, y, Some(&ArrayRef1::to_vec(&weights)), stop)
        })
    }

    fn adapt<'py>(&self, x: &Object<'py>, y: &Object<'py>) -> PyResult<Object<'py>> {
        on_arrays!(self, [x, y], |f, stop| f.adapt(x, y, stop))
    }

    fn predict<'py>(&self, x: &Object<'py>) -> PyResult<Object<'py>> {
        on_arrays!(self, [x], |f, stop| f.predict(x, stop))
    }

    fn predict_std<'py>(&self, x: &Object<'py>) -> PyResult<Object<'py>> {
        on_arrays!(self, [x], |f, stop| f.predict_std(x, stop))
    }

    fn kernel_matrix<'py>(&self, x: &Object<'py>) -> PyResult<Object<'py>> {
        on_arrays!(self, [x], |f, _| f.kernel_matrix(x))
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
fn memory_bytes(
    name: &str,
    n_features: i64,
    dtype: &str,
    params: &Bound<'_, PyMapping>,
) -> PyResult<usize> {
    Ok(bytes(
        &params::spec(name, n_features, params)?,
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
