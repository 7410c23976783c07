//! Runs the device's own runtime over many rows. Every run starts from the model as exported.
//!
//! A run that is told to stop returns early, and leaves its later outputs as they were.

use std::ops::Range;

use kafedge_core::Error;
use kafedge_core::runtime::{Answer, Model, Runtime};

use crate::life::covers;
use crate::{Stop, threads};

/// Enough rows for a thread's task to repay starting a runtime.
const TASK_ROWS: usize = 2048;
/// Threads ask whether to stop after this many tasks.
const WAVE_TASKS: usize = 128;
/// One thread asks after this many samples.
const STOP_ROWS: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Start(#[from] Error),
    #[error("row {0}: {1}")]
    Row(usize, Error),
}

/// Readings row after row, each unit's together and in order of age.
#[derive(Clone, Copy)]
pub struct Fleet<'a> {
    /// Where each unit's rows start, and then the number of rows.
    pub starts: &'a [usize],
    pub ages: &'a [f32],
    pub readings: &'a [f32],
    /// The age at which each unit failed, or NaN. A model that learns takes them in turn.
    pub failures: Option<&'a [f32]>,
}

impl Fleet<'_> {
    fn units(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    fn rows(&self, units: &Range<usize>) -> Range<usize> {
        self.starts[units.start]..self.starts[units.end]
    }

    fn has_shape(&self, rows: usize, columns: usize) -> bool {
        covers(self.starts, rows)
            && (self.ages.len(), self.readings.len()) == (rows, rows * columns)
            && self.failures.is_none_or(|ages| ages.len() == self.units())
    }

    /// Runs these units in turn through one runtime. `answers` starts at their first row.
    fn run(
        &self,
        model: Model<'_>,
        units: Range<usize>,
        answers: &mut [Answer],
        stop: Stop,
    ) -> Result<(), RunError> {
        let (columns, mut answers) = (model.columns(), answers.iter_mut());
        with_runtime(model, |runtime| {
            for unit in units.take_while(|_| !stop()) {
                let rows = self.rows(&(unit..unit + 1));
                runtime.new_unit();
                for (row, answer) in rows.clone().zip(&mut answers) {
                    let reading = &self.readings[row * columns..][..columns];
                    *answer = runtime.step(self.ages[row], reading).map_err(at(row))?;
                }
                if let Some(failures) = self.failures
                    && !failures[unit].is_nan()
                {
                    runtime
                        .unit_failed(failures[unit])
                        .map_err(at(rows.end.saturating_sub(1)))?;
                }
            }
            Ok(())
        })
    }
}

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
    pub fn run_fleet(
        &self,
        fleet: Fleet<'_>,
        mut answers: &mut [Answer],
        stop: Stop,
    ) -> Result<(), RunError> {
        let model = self.model()?;
        if !fleet.has_shape(answers.len(), model.columns()) {
            return Err(Error::WrongWidth.into());
        }
        if fleet.failures.is_some() {
            return fleet.run(model, 0..fleet.units(), answers, stop);
        }

        let (mut tasks, mut units) = (Vec::new(), 0..0);
        while units.end < fleet.units() {
            units.end += 1;
            let rows = fleet.rows(&units).len();
            if rows >= TASK_ROWS || units.end == fleet.units() {
                tasks.push((
                    units.clone(),
                    answers.split_off_mut(..rows).unwrap_or_default(),
                ));
                units.start = units.end;
            }
        }
        for wave in tasks.chunks_mut(WAVE_TASKS).take_while(|_| !stop()) {
            threads::map(wave, |(units, answers)| {
                fleet.run(model, units.clone(), answers, &mut || false)
            })
            .into_iter()
            .collect::<Result<(), _>>()?;
        }
        Ok(())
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

fn at(row: usize) -> impl Fn(Error) -> RunError {
    move |error| RunError::Row(row, error)
}
