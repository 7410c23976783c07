//! One pass that rotates the columns of a triangle against a vector.

use core::{array, mem, ops::Range};

use pulp::Simd;

use super::triangle::{PANEL, Panel, Triangle, beside, panels};
use crate::simd::{LONG, Real, Rotation, Vectors, dispatch};

/// Given a column, its diagonal entry and the vector's entry beside that, it updates both entries
/// and returns the rotation for the rows below.
pub(super) trait Choose<T>: FnMut(usize, &mut T, &mut T) -> Rotation<T> {}
impl<T, F: FnMut(usize, &mut T, &mut T) -> Rotation<T>> Choose<T> for F {}

/// This many long columns still fit in the second-level cache.
const BLOCK: usize = 32;

impl<T: Real> Triangle<'_, T> {
    pub(super) fn rotate(&mut self, x: &mut [T], mut choose: impl Choose<T>) {
        self.rotate_columns::<0>(0..self.size(), x, &mut choose);
    }

    /// Rotates the columns after `index`, and in the same pass deletes that row and its column.
    ///
    /// Each block of the result's columns goes to `then` while it is in the cache, with `x` so far.
    pub(super) fn rotate_and_delete(
        &mut self,
        index: usize,
        x: &mut [T],
        mut choose: impl Choose<T>,
        mut then: impl FnMut(&mut Self, Range<usize>, &[T]),
    ) {
        let (len, mut start) = (self.size() - 1, 0);
        for end in ((len + BLOCK - 1) % BLOCK + 1..=len).step_by(BLOCK) {
            let middle = index.clamp(start, end);
            self.close_row(index, start..middle);
            if middle < end {
                self.rotate_columns::<1>(middle + 1..end + 1, x, &mut choose);
                x.copy_within(middle + 1..=end, middle);
            }
            self.len = len;
            then(self, start..end, x);
            (self.len, start) = (len + 1, end);
        }
        self.len = len;
    }

    /// Each column moves `BACK` places.
    fn rotate_columns<const BACK: usize>(
        &mut self,
        columns: Range<usize>,
        x: &mut [T],
        choose: &mut impl Choose<T>,
    ) {
        let (singles, panels) = panels(columns, PANEL);
        dispatch!(widest self.cpu_for(LONG), |v| {
            for j in singles {
                self.rotate_panel::<_, BACK, 1>(v, j, x, choose);
            }
            for j in panels {
                self.rotate_panel::<_, BACK, PANEL>(v, j, x, choose);
            }
        });
    }

    #[inline(always)]
    fn rotate_panel<S: Simd, const BACK: usize, const B: usize>(
        &mut self,
        v: Vectors<T, S>,
        first: usize,
        x: &mut [T],
        choose: &mut impl Choose<T>,
    ) {
        let (top, rest) = beside::<T, B>(x, first..self.size());
        let (mut vacant, mut columns) = self.columns::<BACK, B>(first);
        let (mut x, mut rotations) = (*top, [Rotation::from_words([T::zero(); 2]); B]);
        for b in 0..B {
            let head = &mut columns[b][..B - b];
            rotations[b] = choose(first + b, &mut head[0], &mut x[b]);
            for i in b + 1..B {
                rotations[b].apply(&mut head[i - b], &mut x[i]);
            }
        }
        *top = x;
        let Some(vacant) = vacant.first_mut() else {
            return v.rotate(Panel::of(columns).below, rotations, rest);
        };
        let mut to = &mut **vacant;
        for (b, from) in columns.iter_mut().enumerate() {
            to[..B - b].copy_from_slice(&from[..B - b]);
            to = from;
        }
        let columns = array::from_fn(|b| &mut mem::take(&mut columns[b])[B - b - 1..]);
        v.rotate_back(&mut vacant[B..], columns, rotations, rest);
    }
}
