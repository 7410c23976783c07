//! Replaces the model in flash, piece by piece, while the old one runs.

use core::ops::Range;

use super::Flash;
use super::journal::{self, Draft, Label};
use crate::Error;
use crate::format::checksum_after;
use crate::refusal::Refusal;
use crate::runtime::Runtime;

/// The offsets of the installed `model.bin`. All of it has just been read without a fault.
pub fn find_model(flash: &mut impl Flash) -> Result<Range<usize>, Refusal> {
    Draft::default().open(flash).ok_or(Refusal::NoModel)
}

/// A `model.bin` on its way into the bank that does not hold the installed one.
#[derive(Default)]
pub struct Update(Draft);

impl Update {
    /// Erases room for a model of so many bytes. That drops any update that was left unfinished.
    pub fn begin(flash: &mut impl Flash, bytes: usize) -> Result<Self, Refusal> {
        let mut draft = Draft::default();
        draft.open(flash);
        draft.begin(flash, bytes, 0)?;
        Ok(Self(draft))
    }

    /// Writes the next bytes, however many. After a refusal, the update must begin again.
    pub fn write(&mut self, flash: &mut impl Flash, bytes: &[u8]) -> Result<(), Refusal> {
        self.0.write(flash, bytes)
    }

    /// The offsets of the new model, once all of it is there.
    pub fn model(&self) -> Result<Range<usize>, Refusal> {
        self.0.contents()
    }

    /// Installs the new model, if `runtime` runs it and it passes its known-answer test.
    pub fn commit(&mut self, flash: &mut impl Flash, runtime: &mut Runtime) -> Result<(), Refusal> {
        let (mut digest, mut tail, mut left) = (0, 0_u32, self.model()?.len());
        // A file ends in the checksum of the rest, which is also its model's id.
        journal::read(flash, self.0.at, left as u32, &mut |bytes| {
            for &byte in bytes {
                match left > size_of_val(&tail) {
                    true => digest = checksum_after(digest, &[byte]),
                    false => tail = tail >> 8 | u32::from(byte) << 24,
                }
                left -= 1;
            }
        })
        .ok_or(Refusal::FlashFailed)?;
        if digest != tail {
            return Err(Error::Damaged.into());
        }
        if tail != runtime.model().id() {
            return Err(Error::OtherModel.into());
        }
        runtime.self_test()?;
        self.0.finish(flash, &Label::default(), &[])
    }
}
