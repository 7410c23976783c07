//! The flash of a whole device: pairs of memory-mapped banks, as the journal sees them.

use core::ops::Range;
use core::slice;

use bytemuck::{cast_slice, cast_slice_mut};
use embedded_storage::nor_flash::NorFlash;

use crate::store::{BLOCK_BYTES, Block, Flash};

/// A range of memory-mapped NOR flash that can be erased without touching any other.
///
/// Any `embedded-storage` flash is one, if its `AsRef<[u32]>` gives its words. That is the way
/// for flash that takes more than a word at once, or that faults on reading a torn one.
pub trait Bank {
    /// Everything in the bank.
    fn words(&self) -> &[u32];
    /// Sets at least the first `count` words to all ones.
    fn erase(&mut self, count: usize);
    /// Writes a word. It is called at most once for each word between erasures.
    fn program(&mut self, index: usize, word: u32);

    /// Copies out the words from `index` on, and returns whether it could.
    fn read_words(&mut self, index: usize, words: &mut [u32]) -> bool {
        let stored = self.words().get(index..index + words.len());
        stored.map(|stored| words.copy_from_slice(stored)).is_some()
    }

    /// Writes the words from `index` on.
    fn program_words(&mut self, index: usize, words: &[u32]) {
        (index..)
            .zip(words)
            .for_each(|(index, &word)| self.program(index, word));
    }
}

// Whatever is written is read back, which also shows a failed write or erasure.
impl<F: NorFlash + AsRef<[u32]>> Bank for F {
    fn words(&self) -> &[u32] {
        self.as_ref()
    }

    fn erase(&mut self, count: usize) {
        let _ = NorFlash::erase(self, 0, (4 * count).next_multiple_of(F::ERASE_SIZE) as u32);
    }

    fn program(&mut self, index: usize, word: u32) {
        self.program_words(index, slice::from_ref(&word));
    }

    fn read_words(&mut self, index: usize, words: &mut [u32]) -> bool {
        self.read(4 * index as u32, cast_slice_mut(words)).is_ok()
    }

    fn program_words(&mut self, index: usize, words: &[u32]) {
        let _ = self.write(4 * index as u32, cast_slice(words));
    }
}

/// RAM in place of flash, for a board that has none. Writing can only clear bits.
pub struct RamBank<'a>(pub &'a mut [u32]);

impl Bank for RamBank<'_> {
    fn words(&self) -> &[u32] {
        self.0
    }

    fn erase(&mut self, count: usize) {
        self.0.iter_mut().take(count).for_each(|word| *word = !0);
    }

    fn program(&mut self, index: usize, word: u32) {
        if let Some(place) = self.0.get_mut(index) {
            *place &= word;
        }
    }
}

/// Two banks, less any that a running model has borrowed.
pub(super) struct Pair<'a, B> {
    banks: [Option<&'a mut B>; 2],
    bank_bytes: usize,
}

impl<'a, B: Bank> Pair<'a, B> {
    pub fn new([first, second]: &'a mut [B; 2]) -> Self {
        let bytes = 4 * first.words().len().min(second.words().len());
        Self {
            banks: [Some(first), Some(second)],
            bank_bytes: bytes / BLOCK_BYTES * BLOCK_BYTES,
        }
    }

    /// Gives up the bank that holds these offsets, and returns their bytes.
    pub fn lend(&mut self, offsets: Range<usize>) -> Option<&'a [u8]> {
        let (bank, index) = self.locate(offsets.start);
        let bank: &'a B = bank.take()?;
        cast_slice(bank.words().get(index..)?).get(..offsets.len())
    }

    /// The bank that holds `offset`, and the index of that word in it.
    fn locate(&mut self, offset: usize) -> (&mut Option<&'a mut B>, usize) {
        match offset.checked_sub(self.bank_bytes) {
            None => (&mut self.banks[0], offset / 4),
            Some(within) => (&mut self.banks[1], within / 4),
        }
    }
}

impl<B: Bank> Flash for Pair<'_, B> {
    fn bank_bytes(&self) -> usize {
        self.bank_bytes
    }

    fn read(&mut self, offset: usize, block: &mut Block) -> bool {
        let (bank, index) = self.locate(offset);
        bank.as_mut()
            .is_some_and(|bank| bank.read_words(index, block))
    }

    fn write(&mut self, offset: usize, block: &Block) -> bool {
        let (bank, index) = self.locate(offset);
        bank.as_mut()
            .map(|bank| bank.program_words(index, block))
            .is_some()
    }

    fn erase(&mut self, offset: usize, bytes: usize) -> bool {
        let bank = self.locate(offset).0;
        bank.as_mut().map(|bank| bank.erase(bytes / 4)).is_some()
    }
}
