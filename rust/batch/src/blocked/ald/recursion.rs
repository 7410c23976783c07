//! Recursive least squares whose gains come a block at a time, and whose errors come in order.

use faer::{ColRef, Mat, MatRef};
use kafedge_core::filters::ald::Rules;
use kafedge_core::{Cpu, Real};

use super::Estimate;
use super::history::History;
use crate::blocked::dense::{self, add_product, add_symmetric, cholesky, symmetric_times, times};
use crate::blocked::kernels::{Columns, Wanted};
use crate::error::{FilterError, Stop, poll};

/// Both have room for every centre, and `size` of them are in use.
struct Recursion {
    size: usize,
    weights: Mat<f64>,
    /// The lower half of P.
    covariance: Mat<f64>,
}

/// A sample that was not admitted.
struct Step<'a> {
    solved: &'a [f64],
    target: f64,
    stand_in: Option<usize>,
    error_scale: f64,
}

pub(super) fn run<T: Real>(
    rules: &Rules<T>,
    history: &History<T>,
    earlier: Estimate,
    stop: Stop,
) -> Result<Estimate, FilterError> {
    let (cpu, factor) = (Cpu::detect(), history.factor.as_ref());
    let (mut recursion, mut columns) =
        (Recursion::new(earlier, factor.nrows()), Columns::default());
    for stretch in history.stretches() {
        poll(stop)?;
        let size = stretch.centers.end;
        if !stretch.centers.is_empty() {
            let rows = factor.get(stretch.centers.clone(), ..size);
            recursion.admit(rows, history.targets(stretch.centers.clone()));
        }
        let notes = history.project(&stretch, &mut columns, Wanted::Both, |measures| {
            let nearest = measures.nearest(cpu, None);
            let scale = rules.error_scale(cpu, nearest, measures.kernel);
            (rules.stand_in(nearest), scale.wide())
        });
        let step = |(sample, (stand_in, error_scale))| Step {
            solved: &columns.column(sample)[..size],
            target: stretch.targets[(sample, 0)],
            stand_in,
            error_scale,
        };
        let steps: Vec<_> = notes.into_iter().enumerate().map(step).collect();
        // The work on C grows with the square of the number of steps.
        for steps in steps.chunks((size / 8).next_multiple_of(12).clamp(24, 192)) {
            recursion.update(cpu, factor, steps);
        }
    }
    Ok(Estimate {
        weights: recursion.weights,
        root: cholesky(recursion.covariance.as_ref()),
    })
}

impl Recursion {
    fn new(Estimate { mut weights, root }: Estimate, room: usize) -> Self {
        let mut covariance = dense::outer_square(root.as_ref());
        covariance.resize_with(room, room, |_, _| 0.0);
        weights.resize_with(room, 1, |_, _| 0.0);
        Self {
            size: root.nrows(),
            weights,
            covariance,
        }
    }

    /// Adds the weights that new rows of L fix: w₂ = L₂₂⁻¹(y − L₂₁w₁). Samples before an
    /// admission do not see its weight, so admitting first changes nothing.
    fn admit(&mut self, rows: MatRef<f64>, mut targets: Mat<f64>) {
        let (before, size) = (self.size, rows.ncols());
        let (earlier, own) = rows.split_at_col(before);
        add_product(
            targets.as_mut(),
            -1.0,
            earlier,
            self.weights.get(..before, ..),
        );
        dense::solve(own, targets.as_mut());
        self.weights.get_mut(before..size, ..).copy_from(targets);

        let inverse = dense::inverse(own);
        let coupling = times(inverse.as_ref(), earlier);
        let (known, _, mut beside, mut corner) =
            (self.covariance.get_mut(..size, ..size)).split_at_mut(before, before);
        let spread = symmetric_times(known.as_ref(), coupling.transpose());
        beside -= spread.transpose();
        add_symmetric(corner.as_mut(), 1.0, inverse.as_ref(), inverse.as_ref());
        add_symmetric(corner, 1.0, coupling.as_ref(), spread.transpose());
        self.size = size;
    }

    /// With CCᵀ = I + VᵀPV, column i of PVC⁻ᵀ over Cᵢᵢ is the gain that sample i would have met.
    fn update(&mut self, cpu: Cpu, factor: MatRef<f64>, steps: &[Step]) {
        let size = self.size;
        let mut regressors = Mat::zeros(size, steps.len());
        for (mut regressor, step) in regressors.col_iter_mut().zip(steps) {
            regressor.copy_from(match step.stand_in {
                Some(center) => factor.get(center, ..size).transpose(),
                None => ColRef::from_slice(step.solved),
            });
        }
        let covariance = self.covariance.get_mut(..size, ..size);
        let mut gains = symmetric_times(covariance.as_ref(), regressors.as_ref());
        let mut variances = Mat::identity(steps.len(), steps.len());
        add_symmetric(
            variances.as_mut(),
            1.0,
            regressors.transpose(),
            gains.transpose(),
        );
        let root = cholesky(variances.as_ref());
        dense::solve(root.as_ref(), gains.as_mut().transpose_mut());
        add_symmetric(covariance, -1.0, gains.as_ref(), gains.as_ref());

        let weights = &mut self.weights.col_as_slice_mut(0)[..size];
        for (i, step) in steps.iter().enumerate() {
            let error = (step.target - cpu.dot(weights, step.solved)) * step.error_scale;
            cpu.add_scaled(weights, error / root[(i, i)], gains.col_as_slice(i));
        }
    }
}
