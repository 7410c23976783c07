//! Blocks of kernel values, one column for each sample.

use std::{array, ops::Range};

use faer::{Mat, MatMut, MatRef};
use kafedge_core::{Cpu, Expansion, Nearest, Real, TILE, Trace};

use super::dense::{Number, convert};
use crate::threads;

/// The samples in one thread's share of a block.
pub const SHARE: usize = 128;

/// A matrix whose memory serves block after block.
#[derive(Default)]
pub struct Columns {
    values: Vec<f64>,
    stride: usize,
    count: usize,
}

impl Columns {
    /// Makes room. At the same height, columns keep their contents.
    pub fn reshape(&mut self, height: usize, count: usize) {
        // An odd number of cache lines keeps the columns in different cache sets.
        (self.stride, self.count) = (height.next_multiple_of(8) | 8, count);
        self.values
            .resize(self.values.len().max(self.stride * count), 0.0);
    }

    pub fn column(&self, index: usize) -> &[f64] {
        &self.values[index * self.stride..][..self.stride]
    }

    pub fn column_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.values[index * self.stride..][..self.stride]
    }

    /// Copies the first `height` entries of one column to another.
    pub fn copy_column(&mut self, from: usize, to: usize, height: usize) {
        let from = from * self.stride;
        self.values
            .copy_within(from..from + height, to * self.stride);
    }

    pub fn top(&self, height: usize) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice_with_stride(&self.values, height, self.count, self.stride)
    }

    pub fn shares(&mut self) -> impl Iterator<Item = Share<'_>> {
        let stride = self.stride;
        self.values[..stride * self.count]
            .chunks_mut(stride * SHARE)
            .map(move |values| Share { values, stride })
    }
}

pub struct Share<'a> {
    values: &'a mut [f64],
    stride: usize,
}

impl Share<'_> {
    pub fn columns(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.values.chunks_mut(self.stride)
    }

    pub fn top(&mut self, height: usize) -> MatMut<'_, f64> {
        let count = self.values.len() / self.stride;
        MatMut::from_column_major_slice_mut(self.values, self.stride, count).subrows_mut(0, height)
    }
}

/// What a [`Probe`] measures. The rest comes out empty.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Kernel,
    Distances,
    Both,
}

/// Measures samples against a run of centres.
pub struct Probe<'a, T> {
    expansion: Expansion<'a, T>,
    first: usize,
    /// Each has room for four samples, or is empty.
    kernels: Vec<T>,
    square_distances: Vec<T>,
}

/// One sample against a probe's centres.
pub struct Measures<'a, T> {
    first: usize,
    pub kernel: &'a [T],
    square_distances: &'a [T],
}

impl<'a, T: Real> Probe<'a, T> {
    pub fn new(expansion: Expansion<'a, T>, centers: Range<usize>, wanted: Wanted) -> Self {
        let (first, bands) = (centers.start, usize::from(wanted != Wanted::Distances));
        let expansion = expansion.with_bands(bands).covering(centers);
        let padded = expansion.size().next_multiple_of(TILE);
        let zeros = |kept| vec![T::zero(); usize::from(kept) * 4 * padded];
        Self {
            expansion,
            first,
            kernels: zeros(wanted != Wanted::Distances),
            square_distances: zeros(wanted != Wanted::Kernel),
        }
    }

    fn traces(&mut self) -> [Trace<'_, T>; 4] {
        let padded = self.expansion.size().next_multiple_of(TILE).max(1);
        let mut kernels = self.kernels.chunks_mut(padded);
        let mut square_distances = self.square_distances.chunks_mut(padded);
        array::from_fn(|_| Trace {
            kernel: kernels.next().unwrap_or_default(),
            square_distances: square_distances.next().unwrap_or_default(),
        })
    }

