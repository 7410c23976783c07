//! A checked `model.bin`, read in place, and the memory that it needs.

#[cfg(feature = "learn")]
use super::learner::Learner;
#[cfg(feature = "learn")]
use super::stream::{self, SavedStream};
use super::sum::KernelSum;
use super::{Part, state};
use crate::Error;
use crate::format::{Container, Kind, Tag};
use crate::pipeline::Life;

/// The section of a model that only predicts.
pub const SUM: Tag = *b"KSUM";
/// In its place, that of a model that learns.
pub const LEARNER: Tag = *b"LERN";
/// The known-answer test.
pub const TEST: Tag = *b"TEST";

/// 256 MiB: far past any microcontroller, and little enough for a host to allocate on a file's word.
const MOST_WORDS: usize = 1 << 26;

/// What turns features into an output.
#[derive(Clone, Copy)]
#[allow(clippy::large_enum_variant, reason = "there is no heap to box it in")]
pub(super) enum Body<'a> {
    Sum(KernelSum<'a>),
    #[cfg(feature = "learn")]
    Learner(Learner<'a>),
    #[cfg(feature = "learn")]
    Stream(SavedStream<'a>),
}

impl<'a> Body<'a> {
    fn read(&mut self, container: &Container<'a>) -> Result<(), Error> {
        *self = match (container.section(SUM), container.section(LEARNER)) {
            (Some(section), None) => Self::Sum(KernelSum::parse(section)?),
            #[cfg(feature = "learn")]
            (None, Some([])) => {
                let section = container.section(stream::SECTION).ok_or(Error::Malformed)?;
                Self::Stream(SavedStream::parse(section)?)
            }
            #[cfg(feature = "learn")]
            (None, Some(section)) => Self::Learner(Learner::parse(section)?),
            #[cfg(not(feature = "learn"))]
            (None, Some(_)) => return Err(Error::NeedsLearning),
            _ => return Err(Error::Malformed),
        };
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub struct Model<'a> {
    life: Life<'a>,
    pub(super) body: Body<'a>,
    pub(super) test: &'a [u8],
    id: u32,
}

/// The words in each stretch of a runtime's memory, in order.
#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    /// The previous output, the life model's state, and the record of a unit that is to be learned.
    pub unit: usize,
    /// The learning filter, or the sum's scratch.
    pub body: usize,
    /// The life model's, which starts with the filter's input.
    pub scratch: usize,
}

impl<'a> Model<'a> {
    /// Checks a whole file, which must start on a multiple of 4 bytes.
    /// Pass a flash slot through [`trim`](crate::format::trim) first.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut model = Self::empty();
        model.read(bytes)?;
        Ok(model)
    }

    #[inline(always)]
    pub(super) fn empty() -> Self {
        Self {
            life: Life::default(),
            body: Body::Sum(KernelSum::EMPTY),
            test: &[],
            id: 0,
        }
    }

    // Not inlined, so that its copies of a filter's parameters leave the stack when it returns.
    #[inline(never)]
    pub(super) fn read(&mut self, bytes: &'a [u8]) -> Result<(), Error> {
        let container = Container::parse(bytes, Kind::Edge)?;
        if !bytes.as_ptr().cast::<u32>().is_aligned() {
            return Err(Error::Misaligned);
        }
        self.test = container.section(TEST).ok_or(Error::Malformed)?;
        self.id = container.checksum();
        self.body.read(&container)?;
        if self.life.read(&container)? && self.life.features() != self.inputs() {
            return Err(Error::Malformed);
        }
        if self.memory_words() > MOST_WORDS {
            return Err(Error::TooLarge);
        }
        Ok(())
    }

    pub(super) fn life(&self) -> Option<&Life<'a>> {
        self.life.is_present().then_some(&self.life)
    }

    /// The file's checksum, which ties saved state to this model.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Whether it turns raw readings into remaining life. If not, it is a plain filter.
    pub fn has_life(&self) -> bool {
        self.life.is_present()
    }

    pub fn learns(&self) -> bool {
        self.sum().is_none()
    }

    /// Whether it is a stream model, which takes [`stream`](super::Runtime::stream).
    #[cfg(feature = "learn")]
    pub fn is_stream(&self) -> bool {
        matches!(self.body, Body::Stream(_))
    }

    /// Only a stream model can have more than one.
    pub fn outputs(&self) -> usize {
        match &self.body {
            #[cfg(feature = "learn")]
            Body::Stream(stream) => stream.recipe.outputs(),
            _ => 1,
        }
    }

    /// The kernel sum of a model that only predicts.
    pub fn sum(&self) -> Option<&KernelSum<'a>> {
        match &self.body {
            Body::Sum(sum) => Some(sum),
            #[cfg(feature = "learn")]
            Body::Learner(_) | Body::Stream(_) => None,
        }
    }

    /// The values in a reading, or in a plain filter's input.
    pub fn columns(&self) -> usize {
        self.life().map_or(self.inputs(), Life::columns)
    }

    /// The values in the filter's input.
    pub fn inputs(&self) -> usize {
        match &self.body {
            Body::Sum(sum) => sum.inputs(),
            #[cfg(feature = "learn")]
            Body::Learner(learner) => learner.inputs(),
            #[cfg(feature = "learn")]
            Body::Stream(stream) => stream.recipe.inputs(),
        }
    }

    /// All the memory that a [`Runtime`](super::Runtime) needs, apart from the stack.
    pub fn memory_words(&self) -> usize {
        let Layout {
            unit,
            body,
            scratch,
        } = self.layout();
        unit.saturating_add(body).saturating_add(scratch)
    }

    /// The length of what [`save_state`](super::Runtime::save_state) writes.
    pub fn state_bytes(&self, part: Part) -> usize {
        state::file_bytes(self, part)
    }

    pub(super) fn layout(&self) -> Layout {
        let (history, scratch) = match self.life() {
            Some(life) => (life.state_words(), life.scratch_words()),
            None => (0, 0),
        };
        let (record, body) = match &self.body {
            Body::Sum(sum) => (0, sum.scratch_words()),
            #[cfg(feature = "learn")]
            Body::Learner(learner) => (learner.record_words(), learner.words()),
            #[cfg(feature = "learn")]
            Body::Stream(stream) => (0, stream.recipe.words()),
        };
        Layout {
            unit: history.saturating_add(record).saturating_add(1),
            body,
            scratch,
        }
    }
}
