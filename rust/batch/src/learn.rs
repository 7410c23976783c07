//! A shared filter learns many rows. Every call checks all its input before it changes anything.

use std::sync::Mutex;

use kafedge_core::Spec;
use ndarray::Array1;

use crate::adaptive::AdaptiveFilter;
use crate::blocked::{self, Number};
use crate::checks::Batch;
use crate::error::{FilterError, Stop};
use crate::samples::Samples;
use crate::shared::{by_blocks, lock, whole};

type Shared<T> = Mutex<AdaptiveFilter<T>>;

/// Learns row by row, and returns each row's predictions made before its update.
pub fn adapt<T: Number>(
    filter: &Shared<T>,
    batch: Batch<T>,
    stop: Stop,
) -> Result<Array1<T>, FilterError> {
    checked(filter, batch, |spec, samples| {
        row_by_row(filter, spec, samples, stop).map(Array1::from)
    })
}

/// Learns the rows by the fastest route.
pub fn partial_fit<T: Number>(
    filter: &Shared<T>,
    batch: Batch<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    checked(filter, batch, |spec, samples| {
        fastest(filter, spec, samples, stop)
    })
}

/// As `partial_fit`, except that a new Nyström KRLS first chooses its centres from the rows.
pub fn fit<T: Number>(filter: &Shared<T>, batch: Batch<T>, stop: Stop) -> Result<(), FilterError> {
    checked(filter, batch, |spec, samples| {
        if lock(filter).is_new_nystrom() {
            whole(filter, work(spec, samples), stop, |filter, stop| {
                let rows = blocked::pivoting::choose(*spec, samples, stop)?;
                let centers = rows.into_iter().map(|row| samples.row(row));
                blocked::nystrom::start(&mut filter.view(), centers);
                Ok::<_, FilterError>(())
            })?;
        }
        fastest(filter, spec, samples, stop)
    })
}

fn checked<T: Number, Output>(
    filter: &Shared<T>,
    batch: Batch<T>,
    run: impl FnOnce(&Spec, Samples<T>) -> Result<Output, FilterError>,
) -> Result<Output, FilterError> {
    let spec = *lock(filter).spec();
    batch.with_samples(&spec, |samples| {
        lock(filter).check_room(samples.len())?;
        run(&spec, samples)
    })
}

fn work<T: Number>(spec: &Spec, samples: Samples<T>) -> usize {
    samples.len().saturating_mul(spec.words())
}

fn fastest<T: Number>(
    filter: &Shared<T>,
    spec: &Spec,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    let route = |filter: &mut AdaptiveFilter<T>| blocked::route(&mut filter.unsettled(), samples);
    let fitted = route(&mut lock(filter)).is_some()
        && whole(filter, work(spec, samples), stop, |filter, stop| {
            // Another thread may have used the filter since the route was chosen.
            filter.check_room(samples.len())?;
            let Some(fit) = route(filter) else {
                return Ok(false);
            };
            let mut view = filter.view();
            view.note_target(samples.largest_target());
            fit(&mut view, samples, stop)?;
            filter.check_weights_are_finite(samples).map(|()| true)
        })?;
    if !fitted {
        row_by_row(filter, spec, samples, stop)?;
    }
    Ok(())
}

fn row_by_row<T: Number>(
    filter: &Shared<T>,
    spec: &Spec,
    samples: Samples<T>,
    stop: Stop,
) -> Result<Vec<T>, FilterError> {
    let mut predictions = bytemuck::zeroed_vec(samples.y.len());
    by_blocks(filter, samples.len(), spec.words(), stop, |filter, rows| {
        let predictions = &mut predictions[rows.start * samples.outputs..];
        filter.learn_rows(samples.slice(rows.clone()), rows.start, predictions)
    })?;
    lock(filter).check_weights_are_finite(samples)?;
    Ok(predictions)
}
