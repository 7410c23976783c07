//! Which centre matters least: the one with the smallest |αⱼ| / (K⁻¹)ⱼⱼ, its leave-one-out error.

use super::triangle::Triangle;
use crate::simd::{Real, Rotation};

/// The diagonal of K⁻¹, kept beside a Cholesky factor of K.
pub struct Significance<'a, T> {
    next_to_refresh: &'a mut T,
    pub inverse_diagonal: &'a mut [T],
}

impl<'a, T: Real> Significance<'a, T> {
    /// `memory` has one word more than the factor's capacity.
    pub fn new(memory: &'a mut [T]) -> Self {
        let (cursor, inverse_diagonal) = memory.split_at_mut(1);
        Self {
            next_to_refresh: &mut cursor[0],
            inverse_diagonal,
        }
    }

    /// The centre to drop if a newcomer joined, or `None` if that is the newcomer itself.
    ///
    /// `projection` is K⁻¹k, and `weight` the coefficient that the newcomer would get.
    pub fn least(&self, weights: &[T], projection: &[T], pivot: T, weight: T) -> Option<usize> {
        let (mut least, mut loss, reciprocal) = (None, (weight * pivot).abs(), pivot.recip());
        for (j, ((&old, &a), &diagonal)) in weights
            .iter()
            .zip(projection)
            .zip(&*self.inverse_diagonal)
            .enumerate()
        {
            let (size, diagonal) = ((old - a * weight).abs(), diagonal + a * a * reciprocal);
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

    /// Takes a centre out of the factor and out of `whitened`, and solves for the others' weights.
    ///
    /// Reports each later column's rotation.
    pub(crate) fn remove(
        &mut self,
        index: usize,
        factor: &mut Triangle<T>,
        [whitened, weights, projection]: [&mut [T]; 3],
        rotated: impl FnMut(usize, Rotation<T>),
    ) {
        let pivot = factor.remove(index, projection, [&mut *whitened], rotated);
        let (len, reciprocal) = (factor.size(), pivot.recip());
        weights.copy_from_slice(&whitened[..len]);
        // The second vector becomes K⁻¹k for the centre that left, against the ones that stay.
        factor.solve_transposed([weights, &mut *projection]);
        self.inverse_diagonal.copy_within(index + 1..=len, index);
        for (diagonal, &a) in self.inverse_diagonal.iter_mut().zip(&projection[..len]) {
            *diagonal = (*diagonal - a * a * reciprocal).max(*diagonal * T::epsilon());
        }

        // Sums and differences drift, so each removal recomputes one entry, in turn.
        let (stale, unit) = (
            self.next_to_refresh.to_count() % len,
            &mut projection[..len],
        );
        *self.next_to_refresh = T::from_count(stale + 1);
        unit.fill(T::zero());
        unit[stale] = T::one();
        factor.solve(stale, [&mut *unit]);
        self.inverse_diagonal[stale] = factor.cpu.dot(unit, unit);
    }
}
