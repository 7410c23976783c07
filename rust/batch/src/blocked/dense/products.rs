//! Matrix products, cut into fixed pieces for the threads.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::prelude::ReborrowMut;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::{Number, copies};
use crate::threads;

/// Fewer multiply-adds than this are not worth a second thread.
const SMALL: usize = 1 << 22;
/// The side of one thread's piece of a result.
pub(super) const PIECE: usize = 192;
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
pub fn add_symmetric<T: Number>(result: MatMut<T>, scale: f64, left: MatRef<T>, right: MatRef<T>) {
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
                    T::of(scale),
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

pub(super) fn row_pieces<T>(mut rest: MatMut<T>, height: usize) -> Vec<(usize, MatMut<T>)> {
    let mut pieces = Vec::new();
    while rest.nrows() > 0 {
        let (piece, at) = (pieces.len() * height, height.min(rest.nrows()));
        let top;
        (top, rest) = rest.split_at_row_mut(at);
        pieces.push((piece, top));
    }
    pieces
}

pub fn times(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut product = Mat::zeros(left.nrows(), right.ncols());
    add_product(product.as_mut(), 1.0, left, right);
    product
}

/// The product with a symmetric matrix that is given by its lower half.
pub fn symmetric_times(lower: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut product = Mat::zeros(lower.nrows(), right.ncols());
    let piece = piece_size(lower.nrows(), lower.ncols() * right.ncols()).min(PIECE);
    threads::for_each(row_pieces(product.as_mut(), piece), |(first, mut rows)| {
        let (own, end) = (first..first + rows.nrows(), lower.nrows());
        let diagonal = copies::mirrored(lower.get(own.clone(), own.clone()));
        for (left, terms) in [
            (lower.get(own.clone(), 0..first), 0..first),
            (diagonal.as_ref(), own.clone()),
            (lower.get(own.end.., own.clone()).transpose(), own.end..end),
        ] {
            let right = right.get(terms, ..);
            matmul(rows.rb_mut(), Accum::Add, left, right, 1.0, Par::Seq);
        }
    });
    product
}

/// LLᵀ in its lower half, skipping most of L's zeros.
pub fn outer_square(lower: MatRef<f64>) -> Mat<f64> {
    let size = lower.nrows();
    let mut square = Mat::zeros(size, size);
    for first in (0..size).step_by(DEPTH) {
        let columns = lower.get(first.., first..size.min(first + DEPTH));
        add_symmetric(square.get_mut(first.., first..), 1.0, columns, columns);
    }
    square
}

/// Adds RᵀR to the lower half of `result`, where R is the last rows of a lower triangle.
pub fn add_inner_square(mut result: MatMut<f64>, rows: MatRef<f64>) {
    for first in (0..rows.nrows()).step_by(DEPTH) {
        let end = rows.nrows().min(first + DEPTH);
        let width = rows.ncols() - (rows.nrows() - end);
        let columns = rows.get(first..end, ..width).transpose();
        let corner = result.rb_mut().get_mut(..width, ..width);
        add_symmetric(corner, 1.0, columns, columns);
    }
}
