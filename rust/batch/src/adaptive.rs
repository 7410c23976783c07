//! A filter that owns its memory, and learns from arrays.

use kafedge_core::{Cpu, Filter, Form, Kind, Param, Saved, Spec, SpecError};
use ndarray::{Array2, ArrayView2};

use crate::blocked::{self, Number};
use crate::checks::{check_values, check_weights};
use crate::error::{FilterError, Stop};
use crate::memory::Memory;
use crate::samples::Samples;

/// Every call checks all its input before it changes anything.
pub struct AdaptiveFilter<T> {
    spec: Spec,
    memory: Memory<T>,
    cpu: Cpu,
    /// Whether the weights are up to date. Learning leaves that until they are wanted.
    settled: bool,
}

impl<T: Number> AdaptiveFilter<T> {
    pub fn new(spec: Spec) -> Result<Self, FilterError> {
        Ok(Self {
            spec,
            memory: Memory::new(spec.words())?,
            cpu: Cpu::detect(),
            settled: true,
        })
    }

    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    pub fn view(&mut self) -> Filter<'_, T> {
        let settled = std::mem::replace(&mut self.settled, true);
        let mut filter = self.unsettled();
        if !settled {
            filter.settle();
        }
        filter
    }

    pub(crate) fn unsettled(&mut self) -> Filter<'_, T> {
        Filter::new(&self.spec, self.memory.words_mut(), self.cpu)
            .expect("the memory was made for this spec")
    }

    pub fn to_bytes(&mut self) -> Vec<u8> {
        self.view();
        let mut bytes = Vec::new();
        Saved::write(&self.spec, self.memory.words(), |piece| {
            bytes.extend_from_slice(piece)
        });
        bytes
    }

    pub fn from_saved(saved: &Saved) -> Result<Self, FilterError> {
        let mut filter = Self::new(saved.spec)?;
        let state =
            bytemuck::cast_slice_mut(&mut filter.memory.words_mut()[..saved.spec.state_words()]);
        if state.len() != saved.state.len() {
            return Err(SpecError::Damaged.into());
        }
        state.copy_from_slice(saved.state);
        Filter::new(&saved.spec, filter.memory.words_mut(), filter.cpu)
            .map_err(|_| SpecError::Damaged)?;
        Ok(filter)
    }

    /// A copy in `f32`, in the least memory that lets it go on learning.
    pub fn for_device(&mut self) -> Result<AdaptiveFilter<f32>, FilterError> {
        if let Some(compact) = blocked::nystrom::without_admission(&mut self.view())? {
            return Ok(compact);
        }
        let mut copy = AdaptiveFilter::new(self.spec)?;
        for (to, from) in copy.memory.words_mut().iter_mut().zip(self.memory.words()) {
            *to = from.wide() as f32;
        }
        Ok(copy)
    }

    pub fn centers(&mut self) -> Array2<T> {
        let filter = self.view();
        let expansion = filter.dictionary.expansion();
        let values = (0..expansion.size())
            .flat_map(|index| expansion.center(index))
            .collect();
        Array2::from_shape_vec((expansion.size(), expansion.inputs()), values)
            .expect("one row a centre")
    }

    /// A row for each centre and a column for each bandwidth or output, or a row for each input if
    /// linear.
    pub fn weights(&mut self) -> Array2<T> {
        let spec = self.spec;
        let dictionary = self.view().dictionary;
        let rows = if spec.form() == Form::Linear {
            spec.inputs()
        } else {
            dictionary.size()
        };
        Array2::from_shape_fn(
            (rows, spec.bandwidths().len() * spec.outputs()),
            |(row, band)| dictionary.weights[band * spec.stride() + row],
        )
    }

    /// Learns one sample, and leaves the predictions made before in `predictions`.
    pub fn learn_one(
        &mut self,
        x: &[T],
        y: &[T],
        weight: T,
        predictions: &mut [T],
    ) -> Result<(), FilterError> {
        self.check_one(x)?;
        if y.len() != self.spec.outputs() {
            let (found, expected) = (y.len(), self.spec.outputs());
            return Err(FilterError::Outputs { found, expected });
        }
        check_values(y, |_| "y".into())?;
        if weight != T::one() {
            check_weights(&[weight])?;
        }
        let outcome = self.unsettled().learn_unsettled(x, y, weight, predictions);
        self.settled &= outcome.is_err();
        outcome.map_err(|error| self.refusal(error, 0))
    }

    /// Learns checked rows one by one, and leaves each one's predictions. `first` numbers them.
    pub(crate) fn learn_rows(
        &mut self,
        samples: Samples<T>,
        first: usize,
        predictions: &mut [T],
    ) -> Result<(), FilterError> {
        self.settled = false;
        let mut filter = self.unsettled();
        let targets = samples.y.chunks_exact(samples.outputs);
        let rows = samples
            .rows()
            .zip(targets)
            .zip(predictions.chunks_exact_mut(samples.outputs));
        for (row, ((x, y), predictions)) in rows.enumerate() {
            let weight = samples.weights.get(row).copied().unwrap_or(T::one());
            if let Err(error) = filter.learn_unsettled(x, y, weight, predictions) {
                return Err(self.refusal(error, first + row));
            }
        }
        Ok(())
    }

    fn refusal(&mut self, error: kafedge_core::FilterError, row: usize) -> FilterError {
        match error {
            kafedge_core::FilterError::Full => self.over_budget(1),
            _ => self.diverged(row),
        }
    }

    /// The rows that randomly pivoted Cholesky picks as centres.
    pub fn choose_centers(
        &mut self,
        x: ArrayView2<T>,
        stop: Stop,
    ) -> Result<Vec<usize>, FilterError> {
        if self.spec.form() == Form::Linear {
            return Err(FilterError::NotApplicable("a linear filter has no centres"));
        }
        self.with_rows(x, |filter, samples| {
            blocked::pivoting::choose(filter.spec, samples, stop)
        })
    }

    /// Starts a new Nyström KRLS on these centres. It admits no others.
    pub fn set_centers(&mut self, centers: ArrayView2<T>) -> Result<(), FilterError> {
        if !self.is_new_nystrom() || centers.nrows() > self.spec.budget() {
            return Err(FilterError::NotApplicable(
                "only a new nystrom-krls takes centres, up to its budget",
            ));
        }
        self.with_rows(centers, |filter, centers| {
            blocked::nystrom::start(&mut filter.view(), centers.rows());
            Ok(())
        })
    }

    /// A Nyström KRLS as it would be had it learned the same with this larger regularization.
    pub fn regularized(&mut self, regularization: f64) -> Result<Self, FilterError> {
        let is_ready = self.spec.kind() == Kind::NystromKrls && !self.is_new_nystrom();
        let more = is_ready.then(|| regularization - self.spec.get::<f64>(Param::Regularization));
        let more = more
            .filter(|&more| more >= 0.0)
            .ok_or(FilterError::NotApplicable(
                "only a nystrom-krls with centres takes more regularization, and none takes less",
            ))?;
        let mut copy = Self::new(self.spec.with(Param::Regularization, regularization)?)?;
        copy.memory.words_mut().copy_from_slice(self.memory.words());
        blocked::nystrom::regularize(&mut copy.view(), more);
        Ok(copy)
    }

    pub(crate) fn is_new_nystrom(&mut self) -> bool {
        self.spec.kind() == Kind::NystromKrls && self.view().dictionary.size() == 0
    }

    pub(crate) fn check_weights_are_finite(
        &mut self,
        samples: Samples<T>,
    ) -> Result<(), FilterError> {
        let finite = self
            .view()
            .dictionary
            .weights
            .iter()
            .all(|weight| weight.is_finite());
        if finite {
            Ok(())
        } else {
            Err(self.diverged(samples.len().saturating_sub(1)))
        }
    }

    pub(crate) fn diverged(&self, row: usize) -> FilterError {
        FilterError::Diverged {
            kind: self.spec.kind(),
            row,
        }
    }
}
