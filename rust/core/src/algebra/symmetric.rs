//! A triangle as the lower half of a symmetric matrix C.

use core::{array, mem};

use pulp::Simd;

use super::triangle::{PANEL, Panel, Triangle, beside, shared};
use crate::simd::{Real, Rotation, Vectors, dispatch};

/// Enough columns to fill a register in `f32`.
const CHAINS: usize = 8;

impl<T: Real> Triangle<'_, T> {
    pub(crate) fn symmetric_times(&mut self, x: &[T], product: &mut [T]) {
        product[..self.size()].fill(T::zero());
        let (singles, panels) = self.panels(0, PANEL);
        dispatch!(self.cpu, |v| {
            for j in singles {
                self.add_panel_times::<_, 1>(v, j, x, product);
            }
            for j in panels {
                self.add_panel_times::<_, PANEL>(v, j, x, product);
            }
        });
    }

    #[inline(always)]
    fn add_panel_times<S: Simd, const B: usize>(
        &mut self,
        v: Vectors<T, S>,
        first: usize,
        x: &[T],
        product: &mut [T],
    ) {
        let (x, x_below) = x[first..self.size()].split_at(B);
        let (top, rest) = beside::<T, B>(product, first..self.size());
        let Panel { head, below } = self.panel::<B>(first);
        let [mut sums] = v.dots([x_below], shared(&below));
        v.add_scaled([rest], [array::from_fn(|b| x[b])], shared(&below));
        for b in 0..B {
            for i in b + 1..B {
                sums[b] += head[b][i - b] * x[i];
                sums[i] += head[b][i - b] * x[b];
            }
            top[b] += sums[b] + head[b][0] * x[b];
        }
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

    /// Deletes a coordinate, once each later one has turned against it, first to last.
    ///
    /// `rotations` goes by the coordinates that remain.
    pub(crate) fn rotate_out(&mut self, index: usize, rotations: &[[T; 2]], row: &mut [T]) {
        self.read_cross(index, row);
        // From the right: each column turns against the one that is leaving.
        let mut corner = row[index];
        self.rotate_and_delete(
            index,
            row,
            #[inline(always)]
            |j, diagonal: &mut T, beside: &mut T| {
                // The two-by-two block turns on both sides.
                let (rotation, mut above) = (Rotation::from_words(rotations[j - 1]), *beside);
                rotation.apply(diagonal, beside);
                rotation.apply(&mut above, &mut corner);
                rotation.apply(diagonal, &mut above);
                rotation.apply(beside, &mut corner);
                rotation
            },
        );
        // From the left: a chain runs down each column, so each lane takes a column.
        let (singles, panels) = self.panels(0, CHAINS);
        dispatch!(self.cpu, |v| {
            let scalar = Vectors::new(pulp::Scalar);
            for j in singles {
                self.rotate_rows::<_, 1>(scalar, j, index, rotations, row);
            }
            for j in panels {
                self.rotate_rows::<_, CHAINS>(v, j, index, rotations, row);
            }
        });
    }

    #[inline(always)]
    fn rotate_rows<S: Simd, const B: usize>(
        &mut self,
        v: Vectors<T, S>,
        first: usize,
        first_row: usize,
        rotations: &[[T; 2]],
        row: &[T],
    ) {
        let (len, Panel { head, mut below }) = (self.size(), self.panel::<B>(first));
        let mut leaving: [T; B] = array::from_fn(|b| row[first + b]);
        for b in 0..B {
            for i in (first + b + 1).max(first_row)..first + B {
                Rotation::from_words(rotations[i])
                    .apply(&mut head[b][i - first - b], &mut leaving[b]);
            }
        }
        let start = first_row.max(first + B);
        let rotations = &rotations[start..len];
        for column in &mut below {
            *column = &mut mem::take(column)[start - first - B..][..rotations.len()];
        }
        for i in 0..rotations.len() {
            let mut entries: [T; B] = array::from_fn(|b| below[b][i]);
            let rotation = Rotation::from_words(rotations[i]);
            v.rotate([&mut entries], [rotation], &mut leaving);
            (0..B).for_each(|b| below[b][i] = entries[b]);
        }
    }
}
