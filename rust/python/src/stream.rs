//! `Stream`: a stream model, in either precision.

use std::sync::Mutex;

use kafedge_batch::stream::{self, Rows, StreamModel};
use kafedge_core::pipeline::stream::{
    Header, MAX_EXPERTS, MAX_FEATURES, REPORT, Recipe, Rules, Specs,
};
use kafedge_core::{Real, Saved, Spec};
use numpy::ndarray::Ix2;
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyTuple};

use crate::arrays::{array, narrow, number, real, sample};
use crate::error::{DataError, SettingError, raise, refusal};
use crate::filter::shared;
use crate::interrupt::{interruptible, locked};
use crate::params;

type Object<'py> = Bound<'py, PyAny>;

/// `kafedge.streams.recipe.Recipe`.
#[derive(FromPyObject)]
struct Plan<'py> {
    inputs: u32,
    outputs: u32,
    input_lags: u32,
    output_lags: u32,
    neighbors: u32,
    /// The name, inputs, parameters and view of each expert, and then of the stacker.
    filters: Vec<(String, i64, Bound<'py, PyMapping>, u32)>,
    rules: Object<'py>,
    dtype: String,
}

impl Plan<'_> {
    fn parts(&self) -> PyResult<(Header, Vec<Spec>)> {
        let rule = |name: &str| self.rules.getattr(name)?.extract();
        let header = Header {
            number_bytes: if params::is_wide(&self.dtype)? { 8 } else { 4 },
            inputs: self.inputs,
            outputs: self.outputs,
            input_lags: self.input_lags,
            output_lags: self.output_lags,
            neighbors: self.neighbors,
            experts: self.filters.len().saturating_sub(1) as u32,
            views: std::array::from_fn::<_, MAX_EXPERTS, _>(|index| {
                self.filters.get(index).map_or(0, |filter| filter.3)
            }),
            rules: Rules {
                scaling_growth: rule("scaling_growth")?,
                scaling_memory: rule("scaling_memory")?,
                scaling_slack: rule("scaling_slack")?,
                feature_limit: rule("feature_limit")?,
                error_limit: rule("error_limit")?,
                loss_decay: rule("loss_decay")?,
                metric_step: rule("metric_step")?,
                metric_patience: rule("metric_patience")?,
                calibration_step: rule("calibration_step")?,
            },
        };
        let specs = self
            .filters
            .iter()
            .map(|(name, inputs, given, _)| params::spec(name, *inputs, given));
        Ok((header, specs.collect::<PyResult<_>>()?))
    }
}

enum Typed {
    Single(Mutex<StreamModel<f32>>),
    Double(Mutex<StreamModel<f64>>),
}

#[pyclass(frozen, module = "kafedge._native")]
pub struct Stream {
    recipe: Recipe,
    typed: Typed,
}

impl Stream {
    fn of<T: Real>(model: StreamModel<T>, typed: fn(Mutex<StreamModel<T>>) -> Typed) -> Self {
        Self {
            recipe: *model.recipe(),
            typed: typed(Mutex::new(model)),
        }
    }
}

/// Borrows the arrays, and lends them to `run`.
fn with_rows<'py, T: Element, Output>(
    x: &Object<'py>,
    y: &Object<'py>,
    weights: Option<&Object<'py>>,
    run: impl FnOnce(Rows<T>) -> PyResult<Output>,
) -> PyResult<Output> {
    let (x, y) = (array::<T, Ix2>("x", x)?, array::<T, Ix2>("y", y)?);
    let weights: Option<PyReadonlyArray1<T>> = weights
        .map(|weights| array("weights", weights))
        .transpose()?;
    let (x, y) = (x.as_array(), y.as_array());
    let scattered = || DataError::new_err("the arrays must be C-contiguous");
    run(Rows {
        count: x.nrows(),
        x: x.to_slice().ok_or_else(scattered)?,
        y: y.to_slice().ok_or_else(scattered)?,
        weights: weights
            .as_ref()
            .map_or(Ok(&[][..]), |weights| weights.as_slice())?,
    })
}

/// A sample's values. A dictionary's are placed by `names`, and those that it lacks are missing.
fn values<T: Real + Element>(
    name: &str,
    given: &Object<'_>,
    names: Option<&Bound<'_, PyTuple>>,
) -> PyResult<Vec<T>> {
    let (Ok(given), Some(names)) = (given.cast::<PyDict>(), names) else {
        return sample(name, given);
    };
    let (mut values, mut found) = (Vec::with_capacity(names.len()), 0);
    for key in names {
        let value = given.get_item(&key)?;
        found += usize::from(value.is_some());
        let refuse =
            |value| DataError::new_err(format!("{key:?} must be a real number, not {value:?}"));
        values.push(match value.filter(|value| !value.is_none()) {
            Some(value) => narrow(name, real(&value).ok_or_else(|| refuse(value))?)?,
            None => T::nan(),
        });
    }
    match found == given.len() {
        true => Ok(values),
        false => Err(DataError::new_err(format!(
            "the sample has {:?}, but the model takes only {names:?}",
            given.keys()
        ))),
    }
}

fn flat<'py, T: Element>(py: Python<'py>, reports: Vec<[T; REPORT]>) -> Object<'py> {
    reports.into_flattened().into_pyarray(py).into_any()
}

#[pymethods]
impl Stream {
    #[new]
    fn new(plan: Plan<'_>) -> PyResult<Self> {
        let (header, specs) = plan.parts()?;
        let model = match header.number_bytes {
            8 => StreamModel::new(header, specs).map(|model| Self::of(model, Typed::Double)),
            _ => StreamModel::new(header, specs).map(|model| Self::of(model, Typed::Single)),
        };
        model.map_err(raise)
    }

