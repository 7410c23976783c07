//! The normal equations without a triangular solve for each sample, which halves their cost.
//!
//! With rᵢ a row of L⁻¹, entry (i, j ≤ i) of VVᵀ is rᵢᵀSrⱼ, where S sums kkᵀ over the samples that
//! came after centre i. So S is summed from the last sample back, and gives up a row of VVᵀ
//! whenever it passes an admission.

use std::ops::Range;

use faer::{Mat, MatRef};
use kafedge_core::Real;

use super::history::{History, MOST_CENTERS};
use crate::blocked::dense::{self, Sums, add_product, symmetric_times, times};
use crate::blocked::kernels::{self, Columns};
use crate::error::{FilterError, Stop, poll};

/// The largest Σ Kⱼⱼ(K⁻¹)ⱼⱼ. Summing kkᵀ costs the outputs up to about 10⁻¹⁷ times its square.
const WORST_IN_F64: f64 = 2e4;
const WORST_IN_F32: f64 = 5e5;

/// L⁻¹, if there are enough samples to repay it and K is well enough conditioned.
pub fn inverse_if_suited<T: Real>(history: &History<T>) -> Option<Mat<f64>> {
    let factor = history.factor.as_ref();
    if history.others() < 3 * factor.nrows() {
        return None;
    }
    let inverse = dense::inverse(factor);
    let condition: f64 = (factor.row_iter().zip(inverse.col_iter()))
        .map(|(row, column)| row.squared_norm_l2() * column.squared_norm_l2())
        .sum();
    let narrow = size_of::<T>() < size_of::<f64>();
    (condition <= if narrow { WORST_IN_F32 } else { WORST_IN_F64 }).then_some(inverse)
}

/// Adds the samples that are not centres to `sums`.
pub fn add<T: Real>(
    history: &History<T>,
    inverse: &Mat<f64>,
    sums: &mut Sums,
    stop: Stop,
) -> Result<(), FilterError> {
    let (mut later, mut columns) = (Sums::zeros(inverse.nrows()), Columns::default());
    for stretch in history.stretches().rev() {
        poll(stop)?;
        let Range { start, end } = stretch.centers;
        kernels::fill(&mut columns, history.expansion, end, &stretch.rows, |_| 1.0);
        if start < end {
            // The stretch's own samples count towards its centres one by one, if they saw them.
            let rows = inverse.get(start..end, ..end);
            let mut solved = times(rows, columns.top(end));
            for (sample, &seen) in stretch.seen.iter().enumerate() {
                solved.col_as_slice_mut(sample)[seen - start..].fill(0.0);
            }
            let own = (
                times(columns.top(end), solved.transpose()),
                times(solved.as_ref(), stretch.targets.as_ref()),
            );
            add_rows(history, rows, &later, own, sums);
        }
        later.add(columns.top(start), &stretch.targets);
    }
    for start in (0..history.inherited()).step_by(MOST_CENTERS) {
        let end = history.inherited().min(start + MOST_CENTERS);
        let none = (Mat::zeros(end, end - start), Mat::zeros(end - start, 1));
        add_rows(history, inverse.get(start..end, ..end), &later, none, sums);
    }
    Ok(())
}

/// Completes the rows of `sums` that go with these rows of L⁻¹.
///
/// `spread` and `moments` hold Σ k(rᵢᵀk) and Σ y(rᵢᵀk) over the samples that are not in `later`.
fn add_rows<T: Real>(
    history: &History<T>,
    rows: MatRef<f64>,
    later: &Sums,
    (mut spread, mut moments): (Mat<f64>, Mat<f64>),
    sums: &mut Sums,
) {
    let (start, end) = (rows.ncols() - rows.nrows(), rows.ncols());
    spread += symmetric_times(later.gram.get(..end, ..end), rows.transpose());
    dense::solve(history.factor.get(..end, ..end), spread.as_mut());
    add_product(moments.as_mut(), 1.0, rows, later.moments.get(..end, ..));

    let mut gram = sums.gram.get_mut(start..end, ..end);
    gram += spread.transpose();
    let mut own = sums.moments.get_mut(start..end, ..);
    own += moments;
}
