//! A filter's answers for many rows. None of these changes what it has learned.

use kafedge_core::filters::krls_t;
use kafedge_core::{Filter, Form, Kind};
use ndarray::{Array1, Array2, ArrayView2};

use crate::adaptive::AdaptiveFilter;
use crate::blocked::Number;
use crate::blocked::kernels::{Probe, Wanted};
use crate::error::{FilterError, Stop, poll};
use crate::samples::Samples;
use crate::shared::WORK_BETWEEN_POLLS;
use crate::threads::{self, rows_per_task};

const TASKS_BETWEEN_POLLS: usize = 128;

fn predict_output<T: Number>(
    filter: &Filter<T>,
    output: usize,
    samples: Samples<T>,
    outputs: &mut [T],
    stop: Stop,
) -> Result<(), FilterError> {
    let predictor = filter.predictor_of(output);
    let task = rows_per_task(predictor.expansion);
    let round = task * TASKS_BETWEEN_POLLS;
    for (samples, outputs) in samples.blocks(round).zip(outputs.chunks_mut(round)) {
        poll(stop)?;
        threads::for_each(
            samples.blocks(task).zip(outputs.chunks_mut(task)),
            |(samples, outputs)| predictor.sums(samples.x, outputs),
        );
    }
    let (kind, mut previous) = (filter.spec.kind(), filter.previous_output());
    for (row, output) in outputs.iter_mut().enumerate() {
        previous = predictor
            .output(*output, previous)
            .map_err(|_| FilterError::Diverged { kind, row })?;
        *output = previous;
    }
    Ok(())
}

impl<T: Number> AdaptiveFilter<T> {
    pub fn predict_one(&mut self, x: &[T], predictions: &mut [T]) -> Result<(), FilterError> {
        let filter = self.view();
        let outcome = predictions
            .iter_mut()
            .enumerate()
            .try_for_each(|(output, prediction)| {
                filter
                    .predict_output(output, x)
                    .map(|value| *prediction = value)
            });
        outcome.or_else(|_| self.check_one(x).and(Err(self.diverged(0))))
    }

    /// Every row's first output, then every row's second, and so on. A filter with feedback takes
    /// the rows as the next ones of its sequence.
    pub fn predict(&mut self, x: ArrayView2<T>, stop: Stop) -> Result<Array1<T>, FilterError> {
        self.with_rows(x, |owner, samples| {
            let filter = owner.view();
            let mut all = bytemuck::zeroed_vec(samples.len() * samples.outputs);
            for (output, outputs) in all.chunks_mut(samples.len().max(1)).enumerate() {
                predict_output(&filter, output, samples, outputs, stop)?;
            }
            Ok(all.into())
        })
    }

    /// The standard deviation of each row's target, by KRLS-T's own posterior.
    pub fn predict_std(&mut self, x: ArrayView2<T>, stop: Stop) -> Result<Array1<T>, FilterError> {
        if self.spec().kind() != Kind::KrlsT {
            return Err(FilterError::NotApplicable(
                "only krls-t predicts a standard deviation",
            ));
        }
        self.with_rows(x, |owner, samples| {
            let mut deviations = Vec::with_capacity(samples.len());
            for block in samples.blocks(WORK_BETWEEN_POLLS.div_ceil(owner.spec().words())) {
                poll(stop)?;
                let mut filter = owner.view();
                deviations.extend(
                    block
                        .rows()
                        .map(|x| krls_t::variance(&mut filter, x).sqrt()),
                );
            }
            match deviations
                .iter()
                .position(|deviation| !deviation.is_finite())
            {
                Some(row) => Err(owner.diverged(row)),
                None => Ok(deviations.into()),
            }
        })
    }

    /// The rows against the centres, under the first bandwidth.
    pub fn kernel_matrix(&mut self, x: ArrayView2<T>) -> Result<Array2<T>, FilterError> {
        if self.spec().form() == Form::Linear {
            return Err(FilterError::NotApplicable("a linear filter has no centres"));
        }
        self.with_rows(x, |owner, samples| {
            let filter = owner.view();
            let (expansion, len) = (filter.dictionary.expansion(), filter.dictionary.size());
            let task = rows_per_task(expansion);
            let mut matrix = bytemuck::zeroed_vec(samples.len() * len);
            threads::for_each(
                samples
                    .blocks(task)
                    .zip(matrix.chunks_mut(task * len.max(1))),
                |(samples, rows)| {
                    Probe::new(expansion, 0..len, Wanted::Kernel)
                        .measure_each(samples.rows().zip(rows.chunks_mut(len)), |row, measures| {
                            row.copy_from_slice(measures.kernel)
                        });
                },
            );
            Ok(Array2::from_shape_vec((samples.len(), len), matrix).expect("one row a sample"))
        })
    }
}
