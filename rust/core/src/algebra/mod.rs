//! Triangular factors in caller-supplied memory. No filter holds an explicit inverse, which
//! single precision cannot keep positive definite.

mod cholesky;
mod covariance;
mod pruning;
mod ridge;
mod rotations;
mod symmetric;
mod triangle;

pub use pruning::Significance;
pub use ridge::Ridge;
pub(crate) use ridge::{pivot, ridge_words};
pub(crate) use symmetric::Change;
pub use triangle::{Triangle, triangle_words};
