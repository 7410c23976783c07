//! Cholesky factors, and solving with them.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::{triangular_inverse, triangular_solve};
use faer::prelude::ReborrowMut;
use faer::{Mat, MatMut, MatRef, Par};

use super::products::{PIECE, add_symmetric, row_pieces};
use super::{Number, lower_half};
use crate::error::{FilterError, Stop, poll};
use crate::threads;

/// The Cholesky factor of a symmetric matrix given by its lower half.
pub fn cholesky(matrix: MatRef<f64>) -> Mat<f64> {
    cholesky_of(|| lower_half(matrix), &mut || false).expect("nothing stops it")
}

/// Factors what `build` makes, in place.
///
/// Where rounding has left it indefinite, it is built again with its diagonal raised by the least
/// power of ten that helps. A matrix that is not finite gives NaN, which is reported as divergence.
pub fn cholesky_of<T: Number>(
    mut build: impl FnMut() -> Mat<T>,
    stop: Stop,
) -> Result<Mat<T>, FilterError> {
    let mut jitter = 0.0;
    loop {
        let mut factor = build();
        (0..factor.nrows()).for_each(|i| factor[(i, i)] *= T::of(1.0 + jitter));
        if factor_in_place(factor.as_mut(), stop)? {
            return Ok(factor);
        }
        if jitter >= 1.0 {
            factor.fill(T::nan());
            return Ok(factor);
        }
        jitter = 10.0 * jitter.max(T::epsilon().wide());
    }
}

/// Whether the matrix was positive definite. It goes by panels, so that the threads share the work.
fn factor_in_place<T: Number>(mut rest: MatMut<T>, stop: Stop) -> Result<bool, FilterError> {
    let mut buffer = MemBuffer::new(cholesky_in_place_scratch::<T>(
        PIECE.min(rest.nrows()),
        Par::Seq,
        Default::default(),
    ));
    while rest.nrows() > 0 {
        poll(stop)?;
        let width = PIECE.min(rest.nrows());
        let (mut head, _, mut below, trailing) = rest.split_at_mut(width, width);
        let stack = MemStack::new(&mut buffer);
        if cholesky_in_place(
            head.rb_mut(),
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        )
        .is_err()
        {
            return Ok(false);
        }
        threads::for_each(row_pieces(below.rb_mut(), PIECE), |(_, rows)| {
            solve(head.as_ref(), rows.transpose_mut())
        });
        rest = trailing;
        add_symmetric(rest.rb_mut(), -1.0, below.as_ref(), below.as_ref());
    }
    Ok(true)
}

pub fn inverse(lower: MatRef<f64>) -> Mat<f64> {
    let mut inverse = Mat::zeros(lower.nrows(), lower.nrows());
    invert_into(lower, &mut inverse);
    inverse
}

/// Leaves the entries above the diagonal as they are.
pub fn invert_into(lower: MatRef<f64>, inverse: &mut Mat<f64>) {
    triangular_inverse::invert_lower_triangular(inverse.as_mut(), lower, Par::Seq);
}

/// `columns` ← L⁻¹·`columns`.
pub fn solve<T: Number>(lower: MatRef<T>, columns: MatMut<T>) {
    triangular_solve::solve_lower_triangular_in_place(lower, columns, Par::Seq);
}

/// `columns` ← L⁻ᵀ·`columns`.
pub fn solve_transposed(lower: MatRef<f64>, columns: MatMut<f64>) {
    triangular_solve::solve_upper_triangular_in_place(lower.transpose(), columns, Par::Seq);
}
