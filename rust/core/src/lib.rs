//! Kernel adaptive filters and the remaining-life runtime, with no heap and no standard library.
#![no_std]

pub mod device;
mod error;
pub mod format;
pub mod life;
pub mod runtime;

pub use error::Error;
