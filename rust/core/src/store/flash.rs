//! What the journal needs of flash, and how `embedded-storage`'s flash gives it.

use core::ops::Range;

use bytemuck::{bytes_of, bytes_of_mut};
use embedded_storage::nor_flash::NorFlash;

/// Flash is read and written in blocks, which suits any that takes 1, 2, 4, 8, 16 or 32 bytes at once.
pub const BLOCK_BYTES: usize = 32;

/// cbindgen:ignore
pub type Block = [u32; BLOCK_BYTES / 4];

/// Two banks of NOR flash, one after the other. Offsets count bytes from the start of the first,
/// and are multiples of [`BLOCK_BYTES`]. Each call says whether it succeeded.
pub trait Flash {
    /// The size of each bank, in whole pages and whole blocks.
    fn bank_bytes(&self) -> usize;
    /// It may fail where a write or an erasure was cut short.
    fn read(&mut self, offset: usize, block: &mut Block) -> bool;
    /// It is called at most once for each block between erasures.
    fn write(&mut self, offset: usize, block: &Block) -> bool;
    /// Erases at least so many bytes of the bank that starts at `offset`.
    fn erase(&mut self, offset: usize, bytes: usize) -> bool;
}

/// The part of a flash that is set aside for models, or for saved states.
pub struct Area<F> {
    flash: F,
    start: u32,
    bank_bytes: usize,
}

impl<F: NorFlash> Area<F> {
    /// Takes the whole pages within `range`, and an even number of them. `flash` may be a `&mut`.
    pub fn new(flash: F, range: Range<u32>) -> Self {
        const {
            assert!(
                BLOCK_BYTES.is_multiple_of(F::WRITE_SIZE)
                    && BLOCK_BYTES.is_multiple_of(F::READ_SIZE),
                "the flash must be read and written in at most 32 bytes at once"
            );
        }
        let page = F::ERASE_SIZE.next_multiple_of(BLOCK_BYTES);
        let start = (range.start as usize).next_multiple_of(page);
        let bytes = flash
            .capacity()
            .min(range.end as usize)
            .saturating_sub(start);
        Self {
            flash,
            start: start as u32,
            bank_bytes: bytes / 2 / page * page,
        }
    }

    /// Where in the flash these offsets of the area are.
    pub fn place(&self, offsets: Range<usize>) -> Range<usize> {
        self.start as usize + offsets.start..self.start as usize + offsets.end
    }
}

impl<F: NorFlash> Flash for Area<F> {
    fn bank_bytes(&self) -> usize {
        self.bank_bytes
    }

    fn read(&mut self, offset: usize, block: &mut Block) -> bool {
        let address = self.start + offset as u32;
        self.flash.read(address, bytes_of_mut(block)).is_ok()
    }

    fn write(&mut self, offset: usize, block: &Block) -> bool {
        let address = self.start + offset as u32;
        self.flash.write(address, bytes_of(block)).is_ok()
    }

    fn erase(&mut self, offset: usize, bytes: usize) -> bool {
        let from = self.start + offset as u32;
        let to = from + bytes.next_multiple_of(F::ERASE_SIZE) as u32;
        self.flash.erase(from, to).is_ok()
    }
}
