//! Models and saved states in flash, safe against a loss of power at any moment.
//!
//! An area of flash is two banks. A record is written beside the newest whole one, never over it,
//! and counts from the moment that its header, which is written last, is whole.
//! `docs/flash.md` is the specification.

mod flash;
pub(crate) mod journal;
mod update;

pub use flash::{Area, BLOCK_BYTES, Block, Flash};
pub use update::{Update, find_model};
