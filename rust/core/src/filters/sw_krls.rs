//! Sliding-window KRLS (Van Vaerenbergh, Vía and Santamaría, 2006): kernel ridge regression on
//! the last `budget` samples.

use super::krls::{self, State};
use super::prelude::*;

pub(super) const DEFINITION: Definition = Definition {
    scratch: Spec::budget,
    keeps_every_sample: false,
    ..krls::DEFINITION
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample @ Sample { x, y, .. }: Sample<T>) {
    if filter.dictionary.room() > 0 {
        return krls::learn(filter, sample);
    }
    let dictionary = &mut filter.dictionary;
    let State { targets, mut ridge } = State::new(filter.state, dictionary);
    ridge.remove(0, filter.scratch);
    let self_kernel = dictionary.expansion().self_kernel(x);
    ridge.append(
        &mut filter.trace.kernel[1..],
        self_kernel,
        filter.spec.get(Regularization),
        y,
    );
    targets[0] = y;
    targets.rotate_left(1);
    dictionary.rotate_in(0, x);
    ridge.weights(dictionary.weights);
}
