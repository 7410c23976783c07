//! Records in two banks. A bank holds a run of records of one length, each a generation newer
//! than the one before. When it is full, or a write to it was cut short, the other is erased.

use core::ops::Range;

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut, must_cast_mut, must_cast_ref};

use super::{BLOCK_BYTES, Block, Flash};
use crate::format::checksum_after;
use crate::refusal::Refusal;

/// The most records in a bank. It bounds the time that a search, and an erasure, can take.
const MOST_RECORDS: usize = 256;

/// The block before a record's contents.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    /// Of the contents, and then the rest of the header.
    checksum: u32,
    pub generation: u32,
    /// Of the contents, in bytes.
    pub length: u32,
    pub label: Label,
}

/// Whose a saved state is, and how far it had got. A model's is all zeros.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Label {
    /// In the supplied firmware, the generation of the model that saved it.
    pub owner: u32,
    pub model_id: u32,
    pub changes: [u32; 2],
    pub reserved: u32,
}

/// A record whose checksum holds.
#[derive(Clone, Copy)]
pub struct Record {
    /// The offset of its header.
    pub at: usize,
    pub header: Header,
}

/// The bytes that a record of this length takes.
fn stride(length: u32) -> usize {
    (length as usize).saturating_add(2 * BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES
}

/// The bytes of a bank that a run of such records can take.
fn room(flash: &impl Flash, length: u32) -> usize {
    (flash.bank_bytes() / stride(length)).min(MOST_RECORDS) * stride(length)
}

/// Hands `sink` the contents of the record at `at`, piece by piece.
#[inline(never)]
pub fn read(
    flash: &mut impl Flash,
    at: usize,
    length: u32,
    sink: &mut dyn FnMut(&[u8]),
) -> Option<()> {
    let (mut block, mut offset, mut left) = (Block::default(), at, length as usize);
    while left > 0 {
        offset += BLOCK_BYTES;
        flash.read(offset, &mut block).then_some(())?;
        let count = left.min(BLOCK_BYTES);
        sink(&bytes_of(&block)[..count]);
        left -= count;
    }
    Some(())
}

#[inline(never)]
fn checksum(flash: &mut impl Flash, at: usize, header: &Header) -> Option<u32> {
    let mut digest = 0;
    read(flash, at, header.length, &mut |bytes| {
        digest = checksum_after(digest, bytes)
    })?;
    digest = checksum_after(digest, &bytes_of(header)[size_of::<u32>()..]);
    Some(digest)
}

/// The newest whole record of the bank that starts at `start`.
#[inline(never)]
fn last_in(flash: &mut impl Flash, start: usize) -> Option<Record> {
    let mut header = Header::default();
    (flash.bank_bytes() > 0 && flash.read(start, must_cast_mut(&mut header))).then_some(())?;
    let (length, mut generation) = (header.length, header.generation);
    let (mut at, end) = (start, start + room(flash, length));
    // Headers are cheap to follow. Only the last few records need their checksums worked out.
    while at < end && flash.read(at, must_cast_mut(&mut header)) && header.generation == generation
    {
        (at, generation) = (at + stride(length), generation.wrapping_add(1));
    }
    while at > start {
        at -= stride(length);
        if flash.read(at, must_cast_mut(&mut header))
            && header.length == length
            && checksum(flash, at, &header) == Some(header.checksum)
        {
            return Some(Record { at, header });
        }
    }
    None
}

/// The newest whole record.
#[inline(never)]
pub fn newest(flash: &mut impl Flash) -> Option<Record> {
    let (first, second) = (last_in(flash, 0), last_in(flash, flash.bank_bytes()));
    let generation = |record: &Option<Record>| record.as_ref().map(|it| it.header.generation);
    match generation(&first) >= generation(&second) {
        true => first,
        false => second,
    }
}

/// Adds a record after the newest, and erases only if it has no room there.
#[inline(never)]
pub fn append(flash: &mut impl Flash, label: &Label, contents: &[u8]) -> Result<(), Refusal> {
    let (last, length) = (newest(flash), contents.len() as u32);
    let mut draft = Draft::after(flash, last.as_ref());
    let (other_bank, room) = (draft.at, room(flash, length));
    if let Some(last) = last.filter(|last| last.header.length == length) {
        let at = last.at + stride(length);
        // Contents are written in order and never start blank, so a torn record shows in its first block.
        if at < flash.bank_bytes() - other_bank + room
            && is_blank(flash, at)
            && is_blank(flash, at + BLOCK_BYTES)
        {
            (draft.at, draft.length) = (at, length);
            if draft.finish(flash, label, contents).is_ok() {
                return Ok(());
            }
        }
    }
    draft.at = other_bank;
    draft.begin(flash, contents.len(), room)?;
    draft.finish(flash, label, contents)
}

#[inline(never)]
fn is_blank(flash: &mut impl Flash, offset: usize) -> bool {
    let mut block = Block::default();
    flash.read(offset, &mut block) && block.iter().all(|&word| word == !0)
}

/// A record that is being written. All zeros is one that has not begun.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Draft {
    pub at: usize,
    pub generation: u32,
    length: u32,
    written: usize,
    /// The bytes that do not fill a block yet.
    block: Block,
}

