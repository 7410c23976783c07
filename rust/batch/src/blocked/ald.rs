//! The blocked fit of ALD-KRLS, QALD-KRLS and ANS-QKRLS.

use faer::{Mat, MatRef};
use kafedge_core::filters::ald::{Rules, State};
use kafedge_core::{Cpu, Filter, Real};

use super::basis::{Arrival, Basis};
use super::dense::{self, add_product, add_symmetric, cholesky, convert};
use crate::error::{FilterError, Stop, poll};
use crate::samples::Samples;

const LARGEST_BLOCK: usize = 1024;
/// Admission is sequential, so blocks stay short while it is frequent.
const ADMISSIONS_PER_BLOCK: usize = 48;

pub fn fit<T: Real>(
    filter: &mut Filter<T>,
    samples: Samples<T>,
    stop: Stop,
) -> Result<(), FilterError> {
    let rules = Rules::<T>::new(filter.spec);
    let mut state = State::of(filter);
    let mut basis = Basis::new(
        dense::load_triangle(&mut state.factor).as_ref(),
        !rules.is_least_squares(),
    );
    let weights = dense::load_column(&state.weights[..state.factor.size()]);
    let root = covariance_root(dense::load_triangle(&mut state.covariance));

    let mut regression: Box<dyn Regression<T>> = match rules.is_least_squares() {
        true => Box::new(NormalEquations::new(weights, root)),
        false => Box::new(Recursion {
            rules,
            covariance: dense::gram(root.as_ref()),
            weights,
        }),
    };
    let (mut start, mut size, mut outcome) = (0, 2 * ADMISSIONS_PER_BLOCK, Ok(()));
    while start < samples.len() && outcome.is_ok() {
        let block = samples.slice(start..samples.len().min(start + size));
        let arrivals = basis.offer(&mut filter.dictionary, block, |_, candidate, coherence| {
            rules.admit(candidate, coherence)
        });
        regression.learn(&basis, &arrivals, block.y);
        let admissions = arrivals.iter().filter(|arrival| arrival.admitted).count();
        size = (size * ADMISSIONS_PER_BLOCK / admissions.max(1))
            .next_multiple_of(32)
            .min(LARGEST_BLOCK);
        start += block.len();
        outcome = poll(stop);
    }

    // Even after a stop: the dictionary has grown, and the state must match it.
    let (mut weights, root) = regression.finish();
    let mut state = State::of(filter);
    dense::store_triangle(&basis.factor().to_owned(), &mut state.factor);
    dense::store_triangle(&unit_and_diagonal(root), &mut state.covariance);
    convert(weights.col_as_slice(0), state.weights);
    dense::solve_transposed(basis.factor(), weights.as_mut());
    convert(weights.col_as_slice(0), filter.dictionary.weights);
    outcome
}

/// U√D, from the core's UDUᵀ.
fn covariance_root(mut packed: Mat<f64>) -> Mat<f64> {
    for j in 0..packed.ncols() {
        let root = std::mem::replace(&mut packed[(j, j)], 1.0).sqrt();
        packed.col_as_slice_mut(j)[j..]
            .iter_mut()
            .for_each(|entry| *entry *= root);
    }
    packed
}

fn unit_and_diagonal(mut root: Mat<f64>) -> Mat<f64> {
    for j in 0..root.ncols() {
        let diagonal = root[(j, j)];
        root.col_as_slice_mut(j)[j..]
            .iter_mut()
            .for_each(|entry| *entry /= diagonal);
        root[(j, j)] = diagonal * diagonal;
    }
    root
}

trait Regression<T> {
    /// Learns the block that the basis has just been offered.
    fn learn(&mut self, basis: &Basis, arrivals: &[Arrival<T>], targets: &[T]);
    /// The weights, and the lower-triangular root of their covariance.
    fn finish(self: Box<Self>) -> (Mat<f64>, Mat<f64>);
}

/// VVᵀw = Vy, summed over the blocks.
struct NormalEquations {
    gram: Mat<f64>,
    moments: Mat<f64>,
}

impl NormalEquations {
    fn new(weights: Mat<f64>, root: Mat<f64>) -> Self {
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
        self.gram
            .resize_with(block.nrows(), block.nrows(), |_, _| 0.0);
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
        let root = dense::inverse(
            reversed
                .transpose()
                .reverse_rows_and_cols()
                .to_owned()
                .as_ref(),
        );
        let whitened = dense::times(root.transpose(), self.moments.as_ref());
        (dense::times(root.as_ref(), whitened.as_ref()), root)
    }
}

/// Recursive least squares whose gains come a block at a time, and whose errors come in order.
struct Recursion<T> {
    rules: Rules<T>,
    weights: Mat<f64>,
    /// The lower half of P.
    covariance: Mat<f64>,
}

impl<T: Real> Recursion<T> {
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
        self.covariance.resize_with(size, size, |i, j| {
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
