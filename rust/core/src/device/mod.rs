//! A whole device around the runtime: the serial protocol, model updates and saved state.
//!
//! It knows no hardware. A board supplies a [`Board`], four [`Bank`]s of flash and some RAM, and
//! calls [`serve`]. `docs/protocol.md` is the specification.

mod banks;
mod board;
mod engine;
pub mod frame;
mod link;
mod protocol;
mod server;
mod service;

pub use crate::refusal::Refusal;
pub use banks::{Bank, RamBank};
pub use board::{Board, Footprint, Line};
pub use server::serve;
