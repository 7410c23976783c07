//! Admitting centres a block of samples at a time.
//!
//! Every test for admission only gets harder as centres are added. So one triangular solve screens
//! a whole block, and only the samples that pass are visited in order.

use faer::prelude::ReborrowMut;
use faer::{Mat, MatRef};
use kafedge_core::filters::ald::Candidate;
use kafedge_core::{Cpu, Dictionary, Real};

use super::dense::{self, convert};
use super::kernels::{Columns, Probe, SHARE};
use crate::samples::Samples;
use crate::threads;

/// A block ends early at this many admissions, which bounds its height.
pub const MOST_ADMISSIONS: usize = 96;

/// A sample against the centres that there were when its turn came.
#[derive(Clone, Copy)]
pub struct Arrival<T> {
    pub candidate: Candidate<T>,
    /// ‖k‖², if distances were asked for.
    pub energy: T,
    pub admitted: bool,
}

/// The Cholesky factor L of the centres' kernel matrix, and the last block in its basis.
pub struct Basis {
    /// Lᵀ, so that a row of L is contiguous. It may be larger than the dictionary.
    transposed: Mat<f64>,
    size: usize,
    block: Columns,
    distances: bool,
    cpu: Cpu,
}

impl Basis {
    pub fn new(factor: MatRef<f64>, distances: bool) -> Self {
        let transposed = factor.transpose().to_owned();
        Self {
            transposed,
            size: factor.nrows(),
            block: Columns::default(),
            distances,
            cpu: Cpu::detect(),
        }
    }

    pub fn factor(&self) -> MatRef<'_, f64> {
        self.transposed
            .submatrix(0, 0, self.size, self.size)
            .transpose()
    }

    /// v = L⁻¹k for each sample of the last block, with zeros for centres that came after it.
    /// An admitted sample has its row of L.
    pub fn projections(&self) -> MatRef<'_, f64> {
        self.block.top(self.size)
    }

    pub fn projection(&self, sample: usize) -> &[f64] {
        &self.block.column(sample)[..self.size]
    }

    /// Offers each sample in turn. `admit` gets its index, the candidate, and a way to find its
    /// coherence, and returns the pivot of a new centre. Samples with no arrival were not reached.
    pub fn offer<T: Real>(
        &mut self,
        dictionary: &mut Dictionary<T>,
        samples: Samples<T>,
        admit: impl Fn(usize, &Candidate<T>, &mut dyn FnMut() -> T) -> Option<T>,
    ) -> Vec<Arrival<T>> {
        let (before, most) = (
            self.size,
            self.size + dictionary.room().min(MOST_ADMISSIONS),
        );
        self.block.reshape(most, samples.len());
        let arrival = |x| {
            let self_kernel = dictionary.expansion().self_kernel(x);
            let candidate = Candidate {
                centers: before,
                self_kernel,
                residual: self_kernel,
                nearest: None,
            };
            Arrival {
                candidate,
                energy: T::zero(),
                admitted: false,
            }
        };
        let mut arrivals: Vec<_> = samples.rows().map(arrival).collect();
        self.project(dictionary, 0, samples, &mut arrivals);

        let mut reached = samples.len();
        for (index, (x, arrival)) in samples.rows().zip(&mut arrivals).enumerate() {
            let screened =
                dictionary.room() > 0 && admit(index, &arrival.candidate, &mut T::zero).is_some();
            arrival.candidate.centers = self.size;
            if !screened {
                continue;
            }
            if self.size == most {
                reached = index;
                break;
            }
            let (mut current, expansion) = (*arrival, dictionary.expansion());
            let column = self.block.column_mut(index);
            measure(
                self.cpu,
                &mut Probe::new(expansion, before, self.distances),
                before,
                x,
                column,
                &mut current,
            );
            for j in before..self.size {
                let row = self.transposed.col_as_slice(j);
                column[j] = (column[j] - self.cpu.dot(&row[..j], column)) / row[j];
                current.candidate.residual -= T::of(column[j] * column[j]);
            }
            let mut coherence = || expansion.coherence(x, &Probe::new(expansion, 0, true).trace(x));
            if let Some(pivot) = admit(index, &current.candidate, &mut coherence) {
                column[self.size] = pivot.wide().sqrt();
                self.push_row(index);
                dictionary.push(x);
                arrival.admitted = true;
            }
        }
        arrivals.truncate(reached);
        self.block.reshape(most, reached);
        if self.size > before {
            self.project(dictionary, before, samples.slice(0..reached), &mut arrivals);
        }
        arrivals
    }

    fn push_row(&mut self, sample: usize) {
        if self.size == self.transposed.ncols() {
            dense::grow(&mut self.transposed, self.size + 32, |_, _| 0.0);
        }
        let row = &self.block.column(sample)[..=self.size];
        self.transposed.col_as_slice_mut(self.size)[..row.len()].copy_from_slice(row);
        self.size += 1;
    }

    /// Extends every sample's v over the centres from `first` on.
    fn project<T: Real>(
        &mut self,
        dictionary: &Dictionary<T>,
        first: usize,
        samples: Samples<T>,
        arrivals: &mut [Arrival<T>],
    ) {
        let (cpu, size, distances, expansion) =
            (self.cpu, self.size, self.distances, dictionary.expansion());
        let factor = self.transposed.submatrix(0, 0, size, size).transpose();
        let (earlier, own) = factor.subrows(first, size - first).split_at_col(first);
        let shares = samples
            .blocks(SHARE)
            .zip(self.block.shares())
            .zip(arrivals.chunks_mut(SHARE));
        threads::for_each(shares, |((samples, mut share), arrivals)| {
            let mut probe = Probe::new(expansion, first, distances);
            for ((x, column), arrival) in samples.rows().zip(share.columns()).zip(&mut *arrivals) {
                measure(cpu, &mut probe, first, x, column, arrival);
            }
            let (known, mut rest) = share.top(size).split_at_row_mut(first);
            dense::add_product(rest.rb_mut(), -1.0, earlier, known.as_ref());
            dense::solve(own, rest);
            for (
                column,
                Arrival {
                    candidate,
                    admitted,
                    ..
                },
            ) in share.columns().zip(arrivals)
            {
                let (seen, later) = column[first..size].split_at_mut(candidate.centers - first);
                candidate.residual = T::of(candidate.residual.wide() - cpu.dot(seen, seen));
                later.fill(0.0);
                if *admitted {
                    later[0] = factor[(candidate.centers, candidate.centers)];
                }
            }
        });
    }
}

/// Writes a sample's kernel values from `first` on, and notes what the centres of its time add.
fn measure<T: Real>(
    cpu: Cpu,
    probe: &mut Probe<T>,
    first: usize,
    x: &[T],
    column: &mut [f64],
    arrival: &mut Arrival<T>,
) {
    let (kernel, square_distances) = probe.measure(x);
    convert(kernel, &mut column[first..]);
    let Arrival {
        candidate, energy, ..
    } = arrival;
    let seen = candidate.centers - first;
    if let Some((nearest, square)) = square_distances
        .get(..seen)
        .and_then(|seen| cpu.least(seen))
    {
        *energy += cpu.dot(&kernel[..seen], kernel);
        if candidate.nearest.is_none_or(|(_, least)| square < least) {
            candidate.nearest = Some((first + nearest, square));
        }
    }
}
