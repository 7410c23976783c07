//! Builds and runs device models.

use kafedge_batch::edge::{Grid, Kernel, OwnedModel, Sum};
use kafedge_batch::fleet::Fleet;
use kafedge_core::format::Tag;
use kafedge_core::runtime::sum::Form;
use kafedge_core::runtime::sum::grid::Width;
use kafedge_core::runtime::{Model, Part};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Ages, row_major, unit_starts};
use crate::error::{SettingError, refusal};
use crate::interrupt::interruptible;
use crate::life::{Table, answer_row, table};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<EdgeModel>()?;
    module.add_function(wrap_pyfunction!(grid_around, module)?)?;
    module.add_function(wrap_pyfunction!(quanta_per_step, module)?)?;
    module.add_function(wrap_pyfunction!(round_to_grid, module)?)?;
    module.add_function(wrap_pyfunction!(encode_sum, module)?)?;
    module.add_function(wrap_pyfunction!(encode_learner, module)?)?;
    module.add_function(wrap_pyfunction!(seal, module)?)
}

fn precision_name(width: Width) -> String {
    format!("{width:?}").to_lowercase()
}

fn width(precision: &str) -> PyResult<Width> {
    [Width::Int8, Width::Int16]
        .into_iter()
        .find(|&width| precision_name(width) == precision)
        .ok_or_else(|| SettingError::new_err(format!("a grid is int8 or int16, not {precision:?}")))
}

#[pyfunction]
fn quanta_per_step(precision: &str) -> PyResult<i16> {
    Ok(width(precision)?.quanta_per_step())
}

#[derive(FromPyObject)]
struct PyGrid {
    origin: Vec<f64>,
    step: f64,
    precision: String,
}

impl PyGrid {
    fn for_inputs(self, inputs: usize) -> PyResult<Grid> {
        if self.origin.len() != inputs {
            return Err(refusal(kafedge_core::Error::WrongWidth));
        }
        Ok(Grid {
            width: width(&self.precision)?,
            origin: self.origin.into(),
            step: self.step,
        })
    }
}

#[pyfunction]
fn grid_around(
    centers: PyReadonlyArray2<'_, f64>,
    bandwidth: f64,
    precision: &str,
) -> PyResult<(Vec<f64>, f64)> {
    let grid = Grid::around(centers.as_array(), bandwidth, width(precision)?);
    Ok((grid.origin.to_vec(), grid.step))
}

#[pyfunction]
fn round_to_grid<'py>(
    grid: PyGrid,
    centers: PyReadonlyArray2<'py, f64>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let grid = grid.for_inputs(centers.as_array().ncols())?;
    Ok(grid.round(centers.as_array()).into_pyarray(centers.py()))
}

/// `kafedge.format.kernel_sum.KernelSum`.
#[derive(FromPyObject)]
struct PySum<'py> {
    centers: PyReadonlyArray2<'py, f64>,
    weights: PyReadonlyArray2<'py, f64>,
    bandwidths: Vec<f64>,
    polynomial: Option<(f64, u32)>,
    feedback: f64,
    previous: f64,
    grid: Option<PyGrid>,
}

#[pyfunction]
fn encode_sum(sum: PySum<'_>, split: u16) -> PyResult<Vec<u8>> {
    let centers = sum.centers.as_array();
    let kernel = match sum.polynomial {
        Some((offset, degree)) => Kernel::Polynomial { offset, degree },
        None => Kernel::Gaussian(
            sum.grid
                .map(|grid| grid.for_inputs(centers.ncols()))
                .transpose()?,
        ),
    };
    let sum = Sum {
        kernel,
        bandwidths: &sum.bandwidths,
        centers,
        weights: sum.weights.as_array(),
        feedback: sum.feedback,
        previous: sum.previous,
        split,
    };
    sum.encode().map_err(refusal)
}

#[pyfunction]
fn encode_learner(record_rows: u32, filter: &[u8]) -> Vec<u8> {
    kafedge_batch::edge::learner_section(record_rows, filter)
}

#[pyfunction]
fn seal(sections: Vec<(Tag, Vec<u8>)>, samples: PyReadonlyArray2<'_, f32>) -> PyResult<Vec<u8>> {
    let sections: Vec<_> = sections
        .iter()
        .map(|(tag, data)| (*tag, &data[..]))
        .collect();
    let (py, samples) = (samples.py(), samples.as_array());
    let file = py.detach(|| kafedge_batch::edge::seal(&sections, samples));
    file.map_err(refusal)
}

