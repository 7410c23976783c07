//! ALD-KRLS is plain least squares: VVᵀw = Vy, summed over the blocks.

use faer::Mat;
use kafedge_core::Real;

use super::Regression;
use crate::blocked::basis::{Arrival, Basis};
use crate::blocked::dense::{self, add_product, add_symmetric, cholesky};

pub struct NormalEquations {
    gram: Mat<f64>,
    moments: Mat<f64>,
}

impl NormalEquations {
    pub fn new(weights: Mat<f64>, root: Mat<f64>) -> Self {
        let inverse = dense::inverse(root.as_ref());
        let whitened = dense::times(inverse.as_ref(), weights.as_ref());
        Self {
            gram: dense::gram(inverse.transpose()),
            moments: dense::times(inverse.transpose(), whitened.as_ref()),
        }
    }
}

impl<T: Real> Regression<T> for NormalEquations {
    fn learn(&mut self, basis: &Basis, _: &[Arrival<T>], targets: &[T]) {
        let block = basis.projections();
        dense::grow(&mut self.gram, block.nrows(), |_, _| 0.0);
        self.moments.resize_with(block.nrows(), 1, |_, _| 0.0);
        add_symmetric(self.gram.as_mut(), 1.0, block, block);
        add_product(
            self.moments.as_mut(),
            1.0,
            block,
            dense::load_column(targets).as_ref(),
        );
    }

    fn finish(self: Box<Self>) -> (Mat<f64>, Mat<f64>) {
        // Factored back to front, the Gram matrix is RᵀR with R lower, and its inverse has root R⁻¹.
        let reversed = cholesky(self.gram.transpose().reverse_rows_and_cols());
        let root = dense::lower_half(
            dense::inverse(reversed.as_ref())
                .transpose()
                .reverse_rows_and_cols(),
        );
        let whitened = dense::times(root.transpose(), self.moments.as_ref());
        (dense::times(root.as_ref(), whitened.as_ref()), root)
    }
}
