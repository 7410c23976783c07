//! Moving numbers between the core's packed triangles and matrices, and between layouts.

use faer::{Mat, MatRef};
use kafedge_core::Real;
use kafedge_core::algebra::Triangle;

pub fn load_triangle<T: Real>(triangle: &mut Triangle<T>) -> Mat<f64> {
    let mut lower = Mat::zeros(triangle.size(), triangle.size());
    for j in 0..triangle.size() {
        convert(triangle.column(j), &mut lower.col_as_slice_mut(j)[j..]);
    }
    lower
}

pub fn store_triangle<From: Real, To: Real>(lower: &Mat<From>, triangle: &mut Triangle<To>) {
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

/// Visits the lower half in squares, which stay in cache whichever way a matrix is laid out.
fn lower_entries(size: usize, mut visit: impl FnMut(usize, usize)) {
    const SIDE: usize = 64;
    for left in (0..size).step_by(SIDE) {
        for top in (left..size).step_by(SIDE) {
            for j in left..size.min(left + SIDE) {
                (top.max(j)..size.min(top + SIDE)).for_each(|i| visit(i, j));
            }
        }
    }
}

/// A column-major copy, with zeros above the diagonal.
pub fn lower_half(matrix: MatRef<f64>) -> Mat<f64> {
    let mut copy = Mat::zeros(matrix.nrows(), matrix.nrows());
    copy_lower_half(matrix, &mut copy);
    copy
}

/// Leaves the entries above the diagonal as they are.
pub fn copy_lower_half(matrix: MatRef<f64>, copy: &mut Mat<f64>) {
    match matrix.row_stride() {
        1 => copy.copy_from_triangular_lower(matrix),
        _ => lower_entries(matrix.nrows(), |i, j| copy[(i, j)] = matrix[(i, j)]),
    }
}

/// The symmetric matrix with this lower half.
pub(super) fn mirrored(lower: MatRef<f64>) -> Mat<f64> {
    let mut matrix = lower.to_owned();
    let strict = lower.transpose();
    matrix.copy_from_strict_triangular_upper(strict);
    matrix
}

/// Extends a square matrix with zeros, leaving room so that it is not moved at every block.
/// It will never need a size above `most`.
pub fn grow(matrix: &mut Mat<f64>, size: usize, most: usize) {
    let size = size.min(most);
    if size > matrix.col_stride().unsigned_abs() {
        // An odd number of cache lines keeps the columns in different cache sets.
        let room = most.min(2 * size).next_multiple_of(8) | 8;
        matrix.reserve(room, room);
    }
    matrix.resize_with(size, size, |_, _| 0.0);
}
