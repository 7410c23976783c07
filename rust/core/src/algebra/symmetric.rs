//! A triangle as the lower half of a symmetric matrix C.

use super::triangle::Triangle;
use crate::simd::{Real, Rotation, dispatch};

impl<T: Real> Triangle<'_, T> {
    pub(crate) fn symmetric_times(&mut self, x: &[T], product: &mut [T]) {
        let (x, product) = (&x[..self.size()], &mut product[..self.size()]);
        product.fill(T::zero());
        dispatch!(self.cpu, |v| {
            for j in 0..x.len() {
                let column = &*self.column(j);
                product[j] += v.dot(&x[j..], column);
                v.add_scaled([&mut product[j + 1..]], [[x[j]]], [&column[1..]]);
            }
        });
    }

    /// C ← keep·C + (1 − keep)·I + scale·xxᵀ.
    pub(crate) fn relax_and_add(&mut self, keep: T, scale: T, x: &[T]) {
        dispatch!(self.cpu, |v| {
            for j in 0..self.size() {
                let column = self.column(j);
                v.blend(column, keep, scale * x[j], &x[j..]);
                column[0] += T::one() - keep;
            }
        });
    }

    /// Copies out a whole row.
    pub(crate) fn symmetric_row(&self, index: usize, row: &mut [T]) {
        for (j, entry) in row[..self.size()].iter_mut().enumerate() {
            *entry = self.get(index.max(j), index.min(j));
        }
    }

    /// Rotates coordinate `kept` against an earlier one, whose row has been copied to `row`.
    pub(crate) fn rotate_coordinates(
        &mut self,
        kept: usize,
        absorbed: usize,
        row: &mut [T],
        rotation: Rotation<T>,
    ) {
        let (before, rest) = row[..self.size()].split_at_mut(kept);
        let (mut above, mut beside, mut corner) = (rest[0], rest[0], before[absorbed]);
        for (j, entry) in before.iter_mut().enumerate() {
            rotation.apply(self.at(kept, j), entry);
        }
        let cpu = self.cpu;
        let (diagonal, column) = self.column(kept).split_at_mut(1);
        dispatch!(cpu, |v| v.rotate([column], [rotation], &mut rest[1..]));
        // The two-by-two block turns on both sides.
        rotation.apply(&mut diagonal[0], &mut beside);
        rotation.apply(&mut above, &mut corner);
        rotation.apply(&mut diagonal[0], &mut above);
        rotation.apply(&mut beside, &mut corner);
        (rest[0], before[absorbed]) = (beside, corner);
    }
}
