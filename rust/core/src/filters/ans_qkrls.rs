//! Adaptive normalised sparse QKRLS: QALD-KRLS that also admits by coherence, and divides the
//! error of a sample that is neither admitted nor quantized by τ + ‖k‖.
//!
//! Departure: Karatzinis et al. print ‖k‖² in their Eq. 50, but their tables come from ‖k‖.
//!
//! At the budget, the centres stay and the weights go on adapting. The divisor is then at least 1:
//! a sample far from every centre, which the paper would admit, has ‖k‖ near 0.

pub(super) use super::ald::{learn, project, settle};
use super::{ald, prelude::*};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        AldThreshold.setting(0.01, NonNegative),
        Regularization.setting(0.0, NonNegative),
        Radius.setting(AUTOMATIC, NonNegative),
        Coherence.setting(0.99, UnitInterval),
        Damping.setting(1e-5, Positive),
    ],
    distances: true,
    ..ald::FAMILY
};
