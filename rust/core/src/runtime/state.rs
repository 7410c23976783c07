//! Saves and restores what a runtime remembers, so that a reboot loses nothing.

use core::ops::Range;

use super::model::Body;
use super::{Model, Runtime};
use crate::Error;
use crate::format::{self, Container, Fields, Kind, Tag};

const MODEL_ID: Tag = *b"MDID";

/// The two are saved apart: one is small and changes with every reading, the other is large.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Part {
    /// The history of the current unit.
    Unit = 0,
    /// What the filter has learned. It is empty in a model that only predicts.
    Learned = 1,
}

impl Part {
    /// cbindgen:ignore
    pub const ALL: [Self; 2] = [Self::Unit, Self::Learned];

    const fn tag(self) -> Tag {
        match self {
            Self::Unit => *b"UNIT",
            Self::Learned => *b"FILT",
        }
    }

    /// Where it lies in a runtime's memory.
    fn words(self, model: &Model<'_>) -> Range<usize> {
        let unit = model.layout().unit;
        match (self, &model.body) {
            (Self::Unit, _) => 0..unit,
            (Self::Learned, Body::Sum(_)) => unit..unit,
            #[cfg(feature = "learn")]
            (Self::Learned, Body::Learner(learner)) => unit..unit + learner.state_words(),
            #[cfg(feature = "learn")]
            (Self::Learned, Body::Stream(stream)) => unit..unit + stream.recipe.state_words(),
        }
    }
}

pub(super) fn file_bytes(model: &Model<'_>, part: Part) -> usize {
    format::length([size_of::<u32>(), part.words(model).len() * size_of::<f32>()])
}

impl Runtime<'_> {
    /// Hands `sink` a checksummed file of [`Model::state_bytes`] bytes, in pieces of whole words.
    pub fn save_state(&self, part: Part, sink: impl FnMut(&[u8])) -> Result<(), Error> {
        let words = self
            .memory
            .get(part.words(&self.model))
            .ok_or(Error::TooLittleMemory)?;
        let sections = [
            (MODEL_ID, &self.model.id().to_le_bytes()[..]),
            (part.tag(), bytemuck::must_cast_slice(words)),
        ];
        format::write(Kind::State, &sections, sink)
    }

    /// Takes back either part, at any alignment. A refusal changes nothing.
    pub fn restore_state(&mut self, file: &[u8]) -> Result<(), Error> {
        let container = Container::parse(file, Kind::State)?;
        let id = container.section(MODEL_ID).ok_or(Error::Malformed)?;
        if Fields(id).value::<u32>()? != self.model.id() {
            return Err(Error::OtherModel);
        }
        for part in Part::ALL {
            if let Some(saved) = container.section(part.tag())
                && let Some(words) = self.memory.get_mut(part.words(&self.model))
                && size_of_val(words) == saved.len()
            {
                bytemuck::must_cast_slice_mut(words).copy_from_slice(saved);
                return Ok(());
            }
        }
        Err(Error::Malformed)
    }
}
