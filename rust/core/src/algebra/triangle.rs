//! A lower triangle, packed by columns, that grows and shrinks within a fixed capacity.

use core::{mem, ops::Range};

use crate::simd::{Cpu, Real, dispatch};

/// Columns are processed this many at a time.
pub(super) const PANEL: usize = 4;

pub const fn triangle_words(capacity: usize) -> usize {
    match capacity.checked_mul(capacity + 1) {
        Some(twice) => twice / 2,
        None => usize::MAX,
    }
}

pub struct Triangle<'a, T> {
    values: &'a mut [T],
    capacity: usize,
    len: usize,
    pub(super) cpu: Cpu,
}

impl<'a, T: Real> Triangle<'a, T> {
    pub(crate) fn new(values: &'a mut [T], capacity: usize, len: usize, cpu: Cpu) -> Self {
        Self {
            values,
            capacity,
            len,
            cpu,
        }
    }

    pub fn size(&self) -> usize {
        self.len
    }

    /// Where the column would start if it had every row.
    #[inline(always)]
    fn origin(&self, column: usize) -> usize {
        column * (2 * self.capacity - column - 1) / 2
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> T {
        self.values[self.origin(column) + row]
    }

    #[inline(always)]
    pub(crate) fn at(&mut self, row: usize, column: usize) -> &mut T {
        &mut self.values[self.origin(column) + row]
    }

    /// A column, from the diagonal down.
    #[inline(always)]
    pub fn column(&mut self, column: usize) -> &mut [T] {
        let origin = self.origin(column);
        &mut self.values[origin + column..origin + self.len]
    }

    /// Runs of up to [`PANEL`] columns. Only the last can be short, and nothing is below it.
    #[inline(always)]
    pub(super) fn panels(
        &self,
        first: usize,
    ) -> impl DoubleEndedIterator<Item = Range<usize>> + use<T> {
        let len = self.len;
        (first..len)
            .step_by(PANEL)
            .map(move |start| start..len.min(start + PANEL))
    }

    /// The rows below the whole panel that starts at this column.
    #[inline(always)]
    pub(super) fn below(&mut self, first: usize) -> [&mut [T]; PANEL] {
        let (start, rows) = (self.origin(first) + first + PANEL, self.len - first - PANEL);
        let mut rest = &mut self.values[start..];
        let mut columns: [&mut [T]; PANEL] = Default::default();
        for (offset, column) in columns.iter_mut().enumerate() {
            let to_next = self.capacity - (first + offset) - 1;
            let whole;
            (whole, rest) = mem::take(&mut rest).split_at_mut(to_next);
            *column = &mut whole[..rows];
        }
        columns
    }

    pub(crate) fn push(&mut self, row: &[T], diagonal: T) {
        let last = self.len;
        for (column, &value) in row[..last].iter().enumerate() {
            *self.at(last, column) = value;
        }
        *self.at(last, last) = diagonal;
        self.len += 1;
    }

    /// Deletes a row and its column.
    pub(crate) fn delete(&mut self, index: usize) {
        for column in (0..self.len).filter(|&column| column != index) {
            let first = column.max(index + 1);
            let origin = self.origin(column);
            let to = self.origin(column - usize::from(column > index)) + first - 1;
            self.values
                .copy_within(origin + first..origin + self.len, to);
        }
        self.len -= 1;
    }

    /// The transpose times `x`, leaving out the diagonal.
    pub(crate) fn strict_transpose_times(&mut self, x: &[T], product: &mut [T]) {
        let x = &x[..self.len];
        dispatch!(self.cpu, |v| {
            for (j, product) in product[..x.len()].iter_mut().enumerate() {
                *product = v.dots([&x[j + 1..]], [&self.column(j)[1..]])[0][0];
            }
        });
    }
}

#[inline(always)]
pub(super) fn shared<T>([a, b, c, d]: [&mut [T]; PANEL]) -> [&[T]; PANEL] {
    [a, b, c, d]
}
