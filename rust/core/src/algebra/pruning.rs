//! Which centre matters least: the one with the smallest |αⱼ| / (K⁻¹)ⱼⱼ, its leave-one-out error.

use super::triangle::Triangle;
use crate::simd::Real;

/// The diagonal of K⁻¹, kept beside a Cholesky factor of K.
pub(crate) struct Significance<'a, T> {
    next_to_refresh: &'a mut T,
    inverse_diagonal: &'a mut [T],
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

    pub fn append(&mut self, projection: &[T], pivot: T) {
        let reciprocal = pivot.recip();
        for (diagonal, &a) in self.inverse_diagonal.iter_mut().zip(projection) {
            *diagonal += a * a * reciprocal;
        }
        self.inverse_diagonal[projection.len()] = reciprocal;
    }

    /// Call this before the factor loses the centre.
    pub fn remove(&mut self, factor: &mut Triangle<T>, index: usize, scratch: &mut [T]) {
        let len = factor.size();
        let scratch = &mut scratch[..len];

        // Sums and differences drift, so each removal recomputes one entry, in turn.
        let stale = self.next_to_refresh.to_count() % len;
        *self.next_to_refresh = T::from_count(stale + 1);
        solve_unit_vector(factor, stale, scratch);
        self.inverse_diagonal[stale] = factor.cpu.dot(scratch, scratch);

        solve_unit_vector(factor, index, scratch);
        factor.solve_transposed([&mut *scratch]);
        let reciprocal = scratch[index].recip();
        for (diagonal, &entry) in self.inverse_diagonal.iter_mut().zip(&*scratch) {
            *diagonal = (*diagonal - entry * entry * reciprocal).max(*diagonal * T::epsilon());
        }
        self.inverse_diagonal.copy_within(index + 1..len, index);
    }
}

fn solve_unit_vector<T: Real>(factor: &mut Triangle<T>, index: usize, solved: &mut [T]) {
    solved.fill(T::zero());
    solved[index] = T::one();
    factor.solve(index, [solved]);
}
