//! Admitting centres a block of samples at a time.
//!
//! Every test for admission only gets harder as centres are added. So a block meets the centres
//! in stages, each a triangular solve, and most samples drop out within the first few. Only those
//! that pass every stage are visited in order.

use std::ops::Range;

use faer::prelude::ReborrowMut;
use faer::{Mat, MatRef};
use kafedge_core::filters::ald::Candidate;
use kafedge_core::{Cpu, Dictionary, Expansion, Real, TILE};

use super::dense::{self, convert};
use super::kernels::{Columns, Measures, Probe, SHARE, Wanted};
use crate::threads;

/// A block ends early at this many admissions, which bounds its height.
pub const MOST_ADMISSIONS: usize = 96;

/// A sample that was visited, against the centres that there were when its turn came.
pub struct Arrival<'a, T> {
    pub index: usize,
    x: &'a [T],
    pub candidate: Candidate<T>,
    pub admitted: bool,
}

/// The Cholesky factor L of the centres' kernel matrix.
pub struct Basis {
    /// Lᵀ, so that a row of L is contiguous. It may be larger than the dictionary.
    transposed: Mat<f64>,
    size: usize,
    /// L⁻¹k so far, for each sample still in the running.
    block: Columns,
    wanted: Wanted,
    screens: bool,
    cpu: Cpu,
}

impl Basis {
    /// Only the samples that might be admitted arrive.
    pub fn screening(factor: MatRef<f64>, wanted: Wanted) -> Self {
        Self {
            transposed: factor.transpose().to_owned(),
            size: factor.nrows(),
            block: Columns::default(),
            wanted,
            screens: true,
            cpu: Cpu::detect(),
        }
    }

    /// An empty basis at which every sample arrives, and so learns its residual.
    pub fn exhaustive() -> Self {
        Self {
            screens: false,
            ..Self::screening(Mat::new().as_ref(), Wanted::Kernel)
        }
    }

