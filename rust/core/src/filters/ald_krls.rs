//! KRLS with approximate linear dependency (Engel, Mannor and Meir, 2004): a sample becomes a
//! centre if the others leave more than `ald_threshold` of it unexplained. Every other sample
//! updates the weights by recursive least squares.
//!
//! At the budget, the centres stay and the weights go on adapting.

pub(super) use super::ald::{learn, project, settle};
use super::{ald, prelude::*};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        AldThreshold.setting(0.01, NonNegative),
        Regularization.setting(0.0, NonNegative),
    ],
    ..ald::FAMILY
};
