//! Kernel affine projection (Richard, Bermudez and Honeine, 2009). With H the kernel values of
//! the last `window` inputs, α ← α + ηHᵀ(λI + HHᵀ)⁻¹(y − Hα). Centres are admitted by coherence.
//!
//! At the budget, it follows the shared rule of replacement.

use super::replacement::{self, Place};
use super::{coherent, prelude::*};
use crate::algebra::{Ridge, ridge_words};
use crate::expansion::{TILE, Trace};

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        StepSize.setting(0.1, Positive),
        coherent::THRESHOLD,
        Regularization.setting(0.1, NonNegative),
        Window.setting(8.0, Whole(1, 1024)),
    ],
    state: |spec| layout(spec).iter().sum(),
    scratch: |spec| spec.count(Window) + ridge_words(spec.count(Window)),
    width: 1.0,
    ..coherent::FAMILY
};

/// A counter, then a ring of inputs, targets and rows of H, and then HHᵀ.
fn layout(spec: &Spec) -> [usize; 5] {
    let window = spec.count(Window);
    [
        1,
        window * spec.inputs(),
        window,
        window * spec.stride(),
        window * window,
    ]
}

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let place = coherent::admit(filter, sample);
    // A weight scales the error that the sample arrived with.
    update(
        filter,
        sample.x,
        sample.y - (T::one() - sample.weight) * sample.error,
        place,
    );
    // A plain gradient step would be too weak to undo a projection's.
    if let Some(index) = replacement::next_to_rehearse(filter) {
        let y = replacement::mean_target(filter, 0, index);
        let center = core::mem::take(&mut filter.replacement.scratch);
        update(filter, &center[..sample.x.len()], y, Place::Nearest(index));
        filter.replacement.scratch = center;
    }
}

fn update<T: Real>(filter: &mut Filter<T>, x: &[T], y: T, place: Place) {
    let (cpu, spec, dictionary) = (filter.cpu, filter.spec, &mut filter.dictionary);
    let (window, len, stride) = (spec.count(Window), dictionary.size(), dictionary.stride);
    let [counter, inputs, targets, rows, gram] = carve(filter.state, layout(spec));

    // The counter runs from `window` to twice that once the ring is full.
    let seen = counter[0].to_count() % (2 * window);
    counter[0] = T::from_count(if seen + 1 == 2 * window {
        window
    } else {
        seen + 1
    });
    let (slot, held) = (seen % window, window.min(seen + 1));
    inputs[slot * x.len()..][..x.len()].copy_from_slice(x);
    targets[slot] = y;
    rows[slot * stride..][..len].copy_from_slice(&filter.trace.kernel[..len]);

    if let Place::Added(index) | Place::Replaced(index) = place {
        let tile = index / TILE;
        let newest = dictionary.expansion().covering(index..index + 1);
        for (input, row) in inputs
            .chunks(x.len())
            .zip(rows.chunks_mut(stride))
            .take(held)
        {
            newest.evaluate(input, &mut Trace::of_kernel(&mut row[tile * TILE..]));
        }
    }
    let row = |i: usize| &rows[i * stride..][..len];
    if !matches!(place, Place::Nearest(_)) {
        for (i, products) in gram.chunks_mut(window).take(held).enumerate() {
            for (j, product) in products[..held].iter_mut().enumerate() {
                *product = match place {
                    Place::Added(index) => *product + row(i)[index] * row(j)[index],
                    _ => cpu.dot(row(i), row(j)),
                };
            }
        }
    }
    for i in 0..held {
        let product = cpu.dot(row(i), row(slot));
        (gram[i * window + slot], gram[slot * window + i]) = (product, product);
    }

    let weights = &mut dictionary.weights[..len];
    let (solution, system) = filter.scratch.split_at_mut(window);
    let mut system = Ridge::new(system, window, 0, cpu);
    for (i, products) in gram.chunks(window).take(held).enumerate() {
        solution.copy_from_slice(products);
        let error = targets[i] - cpu.dot(row(i), weights);
        system.factor.solve(0, [&mut *solution]);
        system.append(solution, products[i], spec.get(Regularization), &[error]);
    }
    system.weights(solution);
    for (i, &share) in solution[..held].iter().enumerate() {
        cpu.add_scaled(weights, spec.get::<T>(StepSize) * share, row(i));
    }
}
