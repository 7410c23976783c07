//! NORMA (Kivinen, Smola and Williamson, 2004): the weights shrink by 1 − ηλ, and then the sample
//! becomes a centre with weight η times the error of the shrunken function.
//!
//! At the budget, the new centre takes the place of the oldest.

use super::prelude::*;

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        StepSize.setting(0.2, Positive),
        Regularization.setting(0.001, NonNegative),
    ],
    state: |_| 1,
    ..Definition::KERNEL
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let (x, y, error) = (sample.x, sample.y, sample.error);
    let (dictionary, step) = (&mut filter.dictionary, filter.spec.get::<T>(StepSize));
    let (len, shrink) = (
        dictionary.size(),
        T::one() - step * filter.spec.get(Regularization),
    );
    dictionary.weights[..len]
        .iter_mut()
        .for_each(|weight| *weight *= shrink);

    let index = if dictionary.room() > 0 {
        dictionary.push(x)
    } else {
        let oldest = filter.state[0].to_count() % len;
        filter.state[0] = T::from_count(oldest + 1);
        dictionary.replace(oldest, x);
        oldest
    };
    dictionary.weights[index] = step * sample.weight * (y - shrink * (y - error));
}
