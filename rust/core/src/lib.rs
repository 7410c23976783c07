//! Kernel adaptive filters and the remaining-life runtime, with no heap and no standard library.
//!
//! ```
//! use kafedge_core::{Cpu, Filter, Kind, Param, Spec};
//!
//! let spec = Spec::new(Kind::AldKrls, 1, &[(Param::Budget, 16.0)], &[])?;
//! let mut memory = [0.0f32; 512];
//! assert!(spec.words() <= memory.len());
//!
//! let mut filter = Filter::new(&spec, &mut memory, Cpu::PORTABLE)?;
//! for step in 0..500 {
//!     let x = (step * 7 % 60) as f32 / 10.0;
//!     filter.learn(&[x], x.sin())?;
//! }
//! assert!((filter.predict(&[2.0])? - 2f32.sin()).abs() < 0.05);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![cfg_attr(not(test), no_std)]

pub mod algebra;
pub mod device;
mod dictionary;
mod error;
mod expansion;
mod filter;
pub mod filters;
pub mod format;
mod kernel;
pub mod pipeline;
mod predictor;
mod refusal;
pub mod runtime;
mod simd;
pub mod spec;
pub mod store;

pub use dictionary::{Dictionary, Nearest};
pub use error::Error;
pub use expansion::{Expansion, TILE, Trace};
pub use filter::{Filter, FilterError, HEADER_WORDS, within_limit};
pub use filters::{Form, Kind};
pub use kernel::KernelKind;
pub use predictor::Predictor;
pub use simd::{Cpu, Real};
pub use spec::{Param, Saved, Spec, SpecError};
