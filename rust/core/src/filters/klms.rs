//! Kernel least mean squares (Liu, Pokharel and Príncipe, 2008): each sample becomes a centre
//! with weight ηe.
//!
//! At the budget, it follows the shared rule of replacement. A sample that finds no place goes to
//! its nearest centre, as in QKLMS.

use super::{prelude::*, qklms};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[StepSize.setting(0.2, Positive)],
    takes_criterion: true,
    ..qklms::DEFINITION
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    if sample.admissible {
        qklms::update(filter, sample, filter.nearest(), true);
    }
}
