//! A triangle as the lower half of a symmetric matrix C.

use super::triangle::{PANEL, Panel, Triangle};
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

    /// Rotates each coordinate after `index` against it, first to last, and then deletes it.
    pub(crate) fn rotate_out(&mut self, index: usize, rotations: &[[T; 2]], row: &mut [T]) {
        let (cpu, len) = (self.cpu, self.size());
        let row = &mut row[..len];
        for (j, entry) in row.iter_mut().enumerate() {
            *entry = self.get(index.max(j), index.min(j));
        }
        // From the right: each column turns against the one that is leaving.
        let mut corner = row[index];
        for kept in index + 1..len {
            let rotation = Rotation::from_words(rotations[kept]);
            let (diagonal, column) = self.column(kept).split_at_mut(1);
            let (beside, rest) = row[kept..].split_at_mut(1);
            dispatch!(cpu, |v| v.rotate([column], [rotation], rest));
            // The two-by-two block turns on both sides.
            let mut above = beside[0];
            rotation.apply(&mut diagonal[0], &mut beside[0]);
            rotation.apply(&mut above, &mut corner);
            rotation.apply(&mut diagonal[0], &mut above);
            rotation.apply(&mut beside[0], &mut corner);
        }
        // From the left: a chain runs down each column, so several go at once.
        let (singles, panels) = self.panels(0);
        singles.for_each(|j| self.rotate_rows::<1>(j, index + 1, rotations, row));
        panels.for_each(|j| self.rotate_rows::<PANEL>(j, index + 1, rotations, row));
        self.delete(index);
    }

    fn rotate_rows<const B: usize>(
        &mut self,
        first: usize,
        first_row: usize,
        rotations: &[[T; 2]],
        row: &[T],
    ) {
        let (len, Panel { head, below }) = (self.size(), self.panel::<B>(first));
        let mut leaving: [T; B] = core::array::from_fn(|b| row[first + b]);
        for b in 0..B {
            for i in (first + b + 1).max(first_row)..first + B {
                Rotation::from_words(rotations[i])
                    .apply(&mut head[b][i - first - b], &mut leaving[b]);
            }
        }
        let start = first_row.max(first + B);
        let below = below.map(|column| &mut column[start - first - B..][..len - start]);
        for (i, &words) in rotations[start..len].iter().enumerate() {
            for b in 0..B {
                Rotation::from_words(words).apply(&mut below[b][i], &mut leaving[b]);
            }
        }
    }
}
