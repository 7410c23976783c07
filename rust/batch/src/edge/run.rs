//! Runs the device's own runtime over many rows. Every run starts from the model as exported.
//!
//! A run that is told to stop returns early, without its later outputs.

use std::ops::Range;

use kafedge_core::Error;
use kafedge_core::runtime::{Answer, Model, Runtime};

use crate::Stop;
use crate::fleet::{Fleet, RunError, at};

/// A run asks whether to stop after this many samples.
const STOP_ROWS: usize = 64;

/// A checked `model.bin` in aligned memory.
pub struct OwnedModel {
    words: Vec<u32>,
    length: usize,
}

impl OwnedModel {
    /// Checks everything but the known answers.
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        let owned = Self {
            words: bytemuck::pod_collect_to_vec(bytes),
            length: bytes.len(),
        };
        owned.model()?;
        Ok(owned)
    }

    fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length]
    }

    pub fn model(&self) -> Result<Model<'_>, Error> {
        Model::parse(self.bytes())
    }

    /// Calls `work` on a new runtime.
    pub fn run<T>(
        &self,
        work: impl FnOnce(&mut Runtime<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        with_runtime(self.model()?, work)
    }

    /// An answer for each reading. Units run in parallel, unless they are learned from.
    ///
    /// `failures` has the age at which each unit failed, or NaN. A model learns them in turn.
    pub fn run_fleet(
        &self,
        fleet: Fleet<'_>,
        failures: Option<&[f32]>,
        stop: Stop,
    ) -> Result<Vec<Answer>, RunError> {
        let model = self.model()?;
        fleet.check(model.columns())?;
        match failures {
            Some(ages) if ages.len() != fleet.units() => Err(Error::WrongWidth.into()),
            Some(_) => run_units(model, fleet, 0..fleet.units(), failures, stop),
            None => {
                let run = |units| run_units(model, fleet, units, None, &mut || false);
                Ok(fleet.map(stop, run)?.concat())
            }
        }
    }

    /// A stream model's reports, as it learns each row of `y` after predicting it from `x`.
    pub fn run_stream(&self, x: &[f32], y: &[f32], stop: Stop) -> Result<Vec<f32>, RunError> {
        let model = self.model()?;
        let (columns, rows) = (model.columns(), y.chunks(model.outputs()).enumerate());
        with_runtime(model, |runtime| {
            let mut reports = Vec::new();
            for (row, y) in rows.take_while(|(row, _)| row % STOP_ROWS != 0 || !stop()) {
                let x = x
                    .get(row * columns..(row + 1) * columns)
                    .ok_or(Error::WrongWidth)?;
                reports.extend(runtime.stream(x, Some(y)).map_err(at(row))?.as_flattened());
            }
            Ok(reports)
        })
    }

    /// A plain filter's output for each row of `x`, taken as one sequence. With `y`, it learns
    /// each row after predicting it.
    pub fn run_samples(
        &self,
        x: &[f32],
        y: Option<&[f32]>,
        outputs: &mut [f32],
        stop: Stop,
    ) -> Result<(), RunError> {
        let model = self.model()?;
        if x.len() != outputs.len() * model.columns() || y.is_some_and(|y| y.len() != outputs.len())
        {
            return Err(Error::WrongWidth.into());
        }
        let rows = x.chunks_exact(model.columns()).zip(outputs).enumerate();
        with_runtime(model, |runtime| {
            for (row, (x, output)) in rows.take_while(|(row, _)| row % STOP_ROWS != 0 || !stop()) {
                let result = match y {
                    Some(y) => runtime.learn(x, y[row]),
                    None => runtime.predict(x),
                };
                *output = result.map_err(at(row))?;
            }
            Ok(())
        })
    }
}

fn with_runtime<T, E: From<Error>>(
    model: Model<'_>,
    work: impl FnOnce(&mut Runtime<'_>) -> Result<T, E>,
) -> Result<T, E> {
    let mut memory = vec![0.0; model.memory_words()];
    work(&mut Runtime::new(model, &mut memory)?)
}

fn run_units(
    model: Model<'_>,
    fleet: Fleet<'_>,
    units: Range<usize>,
    failures: Option<&[f32]>,
    stop: Stop,
) -> Result<Vec<Answer>, RunError> {
    with_runtime(model, |runtime| {
        let mut answers = Vec::new();
        for unit in units.take_while(|_| !stop()) {
            runtime.new_unit();
            for row in fleet.rows(unit) {
                let reading = fleet.reading(row, model.columns());
                answers.push(
                    runtime
                        .step_f64(fleet.ages[row], reading)
                        .map_err(at(row))?,
                );
            }
            if let Some(age) = failures.map(|ages| ages[unit]).filter(|age| !age.is_nan()) {
                let last = fleet.rows(unit).end.saturating_sub(1);
                runtime.unit_failed(age).map_err(at(last))?;
            }
        }
        Ok(answers)
    })
}
