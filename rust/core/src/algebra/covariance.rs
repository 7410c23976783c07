//! A triangle as the covariance P = UDUᵀ of recursive least squares (Bierman, 1977).
//!
//! U is unit lower triangular, and D takes the place of its diagonal.

use pulp::Simd;

use super::triangle::{PANEL, Panel, Triangle, beside, shared};
use crate::simd::{Real, Vectors, dispatch};

impl<T: Real> Triangle<'_, T> {
    /// Conditions P on the regressor `x`, in one pass over memory.
    ///
    /// Leaves the earlier Px in `gain`, and returns `noise` + xᵀPx.
    pub(crate) fn condition(&mut self, x: &[T], noise: T, gain: &mut [T]) -> T {
        let (singles, panels) = self.panels(0);
        dispatch!(self.cpu, |v| {
            let mut variance = noise;
            for j in panels.rev() {
                variance = self.condition_panel::<_, PANEL>(v, j, x, variance, gain);
            }
            for j in singles.rev() {
                variance = self.condition_panel::<_, 1>(v, j, x, variance, gain);
            }
            variance
        })
    }

    #[inline(always)]
    fn condition_panel<S: Simd, const B: usize>(
        &mut self,
        v: Vectors<T, S>,
        first: usize,
        x: &[T],
        mut variance: T,
        gain: &mut [T],
    ) -> T {
        let (x, x_below) = x[first..self.size()].split_at(B);
        let (top, gain_below) = beside::<T, B>(gain, first..self.size());
        let Panel { head, below } = self.panel::<B>(first);
        let [sums] = v.dots([x_below], shared(&below));
        let [mut take, mut give, mut gain] = [[T::zero(); B]; 3];
        for b in (0..B).rev() {
            let mut projection = x[b];
            for i in b + 1..B {
                projection += head[b][i - b] * x[i];
            }
            projection += sums[b];
            let before = variance;
            (take[b], give[b]) = (projection / before, head[b][0] * projection);
            variance += give[b] * projection;
            head[b][0] *= before / variance;
            gain[b] = give[b];
            for i in b + 1..B {
                let old = head[b][i - b];
                head[b][i - b] = old - take[b] * gain[i];
                gain[i] += give[b] * old;
            }
        }
        *top = gain;
        v.exchange(below, take, give, gain_below);
        variance
    }

    /// Adds a weight that one sample fixes: (y − xᵀw) / `own`, where y has unit variance.
    pub(crate) fn push_determined(&mut self, x: &[T], own: T, scratch: &mut [T]) {
        self.strict_transpose_times(x, scratch);
        for (entry, &x) in scratch[..self.size()].iter_mut().zip(x) {
            *entry = -(*entry + x) / own;
        }
        self.push(scratch, (own * own).recip());
    }
}