impl Draft {
    /// The successor of `last`, at the start of the bank that does not hold it.
    fn after(flash: &impl Flash, last: Option<&Record>) -> Self {
        let mut draft = Self::default();
        if let Some(last) = last {
            draft.generation = last.header.generation.wrapping_add(1);
            draft.at = if last.at < flash.bank_bytes() {
                flash.bank_bytes()
            } else {
                0
            };
        }
        draft
    }

    /// Becomes the successor of the newest record, and returns the offsets of that one's contents.
    #[inline(never)]
    pub fn open(&mut self, flash: &mut impl Flash) -> Option<Range<usize>> {
        let last = newest(flash);
        *self = Self::after(flash, last.as_ref());
        last.map(|last| last.at + BLOCK_BYTES..last.at + BLOCK_BYTES + last.header.length as usize)
    }

    /// The bytes that are still to come.
    pub fn left(&self) -> usize {
        (self.length as usize).saturating_sub(self.written)
    }

    /// Erases its bank for contents of this `length`, and for at least `room` bytes in all.
    #[inline(never)]
    pub fn begin(
        &mut self,
        flash: &mut impl Flash,
        length: usize,
        room: usize,
    ) -> Result<(), Refusal> {
        (self.length, self.written, self.block) = Default::default();
        if length.saturating_add(BLOCK_BYTES) > flash.bank_bytes() {
            return Err(Refusal::FlashTooSmall);
        }
        if !flash.erase(self.at, stride(length as u32).max(room)) {
            return Err(Refusal::FlashFailed);
        }
        self.length = length as u32;
        Ok(())
    }

    /// Writes the next bytes. A failure ends the draft, since no block may be written twice.
    #[inline(never)]
    pub fn write(&mut self, flash: &mut impl Flash, bytes: &[u8]) -> Result<(), Refusal> {
        for &byte in bytes {
            if self.written >= self.length as usize {
                self.length = 0;
                return Err(Refusal::OutOfOrder);
            }
            let within = self.written % BLOCK_BYTES;
            bytes_of_mut(&mut self.block)[within] = byte;
            self.written += 1;
            if within + 1 == BLOCK_BYTES || self.written == self.length as usize {
                let offset = self.at + self.written + (BLOCK_BYTES - 1 - within);
                let block = core::mem::take(&mut self.block);
                program(flash, offset, &block).inspect_err(|_| self.length = 0)?;
            }
        }
        Ok(())
    }

    /// The offsets of the contents, once all of them are there.
    pub fn contents(&self) -> Result<Range<usize>, Refusal> {
        let start = self.at + BLOCK_BYTES;
        (self.length > 0 && self.written == self.length as usize)
            .then_some(start..start + self.written)
            .ok_or(Refusal::OutOfOrder)
    }

    /// Writes the last bytes, and makes the draft the newest record.
    #[inline(never)]
    pub fn finish(
        &mut self,
        flash: &mut impl Flash,
        label: &Label,
        bytes: &[u8],
    ) -> Result<(), Refusal> {
        self.write(flash, bytes)?;
        self.contents()?;
        let mut header = Header {
            checksum: 0,
            generation: self.generation,
            length: core::mem::take(&mut self.length),
            label: *label,
        };
        header.checksum = checksum(flash, self.at, &header).ok_or(Refusal::FlashFailed)?;
        program(flash, self.at, must_cast_ref(&header))
    }
}

#[inline(never)]
fn program(flash: &mut impl Flash, offset: usize, block: &Block) -> Result<(), Refusal> {
    let mut kept = Block::default();
    let is_kept =
        flash.write(offset, block) && flash.read(offset, &mut kept) && kept.iter().eq(block);
    is_kept.then_some(()).ok_or(Refusal::FlashFailed)
}
