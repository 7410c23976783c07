//! A triangle as the covariance P = UDUᵀ of recursive least squares (Bierman, 1977).
//!
//! U is unit lower triangular, and D takes the place of its diagonal.

use pulp::Simd;

use super::triangle::{PANEL, Panel, Triangle, beside, panels, shared};
use crate::simd::{LONG, Real, Vectors, dispatch};

impl<T: Real> Triangle<'_, T> {
    /// Conditions P on the regressor `x`, in one pass over memory.
    ///
    /// Leaves the earlier Px in `gain`, and returns `noise` + xᵀPx.
    pub(crate) fn condition(&mut self, x: &[T], noise: T, gain: &mut [T]) -> T {
        let (singles, panels) = panels(0..self.size(), PANEL);
        dispatch!(widest self.cpu_for(8 * LONG), |v| {
            let (mut variance, mut sums) = (noise, [T::zero(); PANEL]);
            for j in panels.rev() {
                if j >= PANEL {
                    sums = self.condition_panel(v, j, x, sums, &mut variance, gain);
                } else {
                    [] = self.condition_panel(v, j, x, sums, &mut variance, gain);
                }
            }
            for j in singles.rev() {
                let sum = v.dot(&x[j + 1..self.size()], &self.column(j)[1..]);
                [] = self.condition_panel(v, j, x, [sum], &mut variance, gain);
            }
            variance
        })
    }

    /// `sums` holds the products of `x` with the rectangle below the panel's head. The result is
    /// the same for the `N` columns before it.
    #[inline(always)]
    fn condition_panel<S: Simd, const B: usize, const N: usize>(
        &mut self,
        v: Vectors<T, S>,
        first: usize,
        x: &[T],
        sums: [T; B],
        variance: &mut T,
        gain: &mut [T],
    ) -> [T; N] {
        let (x, x_below) = x[first..self.size()].split_at(B);
        let (top, gain_below) = beside::<T, B>(gain, first..self.size());
        let (next, own) = self.columns::<N, B>(first);
        let (next, Panel { head, below }) = (Panel::of(next).below, Panel::of(own));
        let [mut take, mut give, mut gain] = [[T::zero(); B]; 3];
        for b in (0..B).rev() {
            let mut projection = x[b];
            for i in b + 1..B {
                projection = v.times_plus(head[b][i - b], x[i], projection);
            }
            projection += sums[b];
            let before = *variance;
            (take[b], give[b]) = (projection / before, head[b][0] * projection);
            *variance = v.times_plus(give[b], projection, before);
            head[b][0] *= before / *variance;
            gain[b] = give[b];
            for i in b + 1..B {
                let old = head[b][i - b];
                head[b][i - b] = v.times_plus(-take[b], gain[i], old);
                gain[i] = v.times_plus(give[b], old, gain[i]);
            }
        }
        *top = gain;
        let mut next_below = shared(&next);
        let mut sums = [T::zero(); N];
        for (sum, column) in sums.iter_mut().zip(&mut next_below) {
            for i in 0..B {
                *sum = v.times_plus(column[i], x[i], *sum);
            }
            *column = &column[B..];
        }
        let rest = v.exchange(below, [take, give], gain_below, (x_below, next_below));
        core::array::from_fn(|n| sums[n] + rest[n])
    }

    /// Adds a weight that one sample fixes: (y − xᵀw) / `own`, where y has variance 1/`weight`.
    pub(crate) fn push_determined(&mut self, x: &[T], own: T, weight: T, scratch: &mut [T]) {
        self.strict_transpose_times(x, scratch);
        for (entry, &x) in scratch[..self.size()].iter_mut().zip(x) {
            *entry = -(*entry + x) / own;
        }
        self.push(scratch, (own * own * weight).recip());
    }
}
