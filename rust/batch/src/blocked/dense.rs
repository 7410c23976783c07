//! Dense algebra over faer, cut into fixed pieces for the threads.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::{matmul::matmul, triangular_inverse, triangular_solve};
use faer::prelude::ReborrowMut;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use kafedge_core::Real;
use kafedge_core::algebra::Triangle;

use crate::error::{FilterError, Stop, poll};
use crate::threads;

/// Fewer multiply-adds than this are not worth a second thread.
const SMALL: usize = 1 << 22;
/// The side of one thread's piece of a result.
const PIECE: usize = 192;
/// A product is summed over this many terms at a time, which keeps its factors in cache.
const DEPTH: usize = 128;

/// `result += scale * left * right`.
pub fn add_product(result: MatMut<f64>, scale: f64, left: MatRef<f64>, right: MatRef<f64>) {
    let piece = piece_size(result.nrows(), result.ncols() * left.ncols());
    threads::for_each(row_pieces(result, piece), |(first, result)| {
        let left = left.subrows(first, result.nrows());
        matmul(result, Accum::Add, left, right, scale, Par::Seq);
    });
}

/// Adds `scale * left * rightᵀ`, which is symmetric, to the lower half of `result`.
pub fn add_symmetric(result: MatMut<f64>, scale: f64, left: MatRef<f64>, right: MatRef<f64>) {
    let piece = piece_size(result.nrows(), result.ncols() * left.ncols() / 2);
    let mut pieces = Vec::new();
    for (first, rows) in row_pieces(result, piece) {
        let height = rows.nrows();
        let (before, rest) = rows.split_at_col_mut(first);
        pieces.push((first, 0, before, BlockStructure::Rectangular));
        pieces.push((
            first,
            first,
            rest.subcols_mut(0, height),
            BlockStructure::TriangularLower,
        ));
    }
    pieces.retain(|piece| piece.2.ncols() > 0);
    // The largest go first, so that the threads finish together.
    threads::for_each(
        pieces.into_iter().rev(),
        |(row, column, mut result, structure)| {
            let left = left.subrows(row, result.nrows());
            let right = right.subrows(column, result.ncols()).transpose();
            let full = BlockStructure::Rectangular;
            for first in (0..left.ncols()).step_by(DEPTH) {
                let depth = DEPTH.min(left.ncols() - first);
                let (left, right) = (left.subcols(first, depth), right.subrows(first, depth));
                triangular::matmul(
                    result.rb_mut(),
                    structure,
                    Accum::Add,
                    left,
                    full,
                    right,
                    full,
                    scale,
                    Par::Seq,
                );
            }
        },
    );
}

fn piece_size(rows: usize, work_per_row: usize) -> usize {
    match rows * work_per_row {
        ..SMALL => rows,
        _ => rows
            .div_ceil(rows.div_ceil(PIECE).max(2))
            .next_multiple_of(12),
    }
}

fn row_pieces(mut rest: MatMut<f64>, height: usize) -> Vec<(usize, MatMut<f64>)> {
    let mut pieces = Vec::new();
    while rest.nrows() > 0 {
        let (piece, at) = (pieces.len() * height, height.min(rest.nrows()));
        let top;
        (top, rest) = rest.split_at_row_mut(at);
        pieces.push((piece, top));
    }
    pieces
}

/// FFᵀ, in its lower half.
pub fn gram(factor: MatRef<f64>) -> Mat<f64> {
    let mut gram = Mat::zeros(factor.nrows(), factor.nrows());
    add_symmetric(gram.as_mut(), 1.0, factor, factor);
    gram
}

pub fn times(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut product = Mat::zeros(left.nrows(), right.ncols());
    add_product(product.as_mut(), 1.0, left, right);
    product
}

/// The Cholesky factor of a symmetric matrix given by its lower half.
///
/// Where rounding has left it indefinite, its diagonal is raised by the least power of ten that
/// helps. A matrix that is not finite gives NaN, which callers report as divergence.
pub fn cholesky(matrix: MatRef<f64>) -> Mat<f64> {
    cholesky_until(matrix, &mut || false).expect("nothing stops it")
}

