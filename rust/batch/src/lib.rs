//! Whole arrays at a time: blocked fitting, batch prediction and threads.

pub mod edge;
pub mod life;
