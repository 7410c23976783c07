//! Runs the device's own runtime over many rows. Every run starts from the model as exported.

use std::ops::Range;

use kafedge_core::Error;
use kafedge_core::runtime::{Answer, Model, Runtime};
use rayon::prelude::*;

/// Enough rows for a thread's task to repay starting a runtime.
const TASK_ROWS: usize = 4096;

#[derive(Debug, thiserror::Error)]
#[error("row {row}: {error}")]
pub struct RowError {
    pub row: usize,
    pub error: Error,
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

    pub fn bytes(&self) -> &[u8] {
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
        with_runtime(self.model()?, work)?
    }

    /// An answer for each reading. Units run in parallel, unless they are learned from.
    pub fn run_fleet(&self, fleet: Fleet<'_>, answers: &mut [Answer]) -> Result<(), RowError> {
        let model = self.model().map_err(at(0))?;
        let Fleet {
            starts,
            ages,
            readings,
            failures,
        } = fleet;
        let units = starts.len().saturating_sub(1);
        let columns = model.columns();
        if !starts.is_sorted()
            || (starts.first(), starts.last()) != (Some(&0), Some(&ages.len()))
            || (answers.len(), readings.len()) != (ages.len(), ages.len() * columns)
            || failures.is_some_and(|failures| failures.len() != units)
        {
            return Err(at(0)(Error::WrongWidth));
        }

        let run_units = |runtime: &mut Runtime<'_>, units: Range<usize>, answers: &mut [Answer]| {
            let mut answers = answers.iter_mut();
            for unit in units {
                runtime.new_unit();
                for (row, answer) in (starts[unit]..starts[unit + 1]).zip(&mut answers) {
                    let reading = &readings[row * columns..][..columns];
                    *answer = runtime.step(ages[row], reading).map_err(at(row))?;
                }
                if let Some(age) = failures.map(|ages| ages[unit]).filter(|age| !age.is_nan()) {
                    Err::<(), _>(Error::NeedsLearning)
                        .map(|()| drop(age))
                        .map_err(at(starts[unit + 1].saturating_sub(1)))?;
                }
            }
            Ok(())
        };
        let task_rows = if failures.is_some() {
            ages.len()
        } else {
            TASK_ROWS
        };
        let (mut tasks, mut first, mut rest) = (Vec::new(), 0, answers);
        for end in 1..=units {
            let rows = starts[end] - starts[first];
            if rows >= task_rows || end == units {
                tasks.push((first..end, rest.split_off_mut(..rows).unwrap_or_default()));
                first = end;
            }
        }
        first_error(tasks.into_par_iter().map(|(units, answers)| {
            with_runtime(model, |runtime| run_units(runtime, units, answers)).map_err(at(0))?
        }))
    }

    /// A plain filter's output for each row of `x`, taken as one sequence. With `y`, it learns
    /// each row after predicting it.
    pub fn run_samples(
        &self,
        x: &[f32],
        y: Option<&[f32]>,
        outputs: &mut [f32],
    ) -> Result<(), RowError> {
        let model = self.model().map_err(at(0))?;
        if x.len() != outputs.len() * model.columns() || y.is_some_and(|y| y.len() != outputs.len())
        {
            return Err(at(0)(Error::WrongWidth));
        }
        let rows = x.chunks_exact(model.columns()).zip(outputs);
        with_runtime(model, |runtime| {
            for (row, (x, output)) in rows.enumerate() {
                let result = match y {
                    Some(y) => Err(Error::NeedsLearning).map(|()| y[row]),
                    None => runtime.predict(x),
                };
                *output = result.map_err(at(row))?;
            }
            Ok(())
        })
        .map_err(at(0))?
    }
}

fn with_runtime<T>(model: Model<'_>, work: impl FnOnce(&mut Runtime<'_>) -> T) -> Result<T, Error> {
    let mut memory = vec![0.0; model.memory_words()];
    Ok(work(&mut Runtime::new(model, &mut memory)?))
}

fn at(row: usize) -> impl Fn(Error) -> RowError {
    move |error| RowError { row, error }
}

/// The earliest row's error, whichever thread met its own first.
fn first_error(
    results: impl ParallelIterator<Item = Result<(), RowError>>,
) -> Result<(), RowError> {
    results.find_map_first(Result::err).map_or(Ok(()), Err)
}
