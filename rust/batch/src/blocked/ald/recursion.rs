//! Recursive least squares whose gains come a block at a time, and whose errors come in order.

use faer::{Mat, MatRef};
use kafedge_core::filters::ald::Rules;
use kafedge_core::{Cpu, Real};

use super::Regression;
use crate::blocked::basis::{Arrival, Basis};
use crate::blocked::dense::{self, add_product, add_symmetric, cholesky};

pub struct Recursion<T> {
    rules: Rules<T>,
    weights: Mat<f64>,
    /// The lower half of P.
    covariance: Mat<f64>,
}

impl<T: Real> Recursion<T> {
    pub fn new(rules: Rules<T>, weights: Mat<f64>, root: Mat<f64>) -> Self {
        Self {
            rules,
            weights,
            covariance: dense::gram(root.as_ref()),
        }
    }

    /// Adds the weights that the block's admissions fix: w₂ = L₂₂⁻¹(y − L₂₁w₁). Samples before
    /// an admission do not see its weight, so admitting first changes nothing.
    fn admit(&mut self, factor: MatRef<f64>, targets: &[T]) {
        let (before, size) = (self.weights.nrows(), factor.nrows());
        let (earlier, own) = factor.subrows(before, size - before).split_at_col(before);
        let inverse = dense::inverse(own.to_owned().as_ref());
        let coupling = dense::times(inverse.as_ref(), earlier);
        let mut weights = dense::times(inverse.as_ref(), dense::load_column(targets).as_ref());
        add_product(
            weights.as_mut(),
            -1.0,
            coupling.as_ref(),
            self.weights.as_ref(),
        );
        let spread = self.covariance_times(coupling.transpose());
        let mut corner = dense::gram(inverse.as_ref());
        add_symmetric(corner.as_mut(), 1.0, coupling.as_ref(), spread.transpose());

        self.weights
            .resize_with(size, 1, |i, _| weights[(i - before, 0)]);
        dense::grow(&mut self.covariance, size, |i, j| {
            match (i.checked_sub(before), j.checked_sub(before)) {
                (Some(i), Some(j)) => corner[(i, j)],
                (Some(i), None) => -spread[(j, i)],
                (None, _) => 0.0,
            }
        });
    }

    fn covariance_times(&mut self, columns: MatRef<f64>) -> Mat<f64> {
        dense::mirror(self.covariance.as_mut());
        dense::times(self.covariance.as_ref(), columns)
    }

    /// With CCᵀ = I + VᵀPV, column i of PVC⁻ᵀ over Cᵢᵢ is the gain that sample i would have met.
    fn update(&mut self, basis: &Basis, rows: &[(usize, &Arrival<T>, T)]) {
        let (cpu, block) = (Cpu::detect(), basis.projections());
        let mut regressors = Mat::zeros(block.nrows(), rows.len());
        for (mut regressor, (index, arrival, _)) in regressors.col_iter_mut().zip(rows) {
            match self.rules.stand_in(&arrival.candidate) {
                Some(center) => regressor.copy_from(basis.factor().row(center).transpose()),
                None => regressor.copy_from(block.col(*index)),
            }
        }
        let mut gains = self.covariance_times(regressors.as_ref());
        let mut variances = Mat::identity(rows.len(), rows.len());
        add_symmetric(
            variances.as_mut(),
            1.0,
            regressors.transpose(),
            gains.transpose(),
        );
        let root = cholesky(variances.as_ref());
        dense::solve(root.as_ref(), gains.as_mut().transpose_mut());
        add_symmetric(
            self.covariance.as_mut(),
            -1.0,
            gains.as_ref(),
            gains.as_ref(),
        );

        let weights = self.weights.col_as_slice_mut(0);
        for (i, (index, arrival, y)) in rows.iter().enumerate() {
            let error = y.wide() - cpu.dot(weights, basis.projection(*index));
            let scale = self
                .rules
                .error_scale(&arrival.candidate, arrival.energy)
                .wide();
            cpu.add_scaled(weights, error * scale / root[(i, i)], gains.col_as_slice(i));
        }
    }
}

impl<T: Real> Regression<T> for Recursion<T> {
    fn learn(&mut self, basis: &Basis, arrivals: &[Arrival<T>], targets: &[T]) {
        let samples = arrivals
            .iter()
            .zip(targets)
            .enumerate()
            .map(|(index, (arrival, &y))| (index, arrival, y));
        let (admitted, others): (Vec<_>, Vec<_>) =
            samples.partition(|(_, arrival, _)| arrival.admitted);
        if !admitted.is_empty() {
            self.admit(
                basis.factor(),
                &admitted.iter().map(|&(.., y)| y).collect::<Vec<_>>(),
            );
        }
        // The work on C grows with the square of the step.
        for rows in others.chunks(
            (self.weights.nrows() / 4)
                .next_multiple_of(12)
                .clamp(24, 192),
        ) {
            self.update(basis, rows);
        }
    }

    fn finish(self: Box<Self>) -> (Mat<f64>, Mat<f64>) {
        (self.weights, cholesky(self.covariance.as_ref()))
    }
}
