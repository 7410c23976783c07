//! A triangle as the Cholesky factor L of LLᵀ.

use super::triangle::{PANEL, Triangle, shared};
use crate::simd::{Real, Rotation, dispatch};

impl<T: Real> Triangle<'_, T> {
    /// Replaces each x by L⁻¹x. Their entries before `first` must be 0.
    pub(crate) fn solve<const R: usize>(&mut self, first: usize, mut vectors: [&mut [T]; R]) {
        let len = self.size();
        dispatch!(self.cpu, |v| {
            for panel in self.panels(first) {
                let mut scales = [[T::zero(); PANEL]; R];
                for j in panel.clone() {
                    let column = &self.column(j)[..panel.end - j];
                    let reciprocal = column[0].recip();
                    for (x, scales) in vectors.iter_mut().zip(&mut scales) {
                        let solved = x[j] * reciprocal;
                        (x[j], scales[j - panel.start]) = (solved, -solved);
                        for (x, &entry) in x[j + 1..].iter_mut().zip(&column[1..]) {
                            *x -= entry * solved;
                        }
                    }
                }
                if panel.end < len {
                    let rests = vectors.each_mut().map(|x| &mut x[panel.end..len]);
                    v.add_scaled(rests, scales, shared(self.below(panel.start)));
                }
            }
        });
    }

    /// Replaces each x by L⁻ᵀx.
    pub fn solve_transposed<const R: usize>(&mut self, mut vectors: [&mut [T]; R]) {
        let len = self.size();
        dispatch!(self.cpu, |v| {
            for panel in self.panels(0).rev() {
                let mut sums = [[T::zero(); PANEL]; R];
                if panel.end < len {
                    let solved = vectors.each_ref().map(|x| &x[panel.end..len]);
                    sums = v.dots(solved, shared(self.below(panel.start)));
                }
                for j in panel.clone().rev() {
                    let column = &self.column(j)[..panel.end - j];
                    let reciprocal = column[0].recip();
                    for (x, sums) in vectors.iter_mut().zip(&sums) {
                        let mut rest = x[j] - sums[j - panel.start];
                        for (&x, &entry) in x[j + 1..panel.end].iter().zip(&column[1..]).rev() {
                            rest -= entry * x;
                        }
                        x[j] = rest * reciprocal;
                    }
                }
            }
        });
    }

    /// Adds xxᵀ to the block from `first` on, using up `x`, and reports each column's rotation.
    pub(crate) fn absorb(
        &mut self,
        first: usize,
        x: &mut [T],
        mut rotated: impl FnMut(usize, Rotation<T>),
    ) {
        let len = self.size();
        dispatch!(self.cpu, |v| {
            for panel in self.panels(first) {
                let mut rotations = [Rotation {
                    cos: T::one(),
                    sin: T::zero(),
                }; PANEL];
                for j in panel.clone() {
                    let column = &mut self.column(j)[..panel.end - j];
                    let length = (column[0] * column[0] + x[j] * x[j]).sqrt();
                    let rotation = Rotation {
                        cos: column[0] / length,
                        sin: x[j] / length,
                    };
                    column[0] = length;
                    for (entry, x) in column[1..].iter_mut().zip(&mut x[j + 1..]) {
                        rotation.apply(entry, x);
                    }
                    rotations[j - panel.start] = rotation;
                    rotated(j, rotation);
                }
                if panel.end < len {
                    v.rotate(self.below(panel.start), rotations, &mut x[panel.end..len]);
                }
            }
        });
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
