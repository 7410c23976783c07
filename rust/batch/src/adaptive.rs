//! A filter that owns its memory, and learns from arrays.

use kafedge_core::{Cpu, Filter, Form, Kind, Saved, Spec, SpecError};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use crate::blocked::{self, Number};
use crate::checks::{check_values, check_weights};
use crate::error::{FilterError, Stop, poll};
use crate::memory::Memory;
use crate::samples::Samples;

/// Roughly how many numbers a call works through between two polls of its [`Stop`].
pub(crate) const WORK_BETWEEN_POLLS: usize = 1 << 24;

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

    /// A row for each centre and a column for each bandwidth, or a row for each input if linear.
    pub fn weights(&mut self) -> Array2<T> {
        let spec = self.spec;
        let dictionary = self.view().dictionary;
        let rows = if spec.form() == Form::Linear {
            spec.inputs()
        } else {
            dictionary.size()
        };
        Array2::from_shape_fn((rows, spec.bandwidths().len()), |(row, band)| {
            dictionary.weights[band * spec.stride() + row]
        })
    }

    /// Learns one sample, and returns the prediction made before.
    pub fn learn_one(&mut self, x: &[T], y: T) -> Result<T, FilterError> {
        self.check_one(x)?;
        check_values(&[y], |_| "y".into())?;
        self.check_room(1)?;
        let prediction = self.unsettled().learn_unsettled(x, y);
        self.settled &= prediction.is_err();
        prediction.map_err(|_| self.diverged(0))
    }

    /// Learns row by row, and returns each prediction made before its update.
    pub fn adapt(
        &mut self,
        x: ArrayView2<T>,
        y: ArrayView1<T>,
        stop: Stop,
    ) -> Result<Array1<T>, FilterError> {
        self.with_samples(x, Some(y), |filter, samples| {
            let mut predictions = Vec::with_capacity(samples.len());
            filter.row_by_row(samples, |prediction| predictions.push(prediction), stop)?;
            Ok(predictions.into())
        })
    }

    /// Learns the rows by the fastest route. Only Nyström KRLS on given centres takes `weights`.
    pub fn partial_fit(
        &mut self,
        x: ArrayView2<T>,
        y: ArrayView1<T>,
        weights: Option<&[T]>,
        stop: Stop,
    ) -> Result<(), FilterError> {
        self.with_samples(x, Some(y), |filter, samples| {
            filter.learn(samples, weights, stop)
        })
    }

    /// As `partial_fit`, except that a new Nyström KRLS first chooses its centres from the rows.
    pub fn fit(
        &mut self,
        x: ArrayView2<T>,
        y: ArrayView1<T>,
        stop: Stop,
    ) -> Result<(), FilterError> {
        self.with_samples(x, Some(y), |filter, samples| {
            if filter.is_new_nystrom() {
                let rows = blocked::pivoting::choose(filter.spec, samples, stop)?;
                blocked::nystrom::start(
                    &mut filter.view(),
                    rows.into_iter().map(|row| samples.row(row)),
                );
            }
            filter.learn(samples, None, stop)
        })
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
        self.with_samples(x, None, |filter, samples| {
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
        self.with_samples(centers, None, |filter, centers| {
            blocked::nystrom::start(&mut filter.view(), centers.rows());
            Ok(())
        })
    }

    fn is_new_nystrom(&mut self) -> bool {
        self.spec.kind() == Kind::NystromKrls && self.view().dictionary.size() == 0
    }

    fn learn(
        &mut self,
        samples: Samples<T>,
        weights: Option<&[T]>,
        stop: Stop,
    ) -> Result<(), FilterError> {
        if let Some(weights) = weights {
            check_weights(samples.len(), weights)?;
        }
        let Some(fit) = blocked::route(&mut self.view(), samples.len(), weights.is_some())? else {
            return self.row_by_row(samples, |_| {}, stop);
        };
        let mut filter = self.view();
        filter.note_target(samples.largest_target());
        fit(&mut filter, samples, weights, stop)?;
        self.check_weights_are_finite(samples)
    }

    fn row_by_row(
        &mut self,
        samples: Samples<T>,
        mut keep: impl FnMut(T),
        stop: Stop,
    ) -> Result<(), FilterError> {
        let (kind, block) = (
            self.spec.kind(),
            WORK_BETWEEN_POLLS.div_ceil(self.spec.words() + 64),
        );
        self.settled &= samples.len() == 0;
        let mut filter = self.unsettled();
        for (index, samples) in samples.blocks(block).enumerate() {
            poll(stop)?;
            for (offset, (x, &y)) in samples.rows().zip(samples.y).enumerate() {
                let diverged = |_| FilterError::Diverged {
                    kind,
                    row: index * block + offset,
                };
                keep(filter.learn_unsettled(x, y).map_err(diverged)?);
            }
        }
        self.check_weights_are_finite(samples)
    }

    fn check_weights_are_finite(&mut self, samples: Samples<T>) -> Result<(), FilterError> {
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
