//! A triangle as the covariance P = UDUᵀ of recursive least squares (Bierman, 1977).
//!
//! U is unit lower triangular, and D takes the place of its diagonal.

use super::triangle::{PANEL, Triangle, shared};
use crate::simd::{Real, dispatch};

impl<T: Real> Triangle<'_, T> {
    /// Conditions P on the regressor `x`, in one pass over memory.
    ///
    /// Leaves the earlier Px in `gain`, and returns `noise` + xᵀPx.
    pub(crate) fn condition(&mut self, x: &[T], noise: T, gain: &mut [T]) -> T {
        let len = self.size();
        let mut variance = noise;
        dispatch!(self.cpu, |v| {
            for panel in self.panels(0).rev() {
                let [mut sums, mut take, mut give] = [[T::zero(); PANEL]; 3];
                if panel.end < len {
                    [sums] = v.dots([&x[panel.end..len]], shared(self.below(panel.start)));
                }
                for j in panel.clone().rev() {
                    let (b, column) = (j - panel.start, &mut self.column(j)[..panel.end - j]);
                    let mut projection = x[j] + sums[b];
                    for (&entry, &x) in column[1..].iter().zip(&x[j + 1..]) {
                        projection += entry * x;
                    }
                    let before = variance;
                    (take[b], give[b]) = (projection / before, column[0] * projection);
                    variance += give[b] * projection;
                    column[0] *= before / variance;
                    gain[j] = give[b];
                    for (entry, gain) in column[1..].iter_mut().zip(&mut gain[j + 1..]) {
                        (*entry, *gain) = (*entry - take[b] * *gain, *gain + give[b] * *entry);
                    }
                }
                if panel.end < len {
                    v.exchange(
                        self.below(panel.start),
                        take,
                        give,
                        &mut gain[panel.end..len],
                    );
                }
            }
        });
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
