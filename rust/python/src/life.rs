//! Writes the life model's stages, and runs them on the host.

use std::collections::{BTreeMap, HashMap};

use kafedge_batch::fleet::Fleet;
use kafedge_batch::life::Run;
use kafedge_core::pipeline::stage::{Layout, write_records};
use kafedge_core::pipeline::{Answer, Outlook, Regimes, SECTIONS, STATE, View, status};
use kafedge_core::{Error, Saved};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use crate::arrays::{Ages, row_major, unit_starts};
use crate::error::{raise, refusal};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Pipeline>()?;
    module.add_function(wrap_pyfunction!(write_stage, module)?)?;
    module.add_function(wrap_pyfunction!(write_state, module)?)?;
    module.add_function(wrap_pyfunction!(locate_regimes, module)?)?;
    let fields = |(name, _, layout): &(&'static str, _, Layout)| {
        (*name, [&[layout.constants], layout.tables].concat())
    };
    let stages: BTreeMap<_, _> = SECTIONS.iter().map(fields).collect();
    module.add("STAGE_FIELDS", stages)?;
    module.add("STATE_FIELDS", STATE)?;
    module.add("STATUS_NAMES", status::NAMES)
}

pub type Table<'py> = Bound<'py, PyArray2<f32>>;
type Fields<'py> = HashMap<String, PyReadonlyArray1<'py, f32>>;

/// Values, row after row, as an array of so many rows.
pub fn table(py: Python<'_>, rows: usize, values: Vec<f32>) -> PyResult<Table<'_>> {
    let shape = (rows, values.len().checked_div(rows).unwrap_or(0));
    let array = Array2::from_shape_vec(shape, values).map_err(|_| refusal(Error::WrongWidth))?;
    Ok(array.into_pyarray(py))
}

pub fn answer_row(answer: &Answer) -> [f32; 4] {
    [answer.rul, answer.lower, answer.upper, answer.status as f32]
}

#[pyfunction]
fn write_stage(name: &str, fields: Fields<'_>) -> PyResult<(String, Vec<u8>)> {
    let stage = SECTIONS.iter().find(|(known, ..)| *known == name);
    let (_, tag, layout) = stage.ok_or_else(|| PyKeyError::new_err(name.to_owned()))?;
    let mut bytes = Vec::new();
    let field = |name: &str| fields.get(name)?.as_slice().ok();
    let written = layout.write(field, |word| bytes.extend(word.to_le_bytes()));
    written.map_err(PyKeyError::new_err)?;
    Ok((String::from_utf8_lossy(tag).into(), bytes))
}

#[pyfunction]
fn write_state(fields: Fields<'_>) -> PyResult<Vec<u8>> {
    let mut bytes = Vec::new();
    let field = |name: &str| fields.get(name)?.as_slice().ok();
    for names in STATE {
        let count = field(names[0]).ok_or(PyKeyError::new_err(names[0]))?.len();
        write_records(names, count, &field, &mut |word| {
            bytes.extend(word.to_le_bytes())
        })
        .map_err(PyKeyError::new_err)?;
    }
    Ok(bytes)
}

#[pyfunction]
fn locate_regimes<'py>(
    section: &[u8],
    conditions: PyReadonlyArray2<'py, f32>,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let words: Vec<f32> = bytemuck::pod_collect_to_vec(section);
    let regimes = Regimes::read(&words).ok_or_else(|| refusal(Error::Malformed))?;
    let rows = row_major(&conditions)?.chunks_exact(regimes.scales.len().max(1));
    let nearest = rows.map(|row| regimes.locate(row, &mut 0.0, &mut []).0);
    let places = nearest.map(|regime| regime.map_or(-1, |place| place as i64));
    Ok(PyArray1::from_iter(conditions.py(), places))
}

/// `kafedge.pipeline.Rows`.
#[derive(FromPyObject)]
pub struct Rows<'py> {
    starts: PyReadonlyArray1<'py, i64>,
    ages: Ages<'py>,
    readings: PyReadonlyArray2<'py, f32>,
    wanted: Option<PyReadonlyArray1<'py, bool>>,
}

impl Rows<'_> {
    /// Calls `work` with the fleet, its wanted rows and their count, without the GIL.
    fn run<Output: Send, Failure: crate::error::Refusal + Send>(
        &self,
        work: impl FnOnce(Fleet, Option<&[bool]>) -> Result<Output, Failure> + Send,
    ) -> PyResult<(usize, Output)> {
        let fleet = Fleet {
            starts: &unit_starts(&self.starts),
            ages: &self.ages.doubles()?,
            readings: row_major(&self.readings)?,
        };
        let wanted = self.wanted.as_ref().map(|it| it.as_slice()).transpose()?;
        let count = wanted.map_or(fleet.ages.len(), |it| it.iter().filter(|&&row| row).count());
        let output = self.starts.py().detach(|| work(fleet, wanted));
        Ok((count, output.map_err(refusal)?))
    }
}

#[pyclass(frozen, module = "kafedge._native")]
struct Pipeline(kafedge_batch::life::Pipeline);

