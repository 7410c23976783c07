//! A record in two banks of flash, so that replacing it is safe against a loss of power.
//!
//! The new record goes into the spare bank, and counts from the moment its last word, the
//! checksum, is whole. The bank with the current record is never written.

use bytemuck::cast_slice;

use super::{Bank, Refusal};
use crate::format::checksum;

/// Checksum, generation, owner, and length in bytes.
const HEADER_WORDS: usize = 4;

/// A record whose checksum holds.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// One more than that of the record it replaced.
    pub generation: u32,
    /// What the writer gave to [`Spare::seal`].
    pub owner: u32,
    pub bytes: &'a [u8],
}

impl<'a> Record<'a> {
    fn read(words: &'a [u32]) -> Option<Self> {
        let (&[stored, generation, owner, length], body) = words.split_first_chunk()?;
        let bytes = cast_slice(body).get(..length as usize)?;
        (stored == checksum_of(words, bytes.len())?).then_some(Self {
            owner,
            bytes,
            generation,
        })
    }
}

/// The checksum of everything that follows it in a record of `length` bytes.
fn checksum_of(words: &[u32], length: usize) -> Option<u32> {
    cast_slice(words)
        .get(4..4 * HEADER_WORDS + length)
        .map(checksum)
}

/// The newest whole record, and the bank in which to write its successor.
pub fn open<B: Bank>([first, second]: &mut [B; 2]) -> (Option<Record<'_>>, Spare<'_, B>) {
    let generation = |bank: &B| Record::read(bank.words()).map(|record| record.generation);
    let (current, bank) = if generation(first) > generation(second) {
        (first, second)
    } else {
        (second, first)
    };
    let record = Record::read(current.words());
    let generation = record.map_or(0, |record| record.generation.wrapping_add(1));
    (
        record,
        Spare {
            bank,
            generation,
            length: 0,
            written: 0,
        },
    )
}

/// The bank that does not hold the current record.
pub struct Spare<'a, B> {
    bank: &'a mut B,
    generation: u32,
    /// Of the record being written, in bytes.
    length: usize,
    /// Of the record being written, in words.
    written: usize,
}

impl<B: Bank> Spare<'_, B> {
    /// The most bytes a record can have.
    pub fn capacity(&self) -> usize {
        4 * self.bank.words().len().saturating_sub(HEADER_WORDS)
    }

    /// Makes room for a record of `length` bytes, and drops any that is half written.
    pub fn begin(&mut self, length: usize) -> Result<(), Refusal> {
        if length > self.capacity() {
            return Err(Refusal::FlashTooSmall);
        }
        self.bank.erase(HEADER_WORDS + length.div_ceil(4));
        (self.length, self.written) = (length, 0);
        Ok(())
    }

    /// Writes the record's next word.
    pub fn push(&mut self, word: u32) -> Result<(), Refusal> {
        if 4 * self.written >= self.length {
            return Err(Refusal::OutOfOrder);
        }
        self.written += 1;
        self.program(HEADER_WORDS + self.written - 1, word)
    }

    /// The record as it stands in flash, once all of it is there.
    pub fn draft(&self) -> Result<&[u8], Refusal> {
        let body = self
            .bank
            .words()
            .get(HEADER_WORDS..HEADER_WORDS + self.written);
        let bytes = body.and_then(|body| cast_slice(body).get(..self.length));
        bytes
            .filter(|bytes| !bytes.is_empty())
            .ok_or(Refusal::OutOfOrder)
    }

    /// Makes the draft the current record.
    pub fn seal(mut self, owner: u32) -> Result<(), Refusal> {
        let length = self.draft()?.len();
        self.program(1, self.generation)?;
        self.program(2, owner)?;
        self.program(3, length as u32)?;
        self.program(
            0,
            checksum_of(self.bank.words(), length).ok_or(Refusal::FlashTooSmall)?,
        )
    }

    fn program(&mut self, index: usize, word: u32) -> Result<(), Refusal> {
        self.bank.program(index, word);
        (self.bank.words().get(index) == Some(&word))
            .then_some(())
            .ok_or(Refusal::FlashFailed)
    }
}

#[cfg(test)]
mod tests {
    use core::cell::Cell;

    use super::*;

    /// Flash that loses power after some operations, and leaves the last one half done.
    #[derive(Clone)]
    struct Mortal<'a> {
        words: [u32; 12],
        operations_left: &'a Cell<i32>,
        /// The bits that the interrupted operation still changes.
        torn: u32,
    }

    impl Mortal<'_> {
        fn set(&mut self, index: usize, word: u32) {
            let reached = match self.operations_left.replace(self.operations_left.get() - 1) {
                1.. => !0,
                0 => self.torn,
                _ => 0,
            };
            self.words[index] = (word & reached) | (self.words[index] & !reached);
        }
    }

    impl Bank for Mortal<'_> {
        fn words(&self) -> &[u32] {
            &self.words
        }
        // Backwards, so that the stale header outlives its record.
        fn erase(&mut self, count: usize) {
            (0..count).rev().for_each(|index| self.set(index, !0));
        }
        fn program(&mut self, index: usize, word: u32) {
            self.set(index, self.words[index] & word);
        }
    }

    fn write(banks: &mut [Mortal; 2], words: &[u32]) -> Result<(), Refusal> {
        let (_, mut spare) = open(banks);
        spare.begin(4 * words.len())?;
        words.iter().try_for_each(|&word| spare.push(word))?;
        spare.seal(0)
    }

    fn current<'a>(banks: &'a mut [Mortal; 2]) -> Option<&'a [u32]> {
        open(banks).0.map(|record| cast_slice(record.bytes))
    }

    #[test]
    fn a_power_cut_leaves_the_old_record_or_the_new() {
        let records: [&[u32]; 4] = [&[1, 2, 3], &[4; 8], &[!0, 0], &[5]];
        for torn in [0, 1, 0xFFFF, 0xAAAA_AAAA, !1] {
            let power = Cell::new(0);
            let mut banks = [0, !0].map(|blank| Mortal {
                words: [blank; 12],
                operations_left: &power,
                torn,
            });
            let mut old = None;
            for new in records {
                for cut in 0..2 * (HEADER_WORDS + new.len()) {
                    let mut banks = banks.clone();
                    power.set(cut as i32);
                    let expected = write(&mut banks, new).map_or(old, |()| Some(new));
                    assert_eq!(current(&mut banks), expected, "cut at {cut}");

                    power.set(i32::MAX);
                    write(&mut banks, &[9]).unwrap();
                    assert_eq!(current(&mut banks), Some(&[9][..]));
                }
                write(&mut banks, new).unwrap();
                old = Some(new);
            }
        }
    }

    #[test]
    fn a_record_must_fit_and_be_complete() {
        let power = Cell::new(i32::MAX);
        let mut banks = [0, 0].map(|torn| Mortal {
            words: [0; 12],
            operations_left: &power,
            torn,
        });
        let (_, mut spare) = open(&mut banks);
        assert_eq!(spare.push(1), Err(Refusal::OutOfOrder));
        assert_eq!(spare.begin(33), Err(Refusal::FlashTooSmall));
        spare.begin(5).unwrap();
        spare.push(1).unwrap();
        assert_eq!(spare.seal(0), Err(Refusal::OutOfOrder));
    }
}
