//! Kernel affine projection (Richard, Bermudez and Honeine, 2009). With H the kernel values of
//! the last `window` inputs, α ← α + ηHᵀ(λI + HHᵀ)⁻¹(y − Hα). Centres are admitted by coherence.
//!
//! At the budget, the centres stay and the weights go on adapting.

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
    distances: true,
    ..Definition::KERNEL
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

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, Sample { x, y, .. }: Sample<T>) {
    let admitted = coherent::admit(filter, x);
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

    if admitted {
        let tile = (len - 1) / TILE;
        let newest = dictionary.expansion().covering(len - 1..len);
        for (input, row) in inputs
            .chunks(x.len())
            .zip(rows.chunks_mut(stride))
            .take(held)
        {
            newest.evaluate(input, &mut Trace::of_kernel(&mut row[tile * TILE..]));
        }
    }
    let row = |i: usize| &rows[i * stride..][..len];
    if admitted {
        for (i, products) in gram.chunks_mut(window).take(held).enumerate() {
            for (j, product) in products[..held].iter_mut().enumerate() {
                *product += row(i)[len - 1] * row(j)[len - 1];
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
        system.append(solution, products[i], spec.get(Regularization), error);
    }
    system.weights(solution);
    for (i, &share) in solution[..held].iter().enumerate() {
        cpu.add_scaled(weights, spec.get::<T>(StepSize) * share, row(i));
    }
}