/// Each answer, and then its outlook.
fn rows_of(run: &Run) -> Vec<f32> {
    let mut rows = Vec::with_capacity(run.answers.len() * (4 + Outlook::FIELDS.len()));
    for (answer, outlook) in &run.answers {
        rows.extend(answer_row(answer));
        rows.extend_from_slice(bytemuck::cast_slice(&[*outlook]));
    }
    rows
}

fn outlooks<'a>(array: &'a PyReadonlyArray2<f32>) -> PyResult<&'a [Outlook]> {
    bytemuck::try_cast_slice(row_major(array)?).map_err(|_| refusal(Error::WrongWidth))
}

#[pymethods]
impl Pipeline {
    #[new]
    #[pyo3(signature = (file, filter=None))]
    fn new(file: &[u8], filter: Option<&[u8]>) -> PyResult<Self> {
        let pipeline = kafedge_batch::life::Pipeline::new(file).map_err(refusal)?;
        let Some(filter) = filter else {
            return Ok(Self(pipeline));
        };
        let saved = Saved::parse(filter).map_err(raise)?;
        pipeline.with_filter(&saved).map(Self).map_err(raise)
    }

    #[getter]
    fn state_words(&self) -> PyResult<usize> {
        Ok(1 + self.0.life().map_err(refusal)?.state_words())
    }

    #[getter]
    fn probabilities(&self) -> PyResult<Vec<f32>> {
        Ok(self.0.life().map_err(refusal)?.probabilities().to_vec())
    }

    fn test_readings<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        let life = self.0.life().map_err(refusal)?;
        let mut readings = vec![0.0; life.test_rows() * life.columns()];
        for (row, reading) in readings.chunks_mut(life.columns().max(1)).enumerate() {
            life.test_reading(row, reading);
        }
        table(py, life.test_rows(), readings)
    }

    fn observe<'py>(&self, py: Python<'py>, rows: Rows, view: &str) -> PyResult<Table<'py>> {
        let view = match view {
            "tracks" => View::Tracks,
            "features" => View::Features,
            "expected" => View::Expected,
            "cleaned" => View::Cleaned,
            "residuals" => View::Residuals,
            _ => return Err(PyKeyError::new_err(view.to_owned())),
        };
        let (count, shown) = rows.run(|fleet, wanted| self.0.observe(fleet, wanted, view))?;
        table(py, count, shown)
    }

    fn project<'py>(
        &self,
        tracks: PyReadonlyArray2<'py, f32>,
        flags: PyReadonlyArray1<u32>,
    ) -> PyResult<Table<'py>> {
        let (life, flags) = (self.0.life().map_err(refusal)?, flags.as_slice()?);
        let rows = row_major(&tracks)?.chunks_exact(tracks.as_array().ncols().max(1));
        let mut features = vec![0.0; flags.len() * life.features()];
        for ((row, &flags), out) in rows
            .zip(flags)
            .zip(features.chunks_mut(life.features().max(1)))
        {
            life.project(row, flags, out);
        }
        table(tracks.py(), flags.len(), features)
    }

    #[pyo3(signature = (rows, states=None))]
    fn run<'py>(
        &self,
        py: Python<'py>,
        rows: Rows,
        states: Option<PyReadonlyArray2<f32>>,
    ) -> PyResult<(Table<'py>, Table<'py>)> {
        let units = states.as_ref().map_or(0, |it| it.as_array().nrows());
        let states = states.as_ref().map(row_major).transpose()?;
        let (count, run) = rows.run(|fleet, wanted| self.0.run(fleet, wanted, states))?;
        Ok((
            table(py, count, rows_of(&run))?,
            table(py, units, run.states)?,
        ))
    }

    /// One reading, without the cost of arrays.
    fn step(&self, state: &[u8], age: f64, reading: &[u8]) -> PyResult<(Vec<u8>, Vec<u8>)> {
        let fleet = Fleet {
            starts: &[0, 1],
            ages: &[age],
            readings: &bytemuck::pod_collect_to_vec(reading),
        };
        let state: Vec<f32> = bytemuck::pod_collect_to_vec(state);
        let run = self.0.run(fleet, None, Some(&state)).map_err(refusal)?;
        let bytes = |words: &[f32]| bytemuck::cast_slice(words).to_vec();
        Ok((bytes(&run.states), bytes(&rows_of(&run))))
    }

    fn quantiles<'py>(&self, at: PyReadonlyArray2<'py, f32>) -> PyResult<Table<'py>> {
        let (life, outlooks, mut lives) = (self.0.life().map_err(refusal)?, outlooks(&at)?, vec![]);
        for outlook in outlooks {
            life.quantiles(outlook, |quantile| lives.push(quantile));
        }
        table(at.py(), outlooks.len(), lives)
    }

    fn failure_probabilities<'py>(
        &self,
        at: PyReadonlyArray2<'py, f32>,
        times: Vec<f32>,
    ) -> PyResult<Table<'py>> {
        let (life, outlooks) = (self.0.life().map_err(refusal)?, outlooks(&at)?);
        let pairs = outlooks
            .iter()
            .flat_map(|outlook| times.iter().map(move |&time| (outlook, time)));
        let risks = pairs.map(|(outlook, time)| life.failure_probability(outlook, time));
        table(
            at.py(),
            outlooks.len(),
            risks.collect::<Result<_, _>>().map_err(refusal)?,
        )
    }
}
