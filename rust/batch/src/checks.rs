//! What a filter refuses, before anything changes.

use kafedge_core::{Cpu, Real, within_limit};
use ndarray::{ArrayView1, ArrayView2};

use crate::adaptive::AdaptiveFilter;
use crate::blocked::Number;
use crate::error::FilterError;
use crate::samples::Samples;

impl<T: Number> AdaptiveFilter<T> {
    /// Checks the arrays, and lends them to `run` as rows.
    pub(crate) fn with_samples<Output>(
        &mut self,
        x: ArrayView2<T>,
        y: Option<ArrayView1<T>>,
        run: impl FnOnce(&mut Self, Samples<T>) -> Result<Output, FilterError>,
    ) -> Result<Output, FilterError> {
        let (rows, width) = x.dim();
        self.check_width(width)?;
        if let Some(y) = y {
            check_length(rows, "y", y.len())?;
            self.check_room(rows)?;
        }
        let (x, y) = (
            x.as_standard_layout(),
            y.as_ref().map(|y| y.as_standard_layout()),
        );
        let x = x.as_slice().expect("standard layout");
        let y = y.as_ref().and_then(|y| y.as_slice()).unwrap_or_default();
        check_values(x, |index| {
            format!("X[{}, {}]", index / width, index % width)
        })?;
        check_values(y, |index| format!("y[{index}]"))?;
        run(self, Samples { x, y, width })
    }

    pub(crate) fn check_one(&self, x: &[T]) -> Result<(), FilterError> {
        self.check_width(x.len())?;
        check_values(x, |index| format!("x[{index}]"))
    }

    fn check_width(&self, found: usize) -> Result<(), FilterError> {
        let expected = self.spec().inputs();
        if found == expected {
            Ok(())
        } else {
            Err(FilterError::Width { found, expected })
        }
    }

    pub(crate) fn check_room(&mut self, rows: usize) -> Result<(), FilterError> {
        if !self.spec().keeps_every_sample() || rows <= self.unsettled().dictionary.room() {
            return Ok(());
        }
        let (kind, budget, samples) = (
            self.spec().kind(),
            self.spec().budget(),
            self.unsettled().dictionary.size() + rows,
        );
        let bytes = self
            .spec()
            .words_at_budget(samples)
            .saturating_mul(size_of::<T>());
        Err(FilterError::Budget {
            kind,
            samples,
            bytes,
            budget,
        })
    }
}

/// Refuses the first value that no filter takes; `place` words its index.
pub(crate) fn check_values<T: Real>(
    values: &[T],
    place: impl Fn(usize) -> String,
) -> Result<(), FilterError> {
    // A sum of squares is the quickest pass, and nearly always settles it.
    if Cpu::detect().dot(values, values) < T::LIMIT * T::LIMIT {
        return Ok(());
    }
    let Some(index) = values.iter().position(|&value| !within_limit(&[value])) else {
        return Ok(());
    };
    // Printing and parsing keeps an f32 as short as it was written.
    let [value, limit] =
        [values[index], T::LIMIT].map(|v| format!("{v:?}").parse().unwrap_or(f64::NAN));
    Err(FilterError::Value {
        place: place(index),
        value,
        limit,
    })
}

fn check_length(rows: usize, name: &'static str, found: usize) -> Result<(), FilterError> {
    if found == rows {
        Ok(())
    } else {
        Err(FilterError::Length { rows, name, found })
    }
}

pub(crate) fn check_weights<T: Real>(rows: usize, weights: &[T]) -> Result<(), FilterError> {
    check_length(rows, "weights", weights.len())?;
    check_values(weights, |index| format!("weights[{index}]"))?;
    match weights.iter().position(|&weight| weight < T::zero()) {
        Some(row) => Err(FilterError::NegativeWeight {
            row,
            value: weights[row].wide(),
        }),
        None => Ok(()),
    }
}
