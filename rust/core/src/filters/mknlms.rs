//! Multikernel normalised LMS (Yukawa, 2012): KNLMS over the kernel values of several bandwidths
//! at once. A sample's coherence is the largest under any of them.
//!
//! At the budget, it follows the shared rule of replacement.

pub(super) use super::knlms::learn;
use super::{coherent, prelude::*};

pub(super) const DEFINITION: Definition = Definition {
    form: Form::Multikernel,
    settings: &[
        StepSize.setting(0.8, Positive),
        Coherence.setting(0.97, UnitInterval),
        Regularization.setting(1.0, NonNegative),
    ],
    ..coherent::FAMILY
};
