//! Blocks of kernel values, one column for each sample.

use faer::{Mat, MatMut, MatRef};
use kafedge_core::{Expansion, Real, TILE, Trace};

use super::dense::convert;
use crate::samples::Samples;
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

/// One sample's kernel values and squared distances, against the centres from `first` on.
pub struct Probe<'a, T> {
    expansion: Expansion<'a, T>,
    skipped: usize,
    kernel: Vec<T>,
    square_distances: Vec<T>,
}

impl<'a, T: Real> Probe<'a, T> {
    pub fn new(expansion: Expansion<'a, T>, first: usize, distances: bool) -> Self {
        let expansion = expansion.first_band().skip_tiles(first / TILE);
        let zeros = vec![T::zero(); expansion.size().next_multiple_of(TILE)];
        let square_distances = if distances { zeros.clone() } else { Vec::new() };
        Self {
            expansion,
            skipped: first % TILE,
            kernel: zeros,
            square_distances,
        }
    }

    pub fn trace(&mut self, x: &[T]) -> Trace<'_, T> {
        let mut trace = Trace {
            kernel: &mut self.kernel,
            square_distances: &mut self.square_distances,
        };
        self.expansion.evaluate(x, &mut trace);
        trace
    }

    /// The distances are empty unless they were asked for.
    pub fn measure(&mut self, x: &[T]) -> (&[T], &[T]) {
        self.trace(x);
        let wanted = self.skipped..self.expansion.size();
        (
            &self.kernel[wanted.clone()],
            self.square_distances.get(wanted).unwrap_or_default(),
        )
    }
}

/// Fills `columns` with the samples' kernel vectors, each times its scale.
pub fn fill<T: Real>(
    columns: &mut Columns,
    expansion: Expansion<T>,
    samples: Samples<T>,
    scale: impl Fn(usize) -> f64 + Sync,
) {
    columns.reshape(expansion.size(), samples.len());
    threads::for_each(
        samples.blocks(SHARE).zip(columns.shares()).enumerate(),
        |(index, (samples, mut share))| {
            let mut probe = Probe::new(expansion, 0, false);
            for (row, (x, column)) in samples.rows().zip(share.columns()).enumerate() {
                let scale = scale(index * SHARE + row);
                column
                    .iter_mut()
                    .zip(probe.measure(x).0)
                    .for_each(|(to, from)| *to = scale * from.wide());
            }
        },
    );
}

/// The lower half of the centres' own kernel matrix.
pub fn of_centers<T: Real>(expansion: Expansion<T>) -> Mat<f64> {
    let mut matrix = Mat::zeros(expansion.size(), expansion.size());
    for j in 0..expansion.size() {
        let center: Vec<_> = expansion.center(j).collect();
        convert(
            Probe::new(expansion, j, false).measure(&center).0,
            &mut matrix.col_as_slice_mut(j)[j..],
        );
    }
    matrix
}
