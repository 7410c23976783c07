//! A triangle as the Cholesky factor L of LLᵀ.

use core::mem;

use pulp::Simd;

use super::triangle::{PANEL, Panel, Triangle, beside, panels, shared};
use crate::simd::{LONG, Real, Rotation, Vectors, dispatch};

impl<T: Real> Triangle<'_, T> {
    /// Replaces each x by L⁻¹x. Their entries before `first` must be 0.
    pub(crate) fn solve<const R: usize>(&mut self, first: usize, mut vectors: [&mut [T]; R]) {
        // Starting with a whole panel gives the same bits whatever `first` is.
        let rest = (self.size() - first).next_multiple_of(PANEL);
        let (singles, panels) = panels(self.size().saturating_sub(rest)..self.size(), PANEL);
        dispatch!(widest self.cpu_for(LONG), |v| {
            for j in singles {
                self.substitute_forward::<_, R, 1>(v, j, &mut vectors);
            }
            for j in panels {
                self.substitute_forward::<_, R, PANEL>(v, j, &mut vectors);
            }
        });
    }

    #[inline(always)]
    fn substitute_forward<S: Simd, const R: usize, const B: usize>(
        &mut self,
        v: Vectors<T, S>,
        first: usize,
        vectors: &mut [&mut [T]; R],
    ) {
        let (rows, Panel { head, below }) = (first..self.size(), self.panel::<B>(first));
        let mut scales = [[T::zero(); B]; R];
        let mut rests = core::array::from_fn(|_| Default::default());
        for (r, x) in vectors.iter_mut().enumerate() {
            let top;
            (top, rests[r]) = beside::<T, B>(x, rows.clone());
            let mut x = *top;
            for b in 0..B {
                x[b] *= head[b][0].recip();
                scales[r][b] = -x[b];
                for i in b + 1..B {
                    x[i] = v.times_plus(-head[b][i - b], x[b], x[i]);
                }
            }
            *top = x;
        }
        v.add_scaled(rests, scales, shared(&below));
    }

    /// Replaces each x by L⁻ᵀx.
    pub fn solve_transposed<const R: usize>(&mut self, mut vectors: [&mut [T]; R]) {
        let (singles, panels) = panels(0..self.size(), PANEL);
        dispatch!(widest self.cpu_for(LONG), |v| {
            for j in panels.rev() {
                self.substitute_back::<_, R, PANEL>(v, j, &mut vectors);
            }
            for j in singles.rev() {
                self.substitute_back::<_, R, 1>(v, j, &mut vectors);
            }
        });
    }

    #[inline(always)]
    fn substitute_back<S: Simd, const R: usize, const B: usize>(
        &mut self,
        v: Vectors<T, S>,
        first: usize,
        vectors: &mut [&mut [T]; R],
    ) {
        let (len, Panel { head, below }) = (self.size(), self.panel::<B>(first));
        let mut solved = shared(vectors);
        for x in &mut solved {
            *x = &x[first + B..len];
        }
        let sums = v.dots(solved, shared(&below));
        for (x, sums) in vectors.iter_mut().zip(sums) {
            let (top, _) = beside::<T, B>(x, first..len);
            let mut x = *top;
            for b in (0..B).rev() {
                x[b] -= sums[b];
                for i in (b + 1..B).rev() {
                    x[b] = v.times_plus(-head[b][i - b], x[i], x[b]);
                }
                x[b] *= head[b][0].recip();
            }
            *top = x;
        }
    }

    /// Solves for α, given w = Lᵀα.
    pub(crate) fn weights(&mut self, whitened: &[T], weights: &mut [T]) {
        weights[..self.size()].copy_from_slice(&whitened[..self.size()]);
        self.solve_transposed([weights]);
    }

    /// Adds xxᵀ, using up `x`, and reports each column's rotation.
    pub(super) fn absorb(&mut self, x: &mut [T], mut rotated: impl FnMut(usize, Rotation<T>)) {
        self.rotate(
            x,
            #[inline(always)]
            |j, diagonal: &mut T, x: &mut T| {
                let rotation = Rotation::absorbing(diagonal, *x);
                rotated(j, rotation);
                rotation
            },
        );
    }

    /// Takes a row and its column out of LLᵀ, and reports each later column's rotation.
    ///
    /// Each of `solved`, some L⁻¹b, follows. `row` becomes the row of L that would put back last
    /// what was taken out, and the result is its pivot.
    pub(crate) fn remove<const R: usize>(
        &mut self,
        index: usize,
        row: &mut [T],
        mut solved: [&mut [T]; R],
        mut rotated: impl FnMut(usize, Rotation<T>),
    ) -> T {
        self.read_cross(index, row);
        let (mut root, mut leaving) = (row[index], shared(&solved).map(|x| x[index]));
        self.rotate_and_delete(
            index,
            row,
            #[inline(always)]
            |j, diagonal: &mut T, entry: &mut T| {
                let rotation = Rotation::absorbing(diagonal, mem::replace(entry, T::zero()));
                rotation.apply(entry, &mut root);
                for (x, leaving) in solved.iter_mut().zip(&mut leaving) {
                    x[j - 1] = x[j];
                    rotation.apply(&mut x[j - 1], leaving);
                }
                rotated(j - 1, rotation);
                rotation
            },
            |_, _, _| {},
        );
        root * root
    }
}