    pub fn factor(&self) -> MatRef<'_, f64> {
        self.transposed
            .submatrix(0, 0, self.size, self.size)
            .transpose()
    }

    /// Offers each row in turn. `admit` gets its index, the candidate, and a way to find its
    /// coherence, and returns the pivot of a new centre. Also returns how many rows were settled.
    pub fn offer<'a, T: Real>(
        &mut self,
        dictionary: &mut Dictionary<T>,
        rows: impl Iterator<Item = &'a [T]>,
        admit: impl Fn(usize, &Candidate<T>, &mut dyn FnMut() -> T) -> Option<T>,
    ) -> (Vec<Arrival<'a, T>>, usize) {
        let before = self.size;
        let most = before + dictionary.room().min(MOST_ADMISSIONS);
        let mut arrivals: Vec<_> = (rows.enumerate())
            .map(|(index, x)| Arrival::new(index, x, dictionary.expansion()))
            .collect();
        let passes =
            |arrival: &Arrival<T>| admit(arrival.index, &arrival.candidate, &mut T::zero).is_some();
        let mut settled = arrivals.len();
        self.block.reshape(most, arrivals.len());

        let mut met = 0;
        while met < before && !arrivals.is_empty() {
            let step = if self.screens { met / 2 + 1 } else { before };
            let stage = met..before.min(met + step.next_multiple_of(TILE));
            met = stage.end;
            self.project(dictionary.expansion(), stage, &mut arrivals);
            if self.screens {
                self.keep(&mut arrivals, met, passes);
                self.block.reshape(most, arrivals.len());
            }
        }

        for (column, arrival) in arrivals.iter_mut().enumerate() {
            if self.size == most && passes(arrival) {
                settled = arrival.index;
                break;
            }
            let expansion = dictionary.expansion();
            self.catch_up(expansion, column, arrival);
            let mut coherence = || {
                let mut probe = Probe::new(expansion, 0..expansion.size(), Wanted::Both);
                expansion.coherence(arrival.x, &probe.trace(arrival.x))
            };
            if let Some(pivot) = admit(arrival.index, &arrival.candidate, &mut coherence) {
                self.push_row(column, pivot.wide().sqrt(), dictionary.room());
                dictionary.push(arrival.x);
                arrival.admitted = true;
            }
        }
        arrivals.retain(|arrival| arrival.index < settled);
        (arrivals, settled)
    }

    /// Extends every sample's L⁻¹k over the centres of one stage.
    fn project<T: Real>(
        &mut self,
        expansion: Expansion<T>,
        stage: Range<usize>,
        arrivals: &mut [Arrival<T>],
    ) {
        let (cpu, wanted, Range { start, end }) = (self.cpu, self.wanted, stage);
        let rows = self.transposed.submatrix(0, start, end, end - start);
        let (earlier, own) = rows.transpose().split_at_col(start);
        let shares = self.block.shares().zip(arrivals.chunks_mut(SHARE));
        threads::for_each(shares, |(mut share, arrivals)| {
            let pairs = arrivals.iter_mut().zip(share.columns());
            Probe::new(expansion, start..end, wanted).measure_each(
                pairs.map(|pair| (pair.0.x, pair)),
                |(arrival, column), measures| arrival.meet(cpu, measures, column),
            );
            let (known, mut rest) = share.top(end).split_at_row_mut(start);
            dense::add_product(rest.rb_mut(), -1.0, earlier, known.as_ref());
            dense::solve(own, rest);
            for (arrival, column) in arrivals.iter_mut().zip(share.columns()) {
                arrival.explain(cpu, &column[start..end]);
            }
        });
    }

    fn keep<T>(
        &mut self,
        arrivals: &mut Vec<Arrival<T>>,
        height: usize,
        passes: impl Fn(&Arrival<T>) -> bool,
    ) {
        let (mut from, mut to) = (0, 0);
        arrivals.retain(|arrival| {
            let kept = passes(arrival);
            if kept && from > to {
                self.block.copy_column(from, to, height);
            }
            (from, to) = (from + 1, to + usize::from(kept));
            kept
        });
    }

    /// Extends one sample's L⁻¹k over the centres that its own block has brought.
    fn catch_up<T: Real>(
        &mut self,
        expansion: Expansion<T>,
        column: usize,
        arrival: &mut Arrival<T>,
    ) {
        let (new, column) = (
            arrival.candidate.centers..self.size,
            self.block.column_mut(column),
        );
        let mut probe = Probe::new(expansion, new.clone(), self.wanted);
        arrival.meet(self.cpu, probe.measure(arrival.x), column);
        for j in new.clone() {
            let row = self.transposed.col_as_slice(j);
            column[j] = (column[j] - self.cpu.dot(&row[..j], column)) / row[j];
        }
        arrival.explain(self.cpu, &column[new]);
    }

    fn push_row(&mut self, column: usize, diagonal: f64, room: usize) {
        let size = self.size;
        if size == self.transposed.ncols() {
            dense::grow(&mut self.transposed, size + 32, size + room);
        }
        let row = self.transposed.col_as_slice_mut(size);
        row[..size].copy_from_slice(&self.block.column(column)[..size]);
        row[size] = diagonal;
        self.size += 1;
    }
}

impl<'a, T: Real> Arrival<'a, T> {
    fn new(index: usize, x: &'a [T], expansion: Expansion<T>) -> Self {
        let self_kernel = expansion.self_kernel(x);
        let candidate = Candidate {
            centers: 0,
            self_kernel,
            residual: self_kernel,
            nearest: None,
        };
        Self {
            index,
            x,
            candidate,
            admitted: false,
        }
    }

    /// Takes in the next centres, and writes their kernel values into its column.
    fn meet(&mut self, cpu: Cpu, measures: Measures<T>, column: &mut [f64]) {
        convert(measures.kernel, &mut column[self.candidate.centers..]);
        self.candidate.centers += measures.kernel.len();
        self.candidate.nearest = measures.nearest(cpu, self.candidate.nearest);
    }

    fn explain(&mut self, cpu: Cpu, solved: &[f64]) {
        let residual = &mut self.candidate.residual;
        *residual = T::of(residual.wide() - cpu.dot(solved, solved));
    }
}
