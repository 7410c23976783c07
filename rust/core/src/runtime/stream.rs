//! A stream model on the device.

use super::Runtime;
use super::model::Body;
use crate::format::{Fields, Tag};
use crate::pipeline::stream::{REPORT, Recipe, Specs, Step, Stream};
use crate::{Cpu, Error};

pub(super) const SECTION: Tag = *b"STRM";

/// A stream model as it was exported.
#[derive(Clone, Copy)]
pub(super) struct SavedStream<'a> {
    pub recipe: Recipe,
    specs: Specs<'a>,
    state: &'a [u8],
}

impl<'a> SavedStream<'a> {
    #[inline(never)]
    pub fn parse(section: &'a [u8]) -> Result<Self, Error> {
        let (recipe, specs, state) = Recipe::parse(section)?;
        let is_single = recipe.header().number_bytes == 4;
        is_single
            .then_some(Self {
                recipe,
                specs,
                state,
            })
            .ok_or(Error::Malformed)
    }

    pub fn load(&self, memory: &mut [f32]) -> Result<(), Error> {
        let bytes: &mut [u8] = bytemuck::must_cast_slice_mut(memory);
        bytes
            .get_mut(..self.state.len())
            .ok_or(Error::Malformed)?
            .copy_from_slice(self.state);
        Ok(())
    }
}

impl Runtime<'_> {
    /// Predicts a stream model's next row, and then learns it if there are targets. NaN marks a
    /// missing input or target. With no targets, nothing changes.
    ///
    /// Returns for each output the prediction, its deviation, and the standardised error.
    pub fn stream(&mut self, x: &[f32], y: Option<&[f32]>) -> Result<&[[f32; REPORT]], Error> {
        let mut stream = self.stream_view()?;
        stream.step(x, y.map_or(Step::Predict, |y| Step::Learn(y, 1.0)))?;
        if y.is_some() {
            self.count_change();
        }
        self.reports()
    }

    /// What the last call of [`stream`](Self::stream) returned.
    pub fn reports(&mut self) -> Result<&[[f32; REPORT]], Error> {
        Ok(self.stream_view()?.into_reports())
    }

    /// The prediction of a stream model with one output, which can then serve as a plain filter.
    pub(super) fn stream_one(&mut self, x: &[f32], y: Option<&[f32]>) -> Result<f32, Error> {
        match self.model.outputs() {
            1 => Ok(self.stream(x, y)?[0][0]),
            _ => Err(Error::NotApplicable),
        }
    }

    pub(super) fn stream_view(&mut self) -> Result<Stream<'_, f32>, Error> {
        let (model, memory) = self.stretches()?;
        match &model.body {
            Body::Stream(saved) => {
                Stream::new(&saved.recipe, saved.specs, memory.body, Cpu::PORTABLE)
            }
            _ => Err(Error::NotApplicable),
        }
    }

    /// Each row of the known-answer test is the targets, and then the inputs. All the state
    /// counts, since an answer hides an expert that has no share.
    pub(super) fn try_stream(&mut self, sink: &mut dyn FnMut(f32)) -> Result<(), Error> {
        let mut rows = Fields(self.model.test);
        let [_, count] = rows.value::<[u32; 2]>()?;
        for _ in 0..count.max(1) {
            let (y, x) = (
                rows.slice(self.model.outputs())?,
                rows.slice(self.model.columns())?,
            );
            self.stream(x, Some(y))?
                .as_flattened()
                .iter()
                .for_each(|&word| sink(word));
        }
        let mix = |sum: u32, word: &f32| sum.rotate_left(5).wrapping_add(word.to_bits());
        let mixed = self
            .memory
            .iter()
            .filter(|word| !word.is_nan())
            .fold(0, mix);
        [mixed >> 16, mixed & 0xffff]
            .into_iter()
            .for_each(|half| sink(half as f32));
        Ok(())
    }
}
