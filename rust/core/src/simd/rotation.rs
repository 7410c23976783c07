//! Givens rotations, of numbers and of columns.

use core::{array, mem};

use bytemuck::{bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use pulp::{Scalar, Simd};

use super::vectors::sweep;
use super::{Real, Vectors, unrolled};

/// A rotation, applied as a correction to each value.
///
/// After many samples the angles are tiny, and a cosine would round to 1 the same way every time.
#[derive(Clone, Copy)]
pub(crate) struct Rotation<T> {
    sin: T,
    /// tan(θ/2), which is (1 − cos θ) / sin θ.
    half_tan: T,
}

impl<T: Real> Rotation<T> {
    #[inline(always)]
    pub fn to_words(self) -> [T; 2] {
        [self.sin, self.half_tan]
    }

    #[inline(always)]
    pub fn from_words([sin, half_tan]: [T; 2]) -> Self {
        Self { sin, half_tan }
    }

    /// Turns all of `absorbed` into `kept`, which is positive.
    #[inline(always)]
    pub fn absorbing(kept: &mut T, absorbed: T) -> Self {
        let length = (*kept * *kept + absorbed * absorbed).sqrt();
        let half_tan = absorbed / (length + *kept);
        *kept += half_tan * absorbed;
        Self {
            sin: absorbed / length,
            half_tan,
        }
    }

    #[inline(always)]
    pub fn apply(self, kept: &mut T, absorbed: &mut T) {
        let (v, cast) = (Vectors::new(Scalar), bytemuck::cast::<T, _>);
        let mut register = cast(*absorbed);
        *kept = bytemuck::cast(v.turn(self, cast(*kept), &mut register));
        *absorbed = bytemuck::cast(register);
    }
}

impl<T: Real, S: Simd> Vectors<T, S> {
    /// Rotates `absorbed` in place, and returns the new `kept`.
    #[inline(always)]
    fn turn(
        self,
        rotation: Rotation<T>,
        kept: T::Register<S>,
        absorbed: &mut T::Register<S>,
    ) -> T::Register<S> {
        let (simd, before) = (self.simd, *absorbed);
        let (sin, half_tan) = (self.splat(rotation.sin), self.splat(rotation.half_tan));
        let midway = T::times_plus(simd, half_tan, before, kept);
        *absorbed = T::less_product(simd, sin, midway, before);
        T::times_plus(simd, half_tan, T::plus(simd, before, *absorbed), kept)
    }

    /// Rotates each column against `x`, first to last.
    #[inline(always)]
    pub fn rotate<const B: usize>(
        self,
        mut columns: [&mut [T]; B],
        rotations: [Rotation<T>; B],
        x: &mut [T],
    ) {
        let len = x.len();
        sweep!(self, len, |v, range| {
            let columns = v.views_mut(&mut columns, range.clone());
            for (i, slot) in v.view_mut(&mut x[range]).iter_mut().enumerate() {
                v.prefetch(&columns, i, 1);
                let mut x = *slot;
                unrolled!(
                    b < B,
                    columns[b][i] = v.turn(rotations[b], columns[b][i], &mut x)
                );
                *slot = x;
            }
        });
    }

    /// Rotates each row of the columns against `x`, first to last.
    ///
    /// A chain runs down each column, so each lane takes a column, and four rows are transposed at
    /// a time. `x` is not kept, which lets it go by a plain cosine and halves the chain.
    #[inline(always)]
    pub fn rotate_rows<const B: usize>(
        self,
        mut columns: [&mut [[T; 4]]; B],
        rotations: &[[[T; 2]; 4]],
        x: [T; B],
    ) {
        let (simd, mut x) = (self.simd, x.map(|x| [x; 4]));
        let groups: &mut [[T::Register<S>; 4]] = cast_slice_mut(x.as_flattened_mut());
        for group in &mut *groups {
            *group = T::deinterleave(simd, *group);
        }
        for column in &mut columns {
            *column = &mut mem::take(column)[..rotations.len()];
        }
        for (i, rotations) in rotations.iter().enumerate() {
            let mut block: [[T; 4]; B] = array::from_fn(|b| columns[b][i]);
            let runs = cast_slice_mut(block.as_flattened_mut());
            for (runs, [x, ..]) in runs.iter_mut().zip(&mut *groups) {
                let mut rows = T::deinterleave(simd, *runs);
                for (row, &[sin, half_tan]) in rows.iter_mut().zip(rotations) {
                    let (sin, half_tan, before) = (self.splat(sin), self.splat(half_tan), *x);
                    let cos = T::less_product(simd, sin, half_tan, self.splat(T::one()));
                    let taken = T::less_product(simd, sin, *row, self.splat(T::zero()));
                    *x = T::times_plus(simd, cos, before, taken);
                    *row = T::times_plus(simd, half_tan, T::plus(simd, before, *x), *row);
                }
                *runs = T::interleave(simd, rows);
            }
            for (column, run) in columns.iter_mut().zip(block) {
                column[i] = run;
            }
        }
    }

    /// As [`rotate`](Self::rotate), but each result lands one column back and one row up.
    ///
    /// The columns start a row before `x`, and `vacant` is the column before the first.
    #[inline(always)]
    pub fn rotate_back<const B: usize>(
        self,
        vacant: &mut [T],
        columns: [&mut [T]; B],
        rotations: [Rotation<T>; B],
        x: &mut [T],
    ) {
        let len = x.len();
        sweep!(self, len, |v, range| {
            let lanes = size_of_val(&v.splat(T::zero())) / size_of::<T>();
            for (i, slot) in v.view_mut(&mut x[range.clone()]).iter_mut().enumerate() {
                v.prefetch(&columns, i, 1);
                let (row, mut x) = (range.start + i * lanes, *slot);
                unrolled!(b < B, {
                    let from = cast_slice(&columns[b][..=len][row + 1..][..lanes]);
                    let kept = v.turn(rotations[b], pod_read_unaligned(from), &mut x);
                    let to = if b == 0 {
                        &mut *vacant
                    } else {
                        &mut *columns[b.max(1) - 1]
                    };
                    cast_slice_mut(&mut to[..=len][row..][..lanes])
                        .copy_from_slice(bytes_of(&kept));
                });
                *slot = x;
            }
        });
    }
}
