//! Quantized ALD-KRLS: as ALD-KRLS, except that a sample within `radius` of a centre is never
//! admitted, and moves the weights as that centre would, by its own error.
//!
//! At the budget, the centres stay and the weights go on adapting.

pub(super) use super::ald::{learn, project, settle};
use super::{ald, prelude::*};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        AldThreshold.setting(0.01, NonNegative),
        Regularization.setting(0.0, NonNegative),
        Radius.setting(AUTOMATIC, NonNegative),
    ],
    distances: true,
    ..ald::FAMILY
};
