//! An explicit K⁻¹ whose rank-one changes wait, so that a block of them is one matrix product.

use faer::{Mat, MatRef};
use kafedge_core::Cpu;

use crate::blocked::dense::{add_symmetric, symmetric_times};

/// K⁻¹ = `settled` + Σ cuuᵀ, over the dictionary's slots and then those of a block's samples.
/// It is zero at slots that hold no centre.
pub struct Inverse {
    /// The lower half, over the dictionary's slots alone.
    settled: Mat<f64>,
    /// Each c and its u.
    pending: Vec<(f64, Vec<f64>)>,
    vacated: Vec<usize>,
    cpu: Cpu,
}

impl Inverse {
    pub fn new(settled: Mat<f64>) -> Self {
        Self {
            settled,
            pending: Vec::new(),
            vacated: Vec::new(),
            cpu: Cpu::detect(),
        }
    }

    pub fn settled_diagonal(&self) -> impl Iterator<Item = f64> {
        (0..self.settled.nrows()).map(|slot| self.settled[(slot, slot)])
    }

    /// The part of K⁻¹X that no pending change affects.
    pub fn begin_products(&self, columns: MatRef<f64>) -> Mat<f64> {
        symmetric_times(
            self.settled.as_ref(),
            columns.get(..self.settled.nrows(), ..),
        )
    }

    /// K⁻¹x, from its column of [`begin_products`](Self::begin_products).
    pub fn finish_product(&self, begun: &[f64], x: &[f64]) -> Vec<f64> {
        self.with_pending(begun.to_vec(), x.len(), |u| self.cpu.dot(u, x))
    }

    pub fn column(&self, slot: usize, len: usize) -> Vec<f64> {
        let size = if slot < self.settled.nrows() {
            self.settled.nrows()
        } else {
            0
        };
        let settled = (0..size).map(|i| self.settled[(i.max(slot), i.min(slot))]);
        self.with_pending(settled.collect(), len, |u| u[slot])
    }

    fn with_pending(&self, mut sum: Vec<f64>, len: usize, dot: impl Fn(&[f64]) -> f64) -> Vec<f64> {
        sum.resize(len, 0.0);
        for (c, u) in &self.pending {
            self.cpu.add_scaled(&mut sum, c * dot(u), u);
        }
        self.vacated.iter().for_each(|&slot| sum[slot] = 0.0);
        sum
    }

    pub fn add(&mut self, c: f64, u: Vec<f64>) {
        self.pending.push((c, u));
    }

    pub fn vacate(&mut self, slot: usize) {
        self.vacated.push(slot);
    }

    /// Applies what is pending. Each move takes a block's slot to a vacated one of the dictionary.
    pub fn settle(&mut self, moves: &[(usize, usize)]) {
        for &(from, to) in moves {
            self.settled.row_mut(to).fill(0.0);
            self.settled.col_mut(to).fill(0.0);
            self.pending.iter_mut().for_each(|(_, u)| u[to] = u[from]);
        }
        let (size, terms) = (self.settled.nrows(), &self.pending);
        let plain = Mat::from_fn(size, terms.len(), |i, term| terms[term].1[i]);
        let scaled = Mat::from_fn(size, terms.len(), |i, term| {
            terms[term].0 * plain[(i, term)]
        });
        add_symmetric(self.settled.as_mut(), 1.0, plain.as_ref(), scaled.as_ref());
        self.pending.clear();
        self.vacated.clear();
    }
}
