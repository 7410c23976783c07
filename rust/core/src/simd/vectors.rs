//! Loops over slices. Each takes `B` columns at once, so that one load serves several of them.

use core::marker::PhantomData;

use bytemuck::{cast, cast_slice, cast_slice_mut};
use pulp::Simd;

use super::{Real, unrolled};

/// The primitives for one number type on one instruction set.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<T, S> {
    pub simd: S,
    number: PhantomData<T>,
}

/// Runs the body on the odd elements at the front, singly and by fours, then on whole registers.
///
/// Columns of a triangle all end on the same row, so registers counted from the back line up
/// with the previous column's stores.
macro_rules! sweep {
    ($vectors:expr, $len:expr, |$v:ident, $range:ident| $body:block) => {
        let odd = $len % Self::LANES;
        // Four at a time would stall on the stores that just wrote a very short vector.
        let singles = if odd < $len { odd % 4 } else { odd };
        if singles > 0 {
            let ($v, $range) = (Vectors::<T, _>::new(pulp::Scalar), 0..singles);
            $body
        }
        if const { Self::LANES > 4 } && singles < odd {
            let ($v, $range) = (Vectors::<T, _>::new(pulp::Scalar128b), singles..odd);
            $body
        }
        if odd < $len {
            let ($v, $range) = ($vectors, odd..$len);
            $body
        }
    };
}
pub(super) use sweep;

