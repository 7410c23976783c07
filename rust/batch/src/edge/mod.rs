//! Builds device models, and runs them on the host over whole fleets and streams.

mod encode;
mod run;

pub use encode::{EncodeError, Grid, Kernel, Sum};
pub use run::{Fleet, OwnedModel, RunError};
