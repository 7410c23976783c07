//! A stream model on the device.

use super::Runtime;
use super::learner::copy_state;
use super::model::Body;
use crate::format::Tag;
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
        copy_state(self.state, memory)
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
}
