//! Builds device models, and runs them on the host over whole fleets and streams.

mod encode;
mod run;
mod seal;

pub use encode::{EncodeError, Grid, Kernel, Sum};
pub use run::OwnedModel;
pub use seal::{learner_section, seal};