    /// The size of the buffer of a model with this recipe.
    #[staticmethod]
    fn bytes_for(plan: Plan<'_>) -> PyResult<usize> {
        let (header, specs) = plan.parts()?;
        let recipe = Recipe::new(header, Specs::Parsed(&specs))
            .map_err(|error| raise(kafedge_batch::FilterError::Stream(error)))?;
        Ok(recipe.words() * header.number_bytes as usize)
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        let model = match Recipe::parse(data)
            .map_err(refusal)?
            .0
            .header()
            .number_bytes
        {
            8 => StreamModel::from_bytes(data).map(|model| Self::of(model, Typed::Double)),
            _ => StreamModel::from_bytes(data).map(|model| Self::of(model, Typed::Single)),
        };
        model.map_err(raise)
    }

    fn to_bytes(&self, py: Python<'_>) -> Vec<u8> {
        shared!(self, |model| locked(py, model).to_bytes())
    }

    fn for_device(&self, py: Python<'_>) -> PyResult<Self> {
        let copy = shared!(self, |model| locked(py, model).copy()).map_err(raise)?;
        Ok(Self::of(copy, Typed::Single))
    }

    #[getter]
    fn n_inputs(&self) -> usize {
        self.recipe.inputs()
    }

    #[getter]
    fn n_outputs(&self) -> usize {
        self.recipe.outputs()
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        if matches!(self.typed, Typed::Double(_)) {
            "float64"
        } else {
            "float32"
        }
    }

    #[getter]
    fn memory_bytes(&self) -> usize {
        self.recipe.words() * self.recipe.header().number_bytes as usize
    }

    fn shares(&self, py: Python<'_>, output: usize) -> Vec<f64> {
        shared!(self, |model| locked(py, model)
            .view()
            .shares(output)
            .map(Real::wide)
            .collect())
    }

    fn means(&self, py: Python<'_>) -> Vec<f64> {
        let outputs = 0..self.recipe.outputs();
        shared!(self, |model| outputs
            .map(|output| locked(py, model).view().level(output).0.wide())
            .collect())
    }

    fn end_sequence(&self, py: Python<'_>) {
        shared!(self, |model| locked(py, model).view().end_sequence());
    }

    /// One output's report as a tuple of floats, or several outputs' as one of arrays.
    #[pyo3(signature = (x, names, y = None, weight = None))]
    fn step<'py>(
        &self,
        x: &Object<'py>,
        names: Option<&Bound<'py, PyTuple>>,
        y: Option<&Object<'py>>,
        weight: Option<&Object<'py>>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        shared!(self, |model| {
            let (py, x) = (x.py(), values("x", x, names)?);
            let targets = match y {
                Some(y) if self.recipe.outputs() == 1 => vec![number("y", y)?],
                Some(y) => sample("y", y)?,
                None => Vec::new(),
            };
            let weight = weight
                .map(|weight| number("sample_weight", weight))
                .transpose()?;
            let row = Rows {
                count: 1,
                x: &x,
                y: &targets,
                weights: weight.as_slice(),
            };
            let reports = locked(py, model).step(row, y.is_some()).map(<[_]>::to_vec);
            match &reports.map_err(raise)?[..] {
                [one] => PyTuple::new(py, one.map(Real::wide)),
                several => PyTuple::new(
                    py,
                    (0..REPORT).map(|part| {
                        PyArray1::from_iter(py, several.iter().map(|report| report[part]))
                    }),
                ),
            }
        })
    }

    #[pyo3(signature = (x, y, weights = None))]
    fn adapt<'py>(
        &self,
        x: &Object<'py>,
        y: &Object<'py>,
        weights: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        shared!(self, |model| with_rows(x, y, weights, |rows| {
            Ok(flat(
                x.py(),
                interruptible(x.py(), |stop| stream::adapt(model, rows, stop))?,
            ))
        }))
    }

    fn simulate<'py>(
        &self,
        x: &Object<'py>,
        y: &Object<'py>,
        spreads: bool,
    ) -> PyResult<Object<'py>> {
        shared!(self, |model| with_rows(x, y, None, |rows| {
            Ok(flat(
                x.py(),
                interruptible(x.py(), |stop| stream::simulate(model, rows, spreads, stop))?,
            ))
        }))
    }

    fn freeze_scaling<'py>(&self, x: &Object<'py>, y: &Object<'py>) -> PyResult<Object<'py>> {
        shared!(self, |model| with_rows(x, y, None, |rows| {
            let features = locked(x.py(), model).freeze_scaling(rows);
            Ok(features.map_err(raise)?.into_pyarray(x.py()).into_any())
        }))
    }

    /// Makes a saved filter, with the scales of its inputs, the last expert of an output.
    fn install(
        &self,
        output: usize,
        scales: &Object<'_>,
        filter: &[u8],
        deviation: &Object<'_>,
    ) -> PyResult<()> {
        let state = Saved::parse(filter).map_err(raise)?.state;
        let installed = shared!(self, |model| {
            let (mut words, deviation) =
                (sample("scales", scales)?, number("deviation", deviation)?);
            words.append(&mut bytemuck::pod_collect_to_vec(state));
            locked(scales.py(), model).view().install(
                output,
                self.recipe.experts() - 1,
                &words,
                deviation,
            )
        });
        installed.ok_or_else(|| SettingError::new_err("the filter does not fit the stream model"))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_STREAM_FEATURES", MAX_FEATURES)?;
    module.add("MAX_OUTPUTS", kafedge_core::spec::MAX_OUTPUTS)?;
    module.add_class::<Stream>()
}
