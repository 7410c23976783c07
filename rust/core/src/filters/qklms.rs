//! Quantized KLMS (Chen, Zhao, Zhu and Príncipe, 2012): a sample within `radius` of a centre adds
//! ηe to that centre's weight, and any other becomes a centre.
//!
//! At the budget, it follows the shared rule of replacement. A sample that finds no place goes to
//! its nearest centre.

use super::{prelude::*, replacement};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        StepSize.setting(0.2, Positive),
        Radius.setting(AUTOMATIC, NonNegative),
    ],
    distances: true,
    replaces: Replaces::AndRehearses,
    several_outputs: true,
    ..Definition::KERNEL
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let nearest = filter.nearest();
    update(filter, sample, nearest, is_novel(filter.spec, nearest));
}

pub(super) fn is_novel<T: Real>(spec: &Spec, nearest: Nearest<T>) -> bool {
    let radius: T = spec.get(Radius);
    nearest.is_none_or(|(_, square)| square > radius * radius)
}

/// Adds ηe to the weight of the sample's centre.
#[inline]
pub(super) fn update<T: Real>(
    filter: &mut Filter<T>,
    sample: &Sample<T>,
    nearest: Nearest<T>,
    novel: bool,
) {
    let index = replacement::place(filter, sample, nearest, novel).index();
    let (step, stride) = (
        filter.spec.get::<T>(StepSize) * sample.weight,
        filter.dictionary.stride,
    );
    sample.each_error(|output, error| {
        filter.dictionary.weights[output * stride + index] += step * error;
    });
    replacement::rehearse(filter);
}
