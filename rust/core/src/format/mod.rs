//! The container of every kafedge file: a header, tagged sections and a checksum.
//!
//! `docs/format.md` is the specification.

mod fields;
mod read;
mod write;

pub(crate) use fields::Fields;
pub use read::{Container, declared_length, trim};
pub use write::{length, write};

#[cfg(target_endian = "big")]
compile_error!("models are little-endian and are read in place");

/// The first bytes of every file.
pub const MAGIC: [u8; 4] = *b"\x89KAF";
/// Raised only by a change that an older reader must not ignore.
pub const VERSION: u16 = 2;
/// Magic, version, kind and length.
pub const HEADER_BYTES: usize = 12;
const SECTION_HEADER_BYTES: usize = 8;
const CHECKSUM_BYTES: usize = 4;

/// Names a section.
pub type Tag = [u8; 4];

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub enum Kind {
    /// A remaining-life model that can go on learning: `model.kaf`.
    Model = 1,
    /// A filter saved on its own.
    Filter = 2,
    /// What a device runs: `model.bin`.
    Edge = 3,
    /// What a device remembers across a reboot.
    State = 4,
    /// A stream model.
    Stream = 5,
}

impl Kind {
    pub const ALL: [Self; 5] = [
        Self::Model,
        Self::Filter,
        Self::Edge,
        Self::State,
        Self::Stream,
    ];
}

// A table costs a device flash, and saves a host seconds on a large file.
#[cfg(any(target_os = "none", target_family = "wasm"))]
type Table = crc::NoTable;
#[cfg(not(any(target_os = "none", target_family = "wasm")))]
type Table = crc::Table<16>;

static CRC: crc::Crc<u32, Table> = crc::Crc::<u32, Table>::new(&crc::CRC_32_ISO_HDLC);

/// The CRC-32 of zlib and Ethernet.
pub fn checksum(bytes: &[u8]) -> u32 {
    checksum_after(0, bytes)
}

/// The checksum of `bytes` and all before them, from that of those `before`.
// One copy, in which the algorithm's parameters are constants, spares a device's flash.
#[inline(never)]
pub fn checksum_after(before: u32, bytes: &[u8]) -> u32 {
    let mut digest = CRC.digest_with_initial((!before).reverse_bits());
    digest.update(bytes);
    digest.finalize()
}
