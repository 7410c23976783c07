//! Dense algebra over faer.

mod copies;
mod factors;
mod products;
mod sums;

pub use self::{copies::*, factors::*, products::*, sums::Sums};

/// `f32` or `f64`, as both the core and faer know them.
pub trait Number: kafedge_core::Real + faer::traits::RealField {}

impl Number for f32 {}
impl Number for f64 {}
