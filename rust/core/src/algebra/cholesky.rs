//! A triangle as the Cholesky factor L of LLᵀ.

use pulp::Simd;

use super::triangle::{PANEL, Panel, Triangle, beside, shared};
use crate::simd::{Real, Rotation, Vectors, dispatch};

impl<T: Real> Triangle<'_, T> {
    /// Replaces each x by L⁻¹x. Their entries before `first` must be 0.
    pub(crate) fn solve<const R: usize>(&mut self, first: usize, mut vectors: [&mut [T]; R]) {
        let (singles, panels) = self.panels(first);
        dispatch!(self.cpu, |v| {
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
                    x[i] -= head[b][i - b] * x[b];
                }
            }
            *top = x;
        }
        v.add_scaled(rests, scales, shared(&below));
    }

    /// Replaces each x by L⁻ᵀx.
    pub fn solve_transposed<const R: usize>(&mut self, mut vectors: [&mut [T]; R]) {
        let (singles, panels) = self.panels(0);
        dispatch!(self.cpu, |v| {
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
                    x[b] -= head[b][i - b] * x[i];
                }
                x[b] *= head[b][0].recip();
            }
            *top = x;
        }
    }

    /// Adds xxᵀ to the block from `first` on, using up `x`, and reports each column's rotation.
    pub(crate) fn absorb(
        &mut self,
        first: usize,
        x: &mut [T],
        mut rotated: impl FnMut(usize, Rotation<T>),
    ) {
        let (singles, panels) = self.panels(first);
        dispatch!(self.cpu, |v| {
            for j in singles {
                rotated(j, self.absorb_panel::<_, 1>(v, j, x)[0]);
            }
            for j in panels {
                for (b, rotation) in self
                    .absorb_panel::<_, PANEL>(v, j, x)
                    .into_iter()
                    .enumerate()
                {
                    rotated(j + b, rotation);
                }
            }
        });
    }

    #[inline(always)]
    fn absorb_panel<S: Simd, const B: usize>(
        &mut self,
        v: Vectors<T, S>,
        first: usize,
        x: &mut [T],
    ) -> [Rotation<T>; B] {
        let (&mut mut x, rest) = beside::<T, B>(x, first..self.size());
        let Panel { head, below } = self.panel::<B>(first);
        let mut rotations = [Rotation::none(); B];
        for b in 0..B {
            rotations[b] = Rotation::absorbing(&mut head[b][0], x[b]);
            for i in b + 1..B {
                rotations[b].apply(&mut head[b][i - b], &mut x[i]);
            }
        }
        v.rotate(below, rotations, rest);
        rotations
    }

    /// Takes a row and its column out of LLᵀ. Later columns absorb that of L by rotations.
    pub(crate) fn remove(
        &mut self,
        index: usize,
        scratch: &mut [T],
        rotated: impl FnMut(usize, Rotation<T>),
    ) {
        let len = self.size();
        scratch[index..len].copy_from_slice(self.column(index));
        self.absorb(index + 1, scratch, rotated);
        self.delete(index);
    }
}
