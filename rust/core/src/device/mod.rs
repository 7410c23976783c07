//! A whole device around the runtime: the serial protocol, model updates and saved state.
//!
//! It knows no hardware. A board supplies a [`Board`], four [`Bank`]s of flash and some RAM, and
//! calls [`serve`]. `docs/protocol.md` is the specification.

mod engine;
mod flash;
pub mod frame;
mod link;
mod protocol;
mod server;
mod slots;

pub use flash::{Bank, RamBank};
pub use frame::Line;
pub use protocol::Refusal;
pub use server::{Board, Footprint, serve};
