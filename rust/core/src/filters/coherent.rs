//! The coherence criterion (Richard, Bermudez and Honeine, 2009).

use super::prelude::*;
use crate::spec::Setting;

pub(super) const THRESHOLD: Setting = Coherence.setting(0.9, UnitInterval);

/// Under a wider kernel k is nearly constant, and a step along it learns little but the mean.
pub(super) const WIDTH: f64 = 0.5;

/// Makes `x` a centre of weight 0 if there is room and no centre is too like it.
/// The kernel vector then gains κ(x, x).
pub(super) fn admit<T: Real>(filter: &mut Filter<T>, x: &[T]) -> bool {
    let dictionary = &mut filter.dictionary;
    let admitted = dictionary.room() > 0
        && dictionary.expansion().self_kernel(x) > T::zero()
        && dictionary.expansion().coherence(x, &filter.trace) <= filter.spec.get(Coherence);
    if admitted {
        let index = dictionary.push(x);
        for (band, kernel) in filter
            .trace
            .kernel
            .chunks_mut(dictionary.stride)
            .enumerate()
        {
            kernel[index] = dictionary.kernel.of_itself(filter.cpu, band, x);
        }
    }
    admitted
}
