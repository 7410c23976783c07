//! Whole arrays at a time: blocked fitting, batch prediction and threads.

mod adaptive;
mod blocked;
mod checks;
pub mod edge;
mod error;
pub mod fleet;
pub mod learn;
pub mod life;
mod memory;
mod predict;
mod samples;
pub mod shared;
pub mod stream;
pub mod tables;
pub mod threads;

pub use adaptive::AdaptiveFilter;
pub use blocked::Number;
pub use checks::Batch;
pub use error::{FilterError, Stop};