impl<T: Real, S: Simd> Vectors<T, S> {
    pub const LANES: usize = size_of::<T::Register<S>>() / size_of::<T>();

    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self {
            simd,
            number: PhantomData,
        }
    }

    /// Whether a register fills a cache line, as with AVX-512.
    #[inline(always)]
    pub const fn is_widest(self) -> bool {
        size_of::<T::Register<S>>() == 64
    }

    #[inline(always)]
    pub fn splat(self, value: T) -> T::Register<S> {
        T::splat(self.simd, value)
    }

    /// `a * b + c`, fused unless this is the portable path.
    #[inline(always)]
    pub fn times_plus(self, a: T, b: T, c: T) -> T {
        match const { Self::LANES > 1 } {
            true => a.mul_add(b, c),
            false => a * b + c,
        }
    }

    /// On a device, `min` would be a call.
    #[inline(always)]
    fn smaller(self, a: T::Register<S>, b: T::Register<S>) -> T::Register<S> {
        match const { Self::LANES == 1 } {
            true if cast::<_, T>(b) < cast(a) => b,
            true => a,
            false => T::smaller(self.simd, a, b),
        }
    }

    /// Asks the cache for the same rows of the next panel, or with a `direction` of −1, of the one
    /// before. Columns are too short for the processor to foresee that.
    #[inline(always)]
    #[allow(unused_variables)]
    pub(super) fn prefetch<Element, const B: usize>(
        self,
        columns: &[impl AsRef<[Element]>; B],
        i: usize,
        direction: isize,
    ) {
        #[cfg(all(feature = "simd", target_arch = "x86_64"))]
        if B > 1
            && self.is_widest()
            && let Some(sse) = pulp::core_arch::x86::Sse::try_new()
        {
            let columns: [_; B] = core::array::from_fn(|b| columns[b].as_ref().as_ptr());
            let stride = columns[1].addr().wrapping_sub(columns[0].addr()) as isize;
            for column in columns {
                let place =
                    column.wrapping_byte_offset(64 * i as isize + direction * B as isize * stride);
                sse._mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(place.cast());
            }
        }
    }

    #[inline(always)]
    pub fn view(self, values: &[T]) -> &[T::Register<S>] {
        cast_slice(values)
    }

    #[inline(always)]
    pub fn view_mut(self, values: &mut [T]) -> &mut [T::Register<S>] {
        cast_slice_mut(values)
    }

    #[inline(always)]
    fn views<const N: usize>(self, slices: [&[T]; N], range: Span) -> [&[T::Register<S>]; N] {
        let mut views = [&[][..]; N];
        unrolled!(i < N, views[i] = self.view(&slices[i][range.clone()]));
        views
    }

    #[inline(always)]
    pub(super) fn views_mut<'a, const N: usize>(
        self,
        slices: &'a mut [&mut [T]; N],
        range: Span,
    ) -> [&'a mut [T::Register<S>]; N] {
        let mut views = core::array::from_fn(|_| Default::default());
        for (view, slice) in views.iter_mut().zip(slices) {
            *view = self.view_mut(&mut slice[range.clone()]);
        }
        views
    }

    #[inline(always)]
    pub fn dot(self, a: &[T], b: &[T]) -> T {
        let mut total = T::zero();
        sweep!(self, a.len(), |v, range| {
            let [(a, a_rest), (b, b_rest)] = v.views([a, b], range).map(<[_]>::as_chunks::<4>);
            // Four sums take turns, to hide the latency of the multiply-add.
            let mut sums = [v.splat(T::zero()); 4];
            for (&a, &b) in a_rest.iter().zip(b_rest) {
                sums[0] = T::times_plus(v.simd, a, b, sums[0]);
            }
            for (a, b) in a.iter().zip(b) {
                for i in 0..4 {
                    sums[i] = T::times_plus(v.simd, a[i], b[i], sums[i]);
                }
            }
            let halves = [
                T::plus(v.simd, sums[0], sums[1]),
                T::plus(v.simd, sums[2], sums[3]),
            ];
            total += T::total(v.simd, T::plus(v.simd, halves[0], halves[1]));
        });
        total
    }

    /// The dot product of every vector with every column.
    #[inline(always)]
    pub fn dots<const R: usize, const B: usize>(
        self,
        vectors: [&[T]; R],
        columns: [&[T]; B],
    ) -> [[T; B]; R] {
        let mut totals = [[T::zero(); B]; R];
        sweep!(self, vectors[0].len(), |v, range| {
            let (vectors, columns) = (v.views(vectors, range.clone()), v.views(columns, range));
            let mut sums = [[v.splat(T::zero()); B]; R];
            // Back to front: in back substitution, the front is what was solved last.
            for i in (0..vectors[0].len()).rev() {
                v.prefetch(&columns, i, -1);
                unrolled!(r < R, {
                    let (sums, x) = (&mut sums[r], vectors[r][i]);
                    unrolled!(
                        b < B,
                        sums[b] = T::times_plus(v.simd, x, columns[b][i], sums[b])
                    );
                });
            }
            for r in 0..R {
                for b in 0..B {
                    totals[r][b] += T::total(v.simd, sums[r][b]);
                }
            }
        });
        totals
    }

    /// Adds to each vector its own combination of the columns.
    #[inline(always)]
    pub fn add_scaled<const R: usize, const B: usize>(
        self,
        mut vectors: [&mut [T]; R],
        scales: [[T; B]; R],
        columns: [&[T]; B],
    ) {
        let len = vectors[0].len();
        sweep!(self, len, |v, range| {
            let columns = v.views(columns, range.clone());
            let vectors = v.views_mut(&mut vectors, range);
            for i in 0..columns[0].len() {
                v.prefetch(&columns, i, 1);
                unrolled!(r < R, {
                    let mut sum = vectors[r][i];
                    unrolled!(b < B, {
                        sum = T::times_plus(v.simd, v.splat(scales[r][b]), columns[b][i], sum);
                    });
                    vectors[r][i] = sum;
                });
            }
        });
    }

    /// `y = keep * y + scale * x`.
    #[inline(always)]
    pub fn blend(self, y: &mut [T], keep: T, scale: T, x: &[T]) {
        let len = y.len();
        sweep!(self, len, |v, range| {
            for (y, &x) in v
                .view_mut(&mut y[range.clone()])
                .iter_mut()
                .zip(v.view(&x[range]))
            {
                *y = T::times_plus(
                    v.simd,
                    v.splat(scale),
                    x,
                    T::times(v.simd, v.splat(keep), *y),
                );
            }
        });
    }

    /// One pass over the rectangle below a symmetric panel. If `CHANGES`, each column first becomes
    /// `keep * column + scale * u`.
    ///
    /// Adds the columns' combination by `head` to `product`, and returns their products with `x`.
    #[inline(always)]
    pub fn symmetric_times<const B: usize, const CHANGES: bool>(
        self,
        mut columns: [&mut [T]; B],
        (keep, scales, u): (T, [T; B], &[T]),
        (head, x): ([T; B], &[T]),
        product: &mut [T],
    ) -> [T; B] {
        let (len, mut totals) = (product.len(), [T::zero(); B]);
        sweep!(self, len, |v, range| {
            let columns = v.views_mut(&mut columns, range.clone());
            let [u, x] = v.views([u, x], range.clone());
            let mut sums = [v.splat(T::zero()); B];
            for (i, slot) in v.view_mut(&mut product[range]).iter_mut().enumerate() {
                v.prefetch(&columns, i, 1);
                let (mut sum, u, x) = (*slot, u[i], x[i]);
                unrolled!(b < B, {
                    let mut entry = columns[b][i];
                    if CHANGES {
                        entry = T::times(v.simd, v.splat(keep), entry);
                        entry = T::times_plus(v.simd, v.splat(scales[b]), u, entry);
                        columns[b][i] = entry;
                    }
                    sums[b] = T::times_plus(v.simd, x, entry, sums[b]);
                    sum = T::times_plus(v.simd, v.splat(head[b]), entry, sum);
                });
                *slot = sum;
            }
            for b in 0..B {
                totals[b] += T::total(v.simd, sums[b]);
            }
        });
        totals
    }

    /// Bierman's exchange, last column to first: `column -= take * gain`, `gain += give * column`.
    ///
    /// Also returns the dot products of `x` with the `next` columns, whose loads overlap this work.
    #[inline(always)]
    pub fn exchange<const B: usize, const N: usize>(
        self,
        mut columns: [&mut [T]; B],
        [take, give]: [[T; B]; 2],
        gain: &mut [T],
        (x, next): (&[T], [&[T]; N]),
    ) -> [T; N] {
        let (len, mut totals) = (gain.len(), [T::zero(); N]);
        sweep!(self, len, |v, range| {
            let columns = v.views_mut(&mut columns, range.clone());
            let ([x], next) = (v.views([x], range.clone()), v.views(next, range.clone()));
            let mut sums = [v.splat(T::zero()); N];
            for (i, slot) in v.view_mut(&mut gain[range]).iter_mut().enumerate() {
                v.prefetch(&next, i, -1);
                let mut gain = *slot;
                unrolled!(turn < B, {
                    let b = B - 1 - turn;
                    let old = columns[b][i];
                    columns[b][i] = T::less_product(v.simd, v.splat(take[b]), gain, old);
                    gain = T::times_plus(v.simd, v.splat(give[b]), old, gain);
                });
                *slot = gain;
                unrolled!(
                    n < N,
                    sums[n] = T::times_plus(v.simd, x[i], next[n][i], sums[n])
                );
            }
            for n in 0..N {
                totals[n] += T::total(v.simd, sums[n]);
            }
        });
        totals
    }

    /// The first smallest value and its place.
    #[inline(always)]
    pub fn least(self, values: &[T]) -> Option<(usize, T)> {
        // Only the run that holds the smallest value is searched for its place.
        const PIECE: usize = 32;
        let (mut start, mut least) = (0, T::infinity());
        for (index, run) in values.chunks(PIECE * Self::LANES).enumerate() {
            let before = least;
            sweep!(self, run.len(), |v, range| {
                let (fours, rest) = v.view(&run[range]).as_chunks::<4>();
                let mut smallest = [v.splat(least); 4];
                for four in fours {
                    for i in 0..4 {
                        smallest[i] = v.smaller(smallest[i], four[i]);
                    }
                }
                let mut all = smallest[0];
                for &register in &smallest[1..] {
                    all = v.smaller(all, register);
                }
                for &register in rest {
                    all = v.smaller(all, register);
                }
                for &lane in cast_slice::<_, T>(&[all]) {
                    least = if lane < least { lane } else { least };
                }
            });
            if least < before {
                start = index * PIECE * Self::LANES;
            }
        }
        // With no early exit a piece compiles to vector code, and has no branch to mispredict.
        for (index, piece) in values[start..].chunks(PIECE).enumerate() {
            let mut first = u32::MAX;
            for (place, &value) in (0..PIECE as u32).zip(piece) {
                first = first.min(if value == least { place } else { u32::MAX });
            }
            if first < u32::MAX {
                return Some((start + index * PIECE + first as usize, least));
            }
        }
        None
    }
}

type Span = core::ops::Range<usize>;
