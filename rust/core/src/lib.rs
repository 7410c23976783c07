//! Kernel adaptive filters and the remaining-life runtime, with no heap and no standard library.
#![no_std]

mod error;
pub mod format;
pub mod life;
pub mod runtime;

pub use error::Error;
