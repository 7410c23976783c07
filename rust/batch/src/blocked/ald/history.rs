//! The samples of a fit, once it is known which of them became centres.

use std::ops::Range;

use faer::Mat;
use kafedge_core::{Expansion, Real};

use crate::blocked::dense;
use crate::blocked::kernels::{Columns, Measures, Probe, SHARE, Wanted};
use crate::samples::Samples;
use crate::threads;

const MOST_ROWS: usize = 512;
/// Every sample of a stretch is measured against the centres at its end, so it brings only a few.
pub const MOST_CENTERS: usize = 96;

pub struct History<'a, T> {
    pub expansion: Expansion<'a, T>,
    /// L, for all the centres.
    pub factor: Mat<f64>,
    samples: Samples<'a, T>,
    /// The rows that became the last centres.
    admitted: Vec<usize>,
}

/// Consecutive samples.
pub struct Stretch<'a, T> {
    /// The centres that they brought.
    pub centers: Range<usize>,
    /// Each of the others: its inputs, its target, and how many centres it saw.
    pub rows: Vec<&'a [T]>,
    pub targets: Mat<f64>,
    pub seen: Vec<usize>,
}

impl<'a, T: Real> History<'a, T> {
    pub fn new(
        expansion: Expansion<'a, T>,
        factor: Mat<f64>,
        samples: Samples<'a, T>,
        admitted: Vec<usize>,
    ) -> Self {
        Self {
            expansion,
            factor,
            samples,
            admitted,
        }
    }

    /// The number of centres from before the fit.
    pub fn inherited(&self) -> usize {
        self.expansion.size() - self.admitted.len()
    }

    /// The number of samples that did not become centres.
    pub fn others(&self) -> usize {
        self.samples.len() - self.admitted.len()
    }

    /// The targets of some new centres.
    pub fn targets(&self, centers: Range<usize>) -> Mat<f64> {
        let rows = &self.admitted[centers.start - self.inherited()..][..centers.len()];
        Mat::from_fn(rows.len(), 1, |i, _| self.samples.y[rows[i]].wide())
    }

    pub fn stretches(&self) -> impl DoubleEndedIterator<Item = Stretch<'a, T>> {
        let (mut ranges, mut start) = (Vec::new(), 0);
        while start < self.samples.len() {
            let limit = self
                .admitted
                .get(self.admitted_before(start) + MOST_CENTERS);
            let end = (start + MOST_ROWS).min(*limit.unwrap_or(&self.samples.len()));
            ranges.push(start..end);
            start = end;
        }
        ranges.into_iter().map(|rows| self.stretch(rows))
    }

    fn admitted_before(&self, row: usize) -> usize {
        self.admitted.partition_point(|&admitted| admitted < row)
    }

    fn stretch(&self, rows: Range<usize>) -> Stretch<'a, T> {
        let (inherited, first) = (self.inherited(), self.admitted_before(rows.start));
        let (mut count, mut others, mut seen) = (first, Vec::new(), Vec::new());
        for row in rows {
            if self.admitted.get(count) == Some(&row) {
                count += 1;
            } else {
                others.push(row);
                seen.push(inherited + count);
            }
        }
        Stretch {
            centers: inherited + first..inherited + count,
            rows: others.iter().map(|&row| self.samples.row(row)).collect(),
            targets: Mat::from_fn(others.len(), 1, |i, _| self.samples.y[others[i]].wide()),
            seen,
        }
    }

    /// Fills `columns` with each sample's L⁻¹k, and zeros for the centres that came after it.
    ///
    /// Returns what `note` makes of each sample's measures.
    pub fn project<Note: Send>(
        &self,
        stretch: &Stretch<T>,
        columns: &mut Columns,
        wanted: Wanted,
        note: impl Fn(Measures<T>) -> Note + Sync,
    ) -> Vec<Note> {
        let height = stretch.centers.end;
        columns.reshape(height, stretch.rows.len());
        let shares =
            (stretch.rows.chunks(SHARE).zip(stretch.seen.chunks(SHARE))).zip(columns.shares());
        let notes = threads::map(shares, |((rows, seen), mut share)| {
            let mut notes = Vec::with_capacity(rows.len());
            Probe::new(self.expansion, 0..height, wanted).measure_each(
                rows.iter().copied().zip(share.columns().zip(seen)),
                |(column, &seen), measures| {
                    dense::convert(measures.kernel, column);
                    notes.push(note(measures.before(seen)));
                },
            );
            dense::solve(self.factor.get(..height, ..height), share.top(height));
            for (column, &seen) in share.columns().zip(seen) {
                column[seen..height].fill(0.0);
            }
            notes
        });
        notes.into_iter().flatten().collect()
    }
}
