//! ALD-KRLS is plain least squares: VVᵀw = Vy, where V holds each sample's L⁻¹k.

use kafedge_core::Real;

use super::history::History;
use super::{Estimate, kernel_basis};
use crate::blocked::dense::{self, Sums, cholesky, times};
use crate::blocked::kernels::{Columns, Wanted};
use crate::error::{FilterError, Stop, poll};

pub(super) fn solve<T: Real>(
    history: &History<T>,
    earlier: Estimate,
    stop: Stop,
) -> Result<Estimate, FilterError> {
    let (inherited, size) = (history.inherited(), history.expansion.size());
    let mut sums = Sums::zeros(size);
    let inverse = dense::inverse(earlier.root.as_ref());
    sums.add_rows(
        inverse.as_ref(),
        &times(inverse.as_ref(), earlier.weights.as_ref()),
    );
    let new = history.factor.get(inherited.., ..);
    sums.add_rows(new, &history.targets(inherited..size));

    if let Some(inverse) = kernel_basis::inverse_if_suited(history) {
        kernel_basis::add(history, &inverse, &mut sums, stop)?;
    } else {
        let mut columns = Columns::default();
        for stretch in history.stretches() {
            poll(stop)?;
            history.project(&stretch, &mut columns, Wanted::Kernel, |_| ());
            sums.add(columns.top(stretch.centers.end), &stretch.targets);
        }
    }

    // Factored back to front, the Gram matrix is RᵀR with R lower, and its inverse has root R⁻¹.
    // Two matrices take turns, since the system must clear the pages of each new one.
    let Sums { mut gram, moments } = sums;
    let mut root = cholesky(gram.transpose().reverse_rows_and_cols());
    dense::invert_into(root.as_ref(), &mut gram);
    root.fill(0.0);
    dense::copy_lower_half(gram.transpose().reverse_rows_and_cols(), &mut root);
    let whitened = times(root.transpose(), moments.as_ref());
    let weights = times(root.as_ref(), whitened.as_ref());
    Ok(Estimate { weights, root })
}
