//! The coherence criterion (Richard, Bermudez and Honeine, 2009).

use super::prelude::*;
use super::replacement::{self, Place};
use crate::spec::Setting;

pub(super) const THRESHOLD: Setting = Coherence.setting(0.9, UnitInterval);

pub(super) const FAMILY: Definition = Definition {
    // Under a wider kernel k is nearly constant, and a step along it learns little but the mean.
    width: 0.5,
    distances: true,
    replaces: Replaces::AndRehearses,
    ..Definition::KERNEL
};

/// Makes the sample a centre of weight 0 if no centre is too like it, and a place can be found.
/// The kernel vector then gains κ(x, x).
#[inline]
pub(super) fn admit<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) -> Place {
    if !replacement::attends(filter) {
        return Place::Nearest(0);
    }
    let (x, nearest, expansion) = (sample.x, filter.nearest(), filter.dictionary.expansion());
    let novel = sample.admissible
        && expansion.self_kernel(x) > T::zero()
        && expansion.coherence_given(x, &filter.trace, nearest) <= filter.spec.get(Coherence);
    let place = replacement::place(filter, sample, nearest, novel);
    if let Place::Added(index) | Place::Replaced(index) = place {
        let dictionary = &filter.dictionary;
        for (band, kernel) in filter
            .trace
            .kernel
            .chunks_mut(dictionary.stride)
            .enumerate()
        {
            kernel[index] = dictionary.kernel.of_itself(filter.cpu, band, x);
        }
    }
    place
}