pub fn cholesky_until(matrix: MatRef<f64>, stop: Stop) -> Result<Mat<f64>, FilterError> {
    let size = matrix.nrows();
    for jitter in [0.0]
        .into_iter()
        .chain((-14..=0).map(|power| 10f64.powi(power)))
    {
        let mut factor = lower_half(matrix);
        (0..size).for_each(|i| factor[(i, i)] *= 1.0 + jitter);
        if factor_in_place(factor.as_mut(), stop)? {
            return Ok(factor);
        }
    }
    Ok(Mat::full(size, size, f64::NAN))
}

/// Whether the matrix was positive definite. It goes by panels, so that the threads share the work.
fn factor_in_place(mut rest: MatMut<f64>, stop: Stop) -> Result<bool, FilterError> {
    let mut buffer = MemBuffer::new(cholesky_in_place_scratch::<f64>(
        PIECE,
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
    triangular_inverse::invert_lower_triangular(inverse.as_mut(), lower, Par::Seq);
    inverse
}

/// `columns` ← L⁻¹·`columns`.
pub fn solve(lower: MatRef<f64>, columns: MatMut<f64>) {
    triangular_solve::solve_lower_triangular_in_place(lower, columns, Par::Seq);
}

/// `columns` ← L⁻ᵀ·`columns`.
pub fn solve_transposed(lower: MatRef<f64>, columns: MatMut<f64>) {
    triangular_solve::solve_upper_triangular_in_place(lower.transpose(), columns, Par::Seq);
}

pub fn load_triangle<T: Real>(triangle: &mut Triangle<T>) -> Mat<f64> {
    let mut lower = Mat::zeros(triangle.size(), triangle.size());
    for j in 0..triangle.size() {
        convert(triangle.column(j), &mut lower.col_as_slice_mut(j)[j..]);
    }
    lower
}

pub fn store_triangle<T: Real>(lower: &Mat<f64>, triangle: &mut Triangle<T>) {
    for j in 0..triangle.size() {
        convert(&lower.col_as_slice(j)[j..], triangle.column(j));
    }
}

pub fn load_column<T: Real>(values: &[T]) -> Mat<f64> {
    Mat::from_fn(values.len(), 1, |i, _| values[i].wide())
}

/// Copies as many numbers as both hold.
pub fn convert<From: Real, To: Real>(from: &[From], to: &mut [To]) {
    to.iter_mut()
        .zip(from)
        .for_each(|(to, from)| *to = To::of(from.wide()));
}

/// Visits the lower half in strips, which stay in cache whichever way a matrix is laid out.
fn lower_entries(size: usize, mut visit: impl FnMut(usize, usize)) {
    const STRIP: usize = 8;
    for first in (0..size).step_by(STRIP) {
        for i in first..size {
            (first..(i + 1).min(first + STRIP)).for_each(|j| visit(i, j));
        }
    }
}

/// A column-major copy, with zeros above the diagonal.
pub fn lower_half(matrix: MatRef<f64>) -> Mat<f64> {
    let mut copy = Mat::zeros(matrix.nrows(), matrix.nrows());
    match matrix.row_stride() {
        1 => copy.copy_from_triangular_lower(matrix),
        _ => lower_entries(matrix.nrows(), |i, j| copy[(i, j)] = matrix[(i, j)]),
    }
    copy
}

/// Copies the lower half onto the upper.
pub fn mirror(mut matrix: MatMut<f64>) {
    lower_entries(matrix.nrows(), |i, j| matrix[(j, i)] = matrix[(i, j)]);
}

/// Extends a square matrix, leaving room so that it is not moved at every block.
pub fn grow(matrix: &mut Mat<f64>, size: usize, entry: impl FnMut(usize, usize) -> f64) {
    if size > matrix.col_stride().unsigned_abs() {
        // An odd number of cache lines keeps the columns in different cache sets.
        let room = (size + size / 2).next_multiple_of(8) | 8;
        matrix.reserve(room, room);
    }
    matrix.resize_with(size, size, entry);
}
