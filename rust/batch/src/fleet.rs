//! Units' readings, and the walk over them that every run of a life model shares.

use std::ops::Range;

use kafedge_core::Error;

use crate::{Stop, threads};

/// Enough rows for a thread's task to repay starting a model.
const TASK_ROWS: usize = 2048;
/// Threads ask whether to stop after this many tasks.
const WAVE_TASKS: usize = 128;

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Start(#[from] Error),
    #[error("row {0}: {1}")]
    Row(usize, Error),
}

/// Rows of an age and a reading, each unit's together and in order.
#[derive(Clone, Copy)]
pub struct Fleet<'a> {
    /// Where each unit's rows start, and then the number of rows.
    pub starts: &'a [usize],
    pub ages: &'a [f64],
    pub readings: &'a [f32],
}

impl Fleet<'_> {
    pub fn units(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    pub fn rows(&self, unit: usize) -> Range<usize> {
        self.starts[unit]..self.starts[unit + 1]
    }

    /// Fails unless the units take up all the rows, and every row has a reading this wide.
    pub fn check(&self, columns: usize) -> Result<(), Error> {
        let (starts, rows) = (self.starts, self.ages.len());
        let has_readings = self.readings.len() == rows * columns;
        let covered = starts.first() == Some(&0) && starts.last() == Some(&rows);
        (has_readings && covered && starts.is_sorted())
            .then_some(())
            .ok_or(Error::WrongWidth)
    }

    pub fn reading(&self, row: usize, columns: usize) -> &[f32] {
        &self.readings[row * columns..][..columns]
    }

    /// Runs groups of units in parallel, and returns their results in order.
    /// If it is told to stop, the later ones are left out.
    pub fn map<Output: Send>(
        &self,
        stop: Stop,
        run: impl Fn(Range<usize>) -> Result<Output, RunError> + Send + Sync,
    ) -> Result<Vec<Output>, RunError> {
        let (mut tasks, mut first) = (Vec::new(), 0);
        for end in 1..=self.units() {
            if self.starts[end] - self.starts[first] >= TASK_ROWS || end == self.units() {
                tasks.push(first..end);
                first = end;
            }
        }
        (tasks.chunks(WAVE_TASKS).take_while(|_| !stop()))
            .flat_map(|wave| threads::map(wave.iter().cloned(), &run))
            .collect()
    }
}

pub(crate) fn at(row: usize) -> impl Fn(Error) -> RunError {
    move |error| RunError::Row(row, error)
}
