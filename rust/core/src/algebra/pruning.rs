//! Which centre matters least: the one with the smallest |αⱼ| / (K⁻¹)ⱼⱼ, its leave-one-out error.

use super::triangle::Triangle;
use crate::simd::{Real, Rotation};

/// The diagonal of K⁻¹, kept beside a Cholesky factor of K.
///
/// A removal ends with a solve each way, and the next sample needs one each way too. So the removal
/// is left unfinished, and its vectors ride along with that sample's.
pub struct Significance<'a, T> {
    /// Sums and differences drift, so each removal recomputes one entry, in turn. This counts them,
    /// and is negative while one is unfinished.
    turn: &'a mut T,
    pub inverse_diagonal: &'a mut [T],
    /// The row of L that would put back the centre that left, and then its pivot.
    departed: &'a mut [T],
    /// The column of L⁻¹ for the entry that is due.
    unit: &'a mut [T],
}

impl<'a, T: Real> Significance<'a, T> {
    /// `memory` has one word more than the factor's capacity. Removals need twice that capacity in
    /// `scratch`, which must last until they are finished.
    pub fn new(memory: &'a mut [T], scratch: &'a mut [T]) -> Self {
        let (turn, inverse_diagonal) = memory.split_at_mut(1);
        let (departed, unit) = scratch.split_at_mut(scratch.len() / 2);
        Self {
            turn: &mut turn[0],
            inverse_diagonal,
            departed,
            unit,
        }
    }

    /// The centre to drop if a newcomer joined, or `None` if that is the newcomer itself.
    ///
    /// `projection` is K⁻¹k, and `weight` the coefficient that the newcomer would get.
    pub fn least(&self, weights: &[T], projection: &[T], pivot: T, weight: T) -> Option<usize> {
        let (mut least, mut loss, reciprocal) = (None, (weight * pivot).abs(), pivot.recip());
        let fractions = (weights.iter().zip(projection).zip(&*self.inverse_diagonal)).map(
            |((&old, &a), &diagonal)| ((old - a * weight).abs(), diagonal + a * a * reciprocal),
        );
        // It is usually the newcomer, and a test with no early exit compiles to vector code.
        let beaten = |any, (size, diagonal)| any | (size < loss * diagonal);
        if !fractions.clone().fold(false, beaten) {
            return None;
        }
        for (j, (size, diagonal)) in fractions.enumerate() {
            if size < loss * diagonal {
                (least, loss) = (Some(j), size / diagonal);
            }
        }
        least
    }

    pub(crate) fn append(&mut self, projection: &[T], pivot: T) {
        let reciprocal = pivot.recip();
        for (diagonal, &a) in self.inverse_diagonal.iter_mut().zip(projection) {
            *diagonal += a * a * reciprocal;
        }
        self.inverse_diagonal[projection.len()] = reciprocal;
    }

    /// Takes a centre out of the factor and out of each of `solved`, and reports each later column's
    /// rotation. The weights are then stale until the removal is finished.
    pub(crate) fn remove<const R: usize>(
        &mut self,
        index: usize,
        factor: &mut Triangle<T>,
        solved: [&mut [T]; R],
        rotated: impl FnMut(usize, Rotation<T>),
    ) {
        let pivot = factor.remove(index, self.departed, solved, rotated);
        let len = factor.size();
        self.departed[len] = pivot;
        self.inverse_diagonal.copy_within(index + 1..=len, index);
        *self.turn = -T::from_count(self.turn.to_count() % len + 1);
    }

    pub(crate) fn is_unfinished(&self) -> bool {
        *self.turn < T::zero()
    }

    /// Turns k into L⁻¹k. This changes only the scratch.
    pub(crate) fn solve(&mut self, factor: &mut Triangle<T>, kernel: &mut [T]) {
        if self.is_unfinished() {
            self.start_unit(factor.size());
            factor.solve(0, [kernel, self.unit]);
        } else {
            factor.solve(0, [kernel]);
        }
    }

    /// Follows [`solve`](Self::solve): turns L⁻¹k into K⁻¹k, solves for the weights, and finishes
    /// any removal.
    pub(crate) fn solve_back(
        &mut self,
        factor: &mut Triangle<T>,
        projection: &mut [T],
        whitened: &[T],
        weights: &mut [T],
    ) {
        weights.copy_from_slice(&whitened[..weights.len()]);
        if self.is_unfinished() {
            factor.solve_transposed([weights, projection, self.departed]);
            self.downdate(factor);
        } else {
            factor.solve_transposed([weights, projection]);
        }
    }

    /// Finishes any removal, to the same bits, without waiting for a sample.
    pub(crate) fn finish(&mut self, factor: &mut Triangle<T>, whitened: &[T], weights: &mut [T]) {
        if self.is_unfinished() {
            weights.copy_from_slice(&whitened[..weights.len()]);
            factor.solve_transposed([weights, self.departed]);
            let stale = self.start_unit(factor.size());
            factor.solve(stale, [self.unit]);
            self.downdate(factor);
        }
    }

    /// In range, even if the state is damaged.
    fn stale(&self, len: usize) -> usize {
        self.turn.abs().to_count().min(len).saturating_sub(1)
    }

    fn start_unit(&mut self, len: usize) -> usize {
        let stale = self.stale(len);
        self.unit.fill(T::zero());
        self.unit[stale] = T::one();
        stale
    }

    /// By now `departed` is K⁻¹k for the centre that left, against the ones that stay.
    fn downdate(&mut self, factor: &Triangle<T>) {
        let len = factor.size();
        let reciprocal = self.departed[len].recip();
        for (diagonal, &a) in self.inverse_diagonal.iter_mut().zip(&self.departed[..len]) {
            *diagonal = (*diagonal - a * a * reciprocal).max(*diagonal * T::epsilon());
        }
        self.inverse_diagonal[self.stale(len)] = factor.cpu.dot(&self.unit[..len], self.unit);
        *self.turn = self.turn.abs();
    }
}
