//! A whole device around the runtime: the serial protocol, model updates and saved state.
//!
//! It knows no hardware. A board supplies a [`Board`], four [`Bank`]s of flash and some RAM, and
//! calls [`serve`]. `docs/protocol.md` is the specification.

mod board;
mod engine;
pub mod frame;
mod link;
mod protocol;
mod server;
mod service;
mod slots;

pub use board::{Bank, Board, Footprint, Line, RamBank};
pub use protocol::Refusal;
pub use server::serve;
