//! A lower triangle, packed by columns, that grows and shrinks within a fixed capacity.

use core::{array, iter::StepBy, mem, ops::Range};

use crate::simd::{Cpu, Real, dispatch};

/// Columns are processed this many at a time.
pub(super) const PANEL: usize = 4;

pub const fn triangle_words(capacity: usize) -> usize {
    match capacity.checked_mul(capacity + 1) {
        Some(twice) => twice / 2,
        None => usize::MAX,
    }
}

/// Splits columns into a few single ones, and then whole panels.
#[inline(always)]
pub(super) fn panels(columns: Range<usize>, width: usize) -> (Range<usize>, StepBy<Range<usize>>) {
    let whole = columns.start + columns.len() % width;
    (columns.start..whole, (whole..columns.end).step_by(width))
}

pub struct Triangle<'a, T> {
    values: &'a mut [T],
    capacity: usize,
    pub(super) len: usize,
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

    #[inline(always)]
    pub(super) fn cpu_for(&self, bytes: usize) -> Cpu {
        self.cpu.for_vectors::<T>(self.len, bytes)
    }

    #[inline(always)]
    pub(super) fn panel<const B: usize>(&mut self, first: usize) -> Panel<'_, T, B> {
        Panel::of(self.columns::<0, B>(first).1)
    }

    /// The `A` columns before `first` and the `B` from it on, each from its diagonal down.
    #[inline(always)]
    pub(super) fn columns<const A: usize, const B: usize>(
        &mut self,
        first: usize,
    ) -> ([&mut [T]; A], [&mut [T]; B]) {
        let (mut next, capacity, len) = (first - A, self.capacity, self.len);
        let start = self.origin(next) + next;
        let mut rest = &mut self.values[start..];
        let mut before = array::from_fn(|_| Default::default());
        let mut own = array::from_fn(|_| Default::default());
        for i in 0..A + B {
            let column = if i < A {
                &mut before[i]
            } else {
                &mut own[i - A]
            };
            let whole;
            (whole, rest) = mem::take(&mut rest).split_at_mut(capacity - next);
            *column = &mut whole[..len - next];
            next += 1;
        }
        (before, own)
    }

    pub(crate) fn push(&mut self, row: &[T], diagonal: T) {
        let last = self.len;
        for (column, &value) in row[..last].iter().enumerate() {
            *self.at(last, column) = value;
        }
        *self.at(last, last) = diagonal;
        self.len += 1;
    }

    /// Copies a row up to its diagonal, and then the column below, into `cross`.
    pub(super) fn read_cross(&mut self, index: usize, cross: &mut [T]) {
        for (column, entry) in cross[..index].iter_mut().enumerate() {
            *entry = self.get(index, column);
        }
        cross[index..self.len].copy_from_slice(self.column(index));
    }

    /// Deletes a row from some of the columns before it.
    pub(super) fn close_row(&mut self, index: usize, columns: Range<usize>) {
        for column in columns {
            self.column(column)[index - column..].copy_within(1.., 0);
        }
    }

    /// The transpose times `x`, leaving out the diagonal.
    pub(crate) fn strict_transpose_times(&mut self, x: &[T], product: &mut [T]) {
        let x = &x[..self.len];
        dispatch!(self.cpu, |v| {
            for (j, product) in product[..x.len()].iter_mut().enumerate() {
                *product = v.dot(&x[j + 1..], &self.column(j)[1..]);
            }
        });
    }
}

/// Adjacent columns: the small triangle on the diagonal, and the rectangle below it.
pub(super) struct Panel<'a, T, const B: usize> {
    pub head: [&'a mut [T]; B],
    pub below: [&'a mut [T]; B],
}

impl<'a, T, const B: usize> Panel<'a, T, B> {
    #[inline(always)]
    pub fn of(columns: [&'a mut [T]; B]) -> Self {
        let mut panel = Self {
            head: array::from_fn(|_| Default::default()),
            below: columns,
        };
        for b in 0..B {
            (panel.head[b], panel.below[b]) = mem::take(&mut panel.below[b]).split_at_mut(B - b);
        }
        panel
    }
}

#[inline(always)]
pub(super) fn shared<'a, T, const N: usize>(slices: &'a [&mut [T]; N]) -> [&'a [T]; N] {
    let mut shared = [&[][..]; N];
    for (shared, slice) in shared.iter_mut().zip(slices) {
        *shared = slice;
    }
    shared
}

/// Cuts `x` at a panel: the entries beside its head, and those below.
#[inline(always)]
pub(super) fn beside<T, const B: usize>(
    x: &mut [T],
    rows: Range<usize>,
) -> (&mut [T; B], &mut [T]) {
    x[rows]
        .split_first_chunk_mut()
        .expect("a panel has at least as many rows as columns")
}
