//! Saves and restores what a runtime remembers, so that a reboot loses nothing.

use core::ops::Range;

use bytemuck::{Pod, Zeroable, bytes_of, must_cast, must_cast_slice, must_cast_slice_mut};

use super::model::Body;
use super::{Model, Runtime};
use crate::Error;
use crate::format::{self, Container, Fields, Kind, Tag};
use crate::refusal::Refusal;
use crate::store::Flash;
use crate::store::journal::{self, Label};

const MODEL_ID: Tag = *b"MDID";
const PROGRESS: Tag = *b"PROG";

/// How far a runtime, or a state that it saved, has got.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Progress {
    /// The age at which the unit's history ends, or NaN if it has none. An age that leapt or
    /// fell does not count until the next confirms it.
    pub last_age: f64,
    /// The readings, samples and new units that it has taken. Of two states that one model saved,
    /// the one with more is the newer.
    pub changes: u64,
}

impl Progress {
    /// Of a file that [`Runtime::save_state`] wrote.
    pub fn of_state(file: &[u8]) -> Result<Self, Error> {
        Self::read(&Container::parse(file, Kind::State)?)
    }

    /// A state that was converted from version 1 has none, and is older than any other.
    fn read(container: &Container) -> Result<Self, Error> {
        let unknown = Self {
            last_age: f64::NAN,
            changes: 0,
        };
        container
            .section(PROGRESS)
            .map_or(Ok(unknown), |section| Fields(section).value())
    }
}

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
    format::length([
        size_of::<u32>(),
        size_of::<Progress>(),
        part.words(model).len() * size_of::<f32>(),
    ])
}

impl Runtime<'_> {
    pub fn progress(&self) -> Progress {
        let history = self.memory.get(1..).unwrap_or_default();
        let age = self.model.life().and_then(|life| life.last_age(history));
        Progress {
            last_age: age.map_or(f64::NAN, f64::from),
            changes: must_cast(self.changes),
        }
    }

    #[inline(never)]
    pub(super) fn count_change(&mut self) {
        self.changes = must_cast(must_cast::<_, u64>(self.changes).wrapping_add(1));
    }

    /// Adds both parts of the state to the journal in `flash`.
    /// If the power fails meanwhile, the save before it stands.
    pub fn save(&self, flash: &mut impl Flash) -> Result<(), Refusal> {
        self.save_as(flash, 0)
    }

    /// Takes back the last whole [`save`](Self::save). With none, or another model's, nothing
    /// changes. If the flash fails halfway, the model is left as it was exported.
    pub fn restore(&mut self, flash: &mut impl Flash) -> Result<(), Refusal> {
        self.restore_as(flash, 0)
    }

    /// Both parts, which lie side by side.
    fn saved_words(&self) -> usize {
        Part::Learned.words(&self.model).end
    }

    pub(crate) fn save_as(&self, flash: &mut impl Flash, owner: u32) -> Result<(), Refusal> {
        let label = Label {
            owner,
            model_id: self.model.id(),
            changes: self.changes,
            reserved: 0,
        };
        let words = self.memory.get(..self.saved_words()).unwrap_or_default();
        journal::append(flash, &label, must_cast_slice(words))
    }

    #[inline(never)]
    pub(crate) fn restore_as(&mut self, flash: &mut impl Flash, owner: u32) -> Result<(), Refusal> {
        let record = journal::newest(flash);
        let record = record.as_ref().ok_or(Error::NotKafedge)?;
        let (label, length) = (&record.header.label, record.header.length);
        if (label.owner, label.model_id, length as usize)
            != (owner, self.model.id(), 4 * self.saved_words())
        {
            return Err(Error::OtherModel.into());
        }
        let mut rest = must_cast_slice_mut(self.memory).iter_mut();
        let mut fill = |bytes: &[u8]| {
            bytes
                .iter()
                .zip(&mut rest)
                .for_each(|(from, to)| *to = *from)
        };
        if journal::read(flash, record.at, length, &mut fill).is_none() {
            self.reset()?;
            return Err(Refusal::FlashFailed);
        }
        self.changes = label.changes;
        Ok(())
    }

    /// Hands `sink` a checksummed file of [`Model::state_bytes`] bytes, in pieces of whole words.
    pub fn save_state(&self, part: Part, sink: impl FnMut(&[u8])) -> Result<(), Error> {
        let words = self
            .memory
            .get(part.words(&self.model))
            .ok_or(Error::TooLittleMemory)?;
        let progress = self.progress();
        let sections = [
            (MODEL_ID, &self.model.id().to_le_bytes()[..]),
            (PROGRESS, bytes_of(&progress)),
            (part.tag(), must_cast_slice(words)),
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
        // The other part may be the newer.
        let changes = Progress::read(&container)?
            .changes
            .max(must_cast(self.changes));
        for part in Part::ALL {
            if let Some(saved) = container.section(part.tag())
                && let Some(words) = self.memory.get_mut(part.words(&self.model))
                && size_of_val(words) == saved.len()
            {
                must_cast_slice_mut(words).copy_from_slice(saved);
                self.changes = must_cast(changes);
                return Ok(());
            }
        }
        Err(Error::Malformed)
    }
}