    fn measures(&self, slot: usize) -> Measures<'_, T> {
        let start = slot * self.expansion.size().next_multiple_of(TILE);
        let own = start + self.first % TILE..start + self.expansion.size();
        Measures {
            first: self.first,
            kernel: self.kernels.get(own.clone()).unwrap_or_default(),
            square_distances: self.square_distances.get(own).unwrap_or_default(),
        }
    }

    /// Whole tiles, as the core takes them.
    pub fn trace(&mut self, x: &[T]) -> Trace<'_, T> {
        let (expansion, [mut trace, ..]) = (self.expansion, self.traces());
        expansion.evaluate(x, &mut trace);
        trace
    }

    pub fn measure(&mut self, x: &[T]) -> Measures<'_, T> {
        self.trace(x);
        self.measures(0)
    }

    /// Measures rows four at a time, which is quicker, and hands each on with what came beside it.
    pub fn measure_each<'x, Item>(
        &mut self,
        rows: impl Iterator<Item = (&'x [T], Item)>,
        mut visit: impl FnMut(Item, Measures<T>),
    ) {
        let (expansion, mut rows) = (self.expansion, rows.fuse());
        loop {
            let group: [_; 4] = array::from_fn(|_| rows.next());
            let [Some((a, _)), Some((b, _)), Some((c, _)), Some((d, _))] = group else {
                return (group.into_iter().flatten())
                    .for_each(|(x, item)| visit(item, self.measure(x)));
            };
            expansion.evaluate_four([a, b, c, d], &mut self.traces());
            for (slot, (_, item)) in group.into_iter().flatten().enumerate() {
                visit(item, self.measures(slot));
            }
        }
    }
}

impl<T: Real> Measures<'_, T> {
    /// Leaves out the centres from `end` on.
    pub fn before(self, end: usize) -> Self {
        let count = end - self.first;
        Self {
            kernel: self.kernel.get(..count).unwrap_or_default(),
            square_distances: self.square_distances.get(..count).unwrap_or_default(),
            ..self
        }
    }

    /// The nearest of these centres and an earlier one.
    pub fn nearest(&self, cpu: Cpu, earlier: Nearest<T>) -> Nearest<T> {
        match cpu.least(self.square_distances) {
            Some((index, square)) if earlier.is_none_or(|(_, least)| square < least) => {
                Some((self.first + index, square))
            }
            _ => earlier,
        }
    }
}

/// Fills `columns` with the rows' kernel vectors, each times its scale.
pub fn fill<T: Real>(
    columns: &mut Columns,
    expansion: Expansion<T>,
    height: usize,
    rows: &[&[T]],
    scale: impl Fn(usize) -> f64 + Sync,
) {
    columns.reshape(height, rows.len());
    let shares = rows.chunks(SHARE).zip(columns.shares()).enumerate();
    threads::for_each(shares, |(index, (rows, mut share))| {
        let columns = share.columns().zip(index * SHARE..);
        Probe::new(expansion, 0..height, Wanted::Kernel).measure_each(
            rows.iter().copied().zip(columns),
            |(column, row), measures| {
                let scale = scale(row);
                for (to, from) in column.iter_mut().zip(measures.kernel) {
                    *to = scale * from.wide();
                }
            },
        );
    });
}

/// The centres' own kernel matrix, in its lower half.
pub fn of_centers<T: Real, Entry: Number>(expansion: Expansion<T>) -> Mat<Entry> {
    let (size, inputs) = (expansion.size(), expansion.inputs());
    let mut matrix = Mat::zeros(size, size);
    let mut columns: Vec<_> = (matrix.col_iter_mut())
        .map(|column| column.try_as_col_major_mut().expect("contiguous"))
        .map(|column| column.as_slice_mut())
        .collect();
    let share = if size > 2 * SHARE {
        SHARE / 2
    } else {
        2 * SHARE
    };
    threads::for_each(columns.chunks_mut(share).enumerate(), |(index, columns)| {
        let mut rows = Vec::with_capacity(TILE * inputs);
        for (columns, first) in columns
            .chunks_mut(TILE)
            .zip((index * share..).step_by(TILE))
        {
            rows.clear();
            (first..first + columns.len()).for_each(|j| rows.extend(expansion.center(j)));
            Probe::new(expansion, first..size, Wanted::Kernel).measure_each(
                rows.chunks(inputs).zip(columns.iter_mut().zip(first..)),
                |(column, j), measures| convert(&measures.kernel[j - first..], &mut column[j..]),
            );
        }
    });
    matrix
}