#[pyclass(frozen, module = "kafedge._native")]
struct EdgeModel(OwnedModel);

impl EdgeModel {
    fn model(&self) -> PyResult<Model<'_>> {
        self.0.model().map_err(refusal)
    }

    fn run_samples<'py>(
        &self,
        x: PyReadonlyArray2<'py, f32>,
        y: Option<&[f32]>,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let (py, rows) = (x.py(), x.as_array().nrows());
        let (x, mut outputs) = (row_major(&x)?, vec![0.0; rows]);
        interruptible(py, |stop| Ok(self.0.run_samples(x, y, &mut outputs, stop)))?
            .map_err(refusal)?;
        Ok(outputs.into_pyarray(py))
    }
}

#[pymethods]
impl EdgeModel {
    #[new]
    fn new(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        let model = py.detach(|| OwnedModel::new(data)).map_err(refusal)?;
        py.detach(|| model.run(|runtime| runtime.self_test()))
            .map_err(refusal)?;
        Ok(Self(model))
    }

    #[getter]
    fn id(&self) -> PyResult<u32> {
        Ok(self.model()?.id())
    }

    #[getter]
    fn columns(&self) -> PyResult<usize> {
        Ok(self.model()?.columns())
    }

    #[getter]
    fn has_life(&self) -> PyResult<bool> {
        Ok(self.model()?.has_life())
    }

    #[getter]
    fn is_stream(&self) -> PyResult<bool> {
        Ok(self.model()?.is_stream())
    }

    #[getter]
    fn outputs(&self) -> PyResult<usize> {
        Ok(self.model()?.outputs())
    }

    #[getter]
    fn learns(&self) -> PyResult<bool> {
        Ok(self.model()?.learns())
    }

    #[getter]
    fn precision(&self) -> PyResult<String> {
        Ok(match self.model()?.sum().map(|sum| sum.form()) {
            Some(Form::Grid(width)) => precision_name(width),
            _ => "f32".into(),
        })
    }

    #[getter]
    fn memory_bytes(&self) -> PyResult<usize> {
        Ok(self.model()?.memory_words() * size_of::<f32>())
    }

    #[getter]
    fn state_bytes(&self) -> PyResult<(usize, usize)> {
        let model = self.model()?;
        Ok(Part::ALL.map(|part| model.state_bytes(part)).into())
    }

    #[pyo3(signature = (starts, ages, readings, failures=None))]
    fn run_fleet<'py>(
        &self,
        starts: PyReadonlyArray1<'py, i64>,
        ages: Ages<'py>,
        readings: PyReadonlyArray2<'py, f32>,
        failures: Option<PyReadonlyArray1<'py, f32>>,
    ) -> PyResult<Table<'py>> {
        let py = starts.py();
        let fleet = Fleet {
            starts: &unit_starts(&starts),
            ages: &ages.doubles()?,
            readings: row_major(&readings)?,
        };
        let failures = failures.as_ref().map(|ages| ages.as_slice()).transpose()?;
        let answers = interruptible(py, |stop| Ok(self.0.run_fleet(fleet, failures, stop)))?;
        let answers = answers.map_err(refusal)?;
        table(
            py,
            answers.len(),
            answers.iter().flat_map(answer_row).collect(),
        )
    }

    fn run_stream<'py>(
        &self,
        x: PyReadonlyArray2<'py, f32>,
        y: PyReadonlyArray2<'py, f32>,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let (py, x, y) = (x.py(), row_major(&x)?, row_major(&y)?);
        let reports = interruptible(py, |stop| Ok(self.0.run_stream(x, y, stop)))?;
        Ok(reports.map_err(refusal)?.into_pyarray(py))
    }

    fn predict<'py>(&self, x: PyReadonlyArray2<'py, f32>) -> PyResult<Bound<'py, PyArray1<f32>>> {
        self.run_samples(x, None)
    }

    fn adapt<'py>(
        &self,
        x: PyReadonlyArray2<'py, f32>,
        y: PyReadonlyArray1<'py, f32>,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        self.run_samples(x, Some(y.as_slice()?))
    }
}
