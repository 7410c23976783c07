//! What a filter refuses, before anything changes.

use kafedge_core::{Cpu, Param, Real, Spec, within_limit};
use ndarray::{ArrayView1, ArrayView2};

use crate::adaptive::AdaptiveFilter;
use crate::blocked::Number;
use crate::error::FilterError;
use crate::samples::Samples;

/// Rows of inputs, with their targets row after row and their weights, if they have any.
#[derive(Clone, Copy)]
pub struct Batch<'a, T> {
    pub x: ArrayView2<'a, T>,
    pub y: Option<ArrayView1<'a, T>>,
    pub weights: Option<ArrayView1<'a, T>>,
}

impl<'a, T: Real> Batch<'a, T> {
    pub fn new(x: ArrayView2<'a, T>, y: Option<ArrayView1<'a, T>>) -> Self {
        Self {
            x,
            y,
            weights: None,
        }
    }

    /// Checks the arrays, and lends them to `run` as rows.
    pub(crate) fn with_samples<Output>(
        &self,
        spec: &Spec,
        run: impl FnOnce(Samples<T>) -> Result<Output, FilterError>,
    ) -> Result<Output, FilterError> {
        let ((rows, width), outputs) = (self.x.dim(), spec.outputs());
        check_width(spec, width)?;
        check_length(rows, "y", self.y, outputs)?;
        check_length(rows, "weights", self.weights, 1)?;
        let x = self.x.as_standard_layout();
        let x = x.as_slice().expect("standard layout");
        let columns = [&self.y, &self.weights]
            .map(|column| column.as_ref().map(|column| column.as_standard_layout()));
        let [y, weights] = columns.each_ref().map(|column| {
            column
                .as_ref()
                .and_then(|column| column.as_slice())
                .unwrap_or_default()
        });
        check_values(x, |index| {
            format!("X[{}, {}]", index / width, index % width)
        })?;
        check_values(y, |index| format!("y[{}]", index / outputs))?;
        check_weights(weights)?;
        run(Samples {
            x,
            y,
            weights,
            width,
            outputs,
        })
    }
}

impl<T: Number> AdaptiveFilter<T> {
    pub(crate) fn with_rows<Output>(
        &mut self,
        x: ArrayView2<T>,
        run: impl FnOnce(&mut Self, Samples<T>) -> Result<Output, FilterError>,
    ) -> Result<Output, FilterError> {
        Batch::new(x, None).with_samples(&self.spec().clone(), |samples| run(self, samples))
    }

    pub(crate) fn check_one(&self, x: &[T]) -> Result<(), FilterError> {
        check_width(self.spec(), x.len())?;
        check_values(x, |index| format!("x[{index}]"))
    }

    /// Under a criterion, nobody knows beforehand how many rows will need room.
    pub(crate) fn check_room(&mut self, rows: usize) -> Result<(), FilterError> {
        let needs_room = self.spec().keeps_every_sample() && !self.spec().has(Param::Criterion);
        match needs_room && rows > self.unsettled().dictionary.room() {
            true => Err(self.over_budget(rows)),
            false => Ok(()),
        }
    }

    pub(crate) fn over_budget(&mut self, rows: usize) -> FilterError {
        let (kind, budget, samples) = (
            self.spec().kind(),
            self.spec().budget(),
            self.unsettled().dictionary.size() + rows,
        );
        let bytes = self
            .spec()
            .words_at_budget(samples)
            .saturating_mul(size_of::<T>());
        FilterError::Budget {
            kind,
            samples,
            bytes,
            budget,
        }
    }
}

fn check_width(spec: &Spec, found: usize) -> Result<(), FilterError> {
    match spec.inputs() {
        expected if expected == found => Ok(()),
        expected => Err(FilterError::Width { found, expected }),
    }
}

/// Refuses the first value that no filter takes; `place` words its index.
pub(crate) fn check_values<T: Real>(
    values: &[T],
    place: impl Fn(usize) -> String,
) -> Result<(), FilterError> {
    // A sum of squares is the quickest pass, and nearly always settles it.
    if Cpu::detect().square_length(values) < T::LIMIT * T::LIMIT {
        return Ok(());
    }
    let Some(index) = values.iter().position(|&value| !within_limit(&[value])) else {
        return Ok(());
    };
    let [value, limit] = [values[index], T::LIMIT].map(as_written);
    Err(FilterError::Value {
        place: place(index),
        value,
        limit,
    })
}

/// As `check_values`, where NaN marks a missing value.
pub(crate) fn check_present<T: Real>(
    values: &[T],
    place: impl Fn(usize) -> String,
) -> Result<(), FilterError> {
    let Some(index) = values.iter().position(|value| value.abs() > T::LIMIT) else {
        return Ok(());
    };
    let [value, limit] = [values[index], T::LIMIT].map(as_written);
    Err(FilterError::OutOfRange {
        place: place(index),
        value,
        limit,
    })
}

/// Printing and parsing keeps an f32 as short as it was written.
fn as_written<T: Real>(value: T) -> f64 {
    format!("{value:?}").parse().unwrap_or(f64::NAN)
}

fn check_length<T>(
    rows: usize,
    name: &'static str,
    column: Option<ArrayView1<T>>,
    per_row: usize,
) -> Result<(), FilterError> {
    match column.map(|column| column.len()) {
        Some(length) if length != rows * per_row => Err(FilterError::Length {
            rows,
            name,
            found: length / per_row,
        }),
        _ => Ok(()),
    }
}

pub(crate) fn check_weights<T: Real>(weights: &[T]) -> Result<(), FilterError> {
    check_values(weights, |index| format!("weights[{index}]"))?;
    match weights.iter().position(|&weight| weight < T::zero()) {
        Some(row) => Err(FilterError::NegativeWeight {
            row,
            value: weights[row].wide(),
        }),
        None => Ok(()),
    }
}
