//! A triangle as the lower half of a symmetric matrix C.

use core::{array, mem, ops::Range};

use pulp::Simd;

use super::triangle::{PANEL, Panel, Triangle, beside, panels};
use crate::simd::{LONG, Real, Rotation, Vectors, dispatch, unrolled};

/// C ← keep·C + (1 − keep)·I + scale·uuᵀ.
#[derive(Clone, Copy)]
pub(crate) struct Change<'a, T> {
    pub keep: T,
    pub scale: T,
    pub u: &'a [T],
}

impl<T: Real> Triangle<'_, T> {
    /// Makes the change in some columns, and adds their part of Cx to `product`, in one pass.
    pub(crate) fn change_and_multiply(
        &mut self,
        columns: Range<usize>,
        change: Change<T>,
        x: &[T],
        product: &mut [T],
    ) {
        self.symmetric_times::<true>(columns, change, x, product);
    }

    /// xᵀCx, as it will be after the change.
    pub(crate) fn quadratic_form(&mut self, change: Change<T>, x: &[T], scratch: &mut [T]) -> T {
        scratch.fill(T::zero());
        self.symmetric_times::<false>(0..self.size(), change, x, scratch);
        let [before, square, along] = [scratch, x, change.u].map(|other| self.cpu.dot(x, other));
        change.keep * before + (T::one() - change.keep) * square + change.scale * along * along
    }

    fn symmetric_times<const CHANGES: bool>(
        &mut self,
        columns: Range<usize>,
        change: Change<T>,
        x: &[T],
        product: &mut [T],
    ) {
        let (singles, panels) = panels(columns, PANEL);
        dispatch!(widest self.cpu, |v| {
            for j in singles {
                self.add_panel_times::<_, 1, CHANGES>(v, j, change, x, product);
            }
            for j in panels {
                self.add_panel_times::<_, PANEL, CHANGES>(v, j, change, x, product);
            }
        });
    }

    #[inline(always)]
    fn add_panel_times<S: Simd, const B: usize, const CHANGES: bool>(
        &mut self,
        v: Vectors<T, S>,
        first: usize,
        Change { keep, scale, u }: Change<T>,
        x: &[T],
        product: &mut [T],
    ) {
        let [(x, x_below), (u, u_below)] = [x, u].map(|all| all[first..self.size()].split_at(B));
        let (x, u): ([T; B], [T; B]) = (array::from_fn(|b| x[b]), array::from_fn(|b| u[b]));
        let (top, rest) = beside::<T, B>(product, first..self.size());
        let (Panel { head, below }, scales) = (self.panel::<B>(first), u.map(|u| scale * u));
        let mut sums =
            v.symmetric_times::<B, CHANGES>(below, (keep, scales, u_below), (x, x_below), rest);
        for b in 0..B {
            for i in b..B {
                let entry = &mut head[b][i - b];
                if CHANGES {
                    let added = v.times_plus(scales[b], u[i], keep * *entry);
                    *entry = if i == b {
                        added + (T::one() - keep)
                    } else {
                        added
                    };
                }
                sums[b] = v.times_plus(*entry, x[i], sums[b]);
                if i > b {
                    sums[i] = v.times_plus(*entry, x[b], sums[i]);
                }
            }
            top[b] += sums[b];
        }
    }

    /// Deletes a coordinate, once each later one has turned against it, first to last.
    ///
    /// `rotations` goes by the coordinates that remain. Each block of columns goes to `then` as soon
    /// as it is done.
    pub(crate) fn rotate_out(
        &mut self,
        index: usize,
        rotations: &[[T; 2]],
        row: &mut [T],
        then: &mut dyn FnMut(&mut Self, Range<usize>),
    ) {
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
            |matrix, columns, row| {
                // From the left: each row turns against the one that is leaving.
                dispatch!(widest matrix.cpu_for(LONG), |v| {
                    // Enough columns to fill a register in `f32`.
                    match v.is_widest() {
                        true => matrix.rotate_rows::<_, 16>(v, columns.clone(), index, rotations, row),
                        false => matrix.rotate_rows::<_, 8>(v, columns.clone(), index, rotations, row),
                    }
                });
                then(matrix, columns);
            },
        );
    }

    #[inline(always)]
    fn rotate_rows<S: Simd, const B: usize>(
        &mut self,
        v: Vectors<T, S>,
        columns: Range<usize>,
        first_row: usize,
        rotations: &[[T; 2]],
        row: &[T],
    ) {
        let ((singles, panels), scalar) = (panels(columns, B), Vectors::new(pulp::Scalar));
        for j in singles {
            self.rotate_panel_rows::<_, 1>(scalar, j, first_row, rotations, row);
        }
        for j in panels {
            self.rotate_panel_rows::<_, B>(v, j, first_row, rotations, row);
        }
    }

    #[inline(always)]
    fn rotate_panel_rows<S: Simd, const B: usize>(
        &mut self,
        v: Vectors<T, S>,
        first: usize,
        first_row: usize,
        rotations: &[[T; 2]],
        row: &[T],
    ) {
        let (len, Panel { head, mut below }) = (self.size(), self.panel::<B>(first));
        let mut leaving: [T; B] = array::from_fn(|b| row[first + b]);
        for i in first_row.saturating_sub(first)..B {
            let rotation = Rotation::from_words(rotations[first + i]);
            (0..i).for_each(|b| rotation.apply(&mut head[b][i - b], &mut leaving[b]));
        }
        let start = first_row.max(first + B);
        // Without vectors there is nothing to transpose, and every row goes by itself.
        let (odd, runs) = match const { Vectors::<T, S>::LANES > 1 } {
            true => rotations[start..len].as_rchunks(),
            false => (&rotations[start..len], &[][..]),
        };
        let skipped = start - first - B;
        for (columns, leaving) in below.chunks_mut(PANEL).zip(leaving.chunks_mut(PANEL)) {
            for (i, &rotation) in (skipped..).zip(odd) {
                let rotation = Rotation::from_words(rotation);
                unrolled!(
                    b < PANEL,
                    if b < B {
                        rotation.apply(&mut columns[b][i], &mut leaving[b])
                    }
                );
            }
        }
        if runs.is_empty() {
            return;
        }
        let skipped = skipped + odd.len();
        let columns = array::from_fn(|b| mem::take(&mut below[b])[skipped..].as_chunks_mut().0);
        v.rotate_rows(columns, runs, leaving);
    }
}
