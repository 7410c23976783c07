//! Least mean squares (Widrow and Hoff, 1960): w ← w + ηex.

use super::{prelude::*, step};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[StepSize.setting(AUTOMATIC, Positive)],
    state: |_| 1,
    ..Definition::LINEAR
};

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let x = sample.x;
    let cpu = filter.cpu;
    let step = step::fixed(filter.spec, &mut filter.state[0], || cpu.dot(x, x)) * sample.weight;
    sample.each_error(|output, error| filter.dictionary.step(output, step * error, x));
}
