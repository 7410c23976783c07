//! Sliding-window KRLS (Van Vaerenbergh, Vía and Santamaría, 2006): kernel ridge regression on
//! the last `budget` samples.

use super::krls::{self, State};
pub(super) use super::krls::{project, settle};
use super::{floors, prelude::*};

pub(super) const DEFINITION: Definition = Definition {
    scratch: Spec::budget,
    keeps_every_sample: false,
    several_outputs: false,
    ..krls::DEFINITION
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let x = sample.x;
    if filter.dictionary.room() > 0 || !sample.admissible {
        return krls::learn(filter, sample);
    }
    let dictionary = &mut filter.dictionary;
    let State { targets, mut ridge } = State::new(filter.state, dictionary);
    let self_kernel = dictionary.expansion().self_kernel(x);
    let regularization = floors::weighted(filter.spec, self_kernel, sample.weight);
    ridge.remove(0, filter.trace.kernel, filter.scratch);
    ridge.append(
        filter.trace.kernel,
        self_kernel,
        regularization,
        sample.targets,
    );
    targets[0] = sample.y;
    targets.rotate_left(1);
    dictionary.rotate_in(0, x);
}
