//! Kernel ridge regression, (K + Λ)α = y, as samples come and go.

use super::triangle::{Triangle, triangle_words};
use crate::simd::{Cpu, Real};

/// The Cholesky factor L of K + Λ, and L⁻¹y.
pub struct Ridge<'a, T> {
    pub factor: Triangle<'a, T>,
    /// A run of `capacity` for each output.
    pub whitened: &'a mut [T],
    capacity: usize,
}

impl<'a, T: Real> Ridge<'a, T> {
    /// Each `capacity` words beyond [`ridge_words`] serve one more output.
    pub(crate) fn new(memory: &'a mut [T], capacity: usize, len: usize, cpu: Cpu) -> Self {
        let (whitened, factor) = memory.split_at_mut(memory.len() - triangle_words(capacity));
        Self {
            factor: Triangle::new(factor, capacity, len, cpu),
            whitened,
            capacity,
        }
    }

    /// The part of a sample's diagonal that is regularization, raised clear of rounding.
    pub fn penalty(regularization: T, self_kernel: T) -> T {
        let penalty = regularization.max(T::RESOLUTION * T::of(0.125) * self_kernel);
        // An input of zeros under a linear kernel affects no prediction; any pivot serves.
        if penalty > T::min_positive_value() {
            penalty
        } else {
            T::one()
        }
    }

    pub fn set_targets(&mut self, targets: &[T]) {
        let len = self.factor.size();
        self.whitened[..len].copy_from_slice(&targets[..len]);
        self.factor.solve(0, [self.whitened]);
    }

    /// Turns a sample's kernel vector k into L⁻¹k, and predicts each output.
    pub(crate) fn project(&mut self, kernel: &mut [T], sums: &mut [T]) {
        self.factor.solve(0, [&mut *kernel]);
        for (output, sum) in sums.iter_mut().enumerate() {
            *sum = self.predict(output, kernel);
        }
    }

    pub(crate) fn predict(&self, output: usize, solved: &[T]) -> T {
        let solved = &solved[..self.factor.size()];
        self.factor
            .cpu
            .dot(solved, &self.whitened[output * self.capacity..])
    }

    /// Adds a sample whose kernel vector has become L⁻¹k.
    pub(crate) fn append(
        &mut self,
        solved: &[T],
        self_kernel: T,
        regularization: T,
        targets: &[T],
    ) {
        let (last, cpu) = (self.factor.size(), self.factor.cpu);
        let root = pivot(cpu, &solved[..last], self_kernel, regularization).sqrt();
        for (output, &y) in targets.iter().enumerate() {
            self.whitened[output * self.capacity + last] =
                (y - self.predict(output, solved)) / root;
        }
        self.factor.push(solved, root);
    }

    /// Adds the equation xᵀα = y to a system of normal equations, using up `x` and `targets`.
    pub(crate) fn absorb(&mut self, x: &mut [T], targets: &mut [T]) {
        let (whitened, capacity) = (&mut *self.whitened, self.capacity);
        // A loop over the outputs would lengthen the chain from one rotation to the next.
        if let [mut y] = *targets {
            return self
                .factor
                .absorb(x, |j, rotation| rotation.apply(&mut whitened[j], &mut y));
        }
        self.factor.absorb(x, |j, rotation| {
            for (output, y) in targets.iter_mut().enumerate() {
                rotation.apply(&mut whitened[output * capacity + j], y);
            }
        });
    }

    /// Drops a sample. `solved`, another sample's L⁻¹k, follows.
    pub(crate) fn remove(&mut self, index: usize, solved: &mut [T], scratch: &mut [T]) {
        let solved = [&mut *self.whitened, solved];
        self.factor.remove(index, scratch, solved, |_, _| {});
    }

    /// Halves both sides of the system, which leaves its solution as it is.
    pub(crate) fn halve(&mut self) {
        let root = T::of(core::f64::consts::FRAC_1_SQRT_2);
        self.whitened.iter_mut().for_each(|entry| *entry *= root);
        for j in 0..self.factor.size() {
            self.factor
                .column(j)
                .iter_mut()
                .for_each(|entry| *entry *= root);
        }
    }

    /// The first output's weights.
    pub fn weights(&mut self, weights: &mut [T]) {
        self.factor.weights(self.whitened, weights);
    }

    /// Each output's weights, in runs of `stride`.
    pub(crate) fn all_weights(&mut self, weights: &mut [T], stride: usize) {
        for (whitened, weights) in self
            .whitened
            .chunks(self.capacity)
            .zip(weights.chunks_mut(stride))
        {
            self.factor.weights(whitened, weights);
        }
    }
}

pub(crate) const fn ridge_words(capacity: usize) -> usize {
    triangle_words(capacity).saturating_add(capacity)
}

/// δ = λ + κ(x,x) − ‖L⁻¹k‖².
///
/// It is at least λ. Where rounding says otherwise, a pivot as large as the error keeps the
/// next solve from amplifying it.
pub(crate) fn pivot<T: Real>(cpu: Cpu, solved: &[T], self_kernel: T, regularization: T) -> T {
    (self_kernel - cpu.dot(solved, solved)).abs() + Ridge::penalty(regularization, self_kernel)
}
