//! FB-KRLS's stored samples. Each keeps its slot for as long as it stays.

use faer::Mat;
use kafedge_core::algebra::Significance;
use kafedge_core::filters::fb_krls::follow;
use kafedge_core::{Cpu, Dictionary, Param, Real, Spec};

use super::inverse::Inverse;
use crate::blocked::kernels::{self, Columns};
use crate::blocked::ridge;
use crate::error::{FilterError, Stop};
use crate::samples::Samples;

pub struct Stored<'a, T> {
    pub dictionary: Dictionary<'a, T>,
    pub labels: Vec<f64>,
    /// When each arrived.
    births: Vec<usize>,
    clock: usize,
    regularization: f64,
    step: f64,
}

impl<'a, T: Real> Stored<'a, T> {
    pub fn new(spec: &Spec, dictionary: Dictionary<'a, T>, labels: &[T]) -> Self {
        Self {
            dictionary,
            labels: labels.iter().map(|label| label.wide()).collect(),
            births: (0..labels.len()).collect(),
            clock: labels.len(),
            regularization: spec.get(Param::Regularization),
            step: spec.get(Param::StepSize),
        }
    }

    /// Gives every sample a slot, and leaves their kernel vectors in `columns`.
    ///
    /// Returns the labels that each sample meets, or one column for all if labels never move.
    /// They move in the same way whichever samples stay.
    pub fn take_in(&mut self, block: Samples<T>, columns: &mut Columns) -> Mat<f64> {
        let (before, rows): (_, Vec<_>) = (self.labels.len(), block.rows().collect());
        rows.iter().for_each(|x| _ = self.dictionary.push(x));
        self.labels.extend(block.y.iter().map(|y| y.wide()));
        self.births.extend(self.clock..self.clock + rows.len());
        self.clock += rows.len();

        let len = self.labels.len();
        kernels::fill(columns, self.dictionary.expansion(), len, &rows, |_| 1.0);
        let mut met = Mat::zeros(len, if self.step > 0.0 { rows.len() } else { 1 });
        for (sample, y) in block.y.iter().enumerate().take(met.ncols()) {
            let earlier = &mut self.labels[..before + sample];
            for (label, &kernel) in earlier.iter_mut().zip(columns.column(sample)) {
                *label = follow(*label, self.step, kernel, y.wide());
            }
            met.col_as_slice_mut(sample).copy_from_slice(&self.labels);
        }
        met
    }

    /// Offers a block to a full dictionary.
    pub fn prune(&mut self, inverse: &mut Inverse, block: Samples<T>, columns: &mut Columns) {
        let (cpu, budget) = (Cpu::detect(), self.labels.len());
        let met = self.take_in(block, columns);
        let len = self.labels.len();
        let projections = inverse.begin_products(columns.top(len));
        let solutions = inverse.begin_products(met.as_ref());
        let mut memory = vec![0.0; len + 1];
        let significance = Significance::new(&mut memory, &mut []);
        let diagonal = significance.inverse_diagonal.iter_mut();
        (diagonal.zip(inverse.settled_diagonal())).for_each(|(to, from)| *to = from);

        let mut kept: Vec<_> = (0..len).map(|slot| slot < budget).collect();
        let (mut labels, mut weights) = (&[][..], Vec::new());
        for (sample, slot) in (budget..len).enumerate() {
            if sample < met.ncols() {
                labels = met.col_as_slice(sample);
                weights = inverse.finish_product(solutions.col_as_slice(sample), labels);
            }
            let kernel = &columns.column(sample)[..len];
            let mut projection = inverse.finish_product(projections.col_as_slice(sample), kernel);
            let pivot = kernel[slot] + self.regularization - cpu.dot(kernel, &projection);
            let weight = (labels[slot] - cpu.dot(kernel, &weights)) / pivot;
            let Some(leaving) = significance.least(&weights, &projection, pivot, weight) else {
                continue;
            };

            let mut change = |inverse: &mut Inverse, c: f64, u: Vec<f64>| {
                cpu.add_scaled(&mut weights, c * cpu.dot(&u, labels), &u);
                for (entry, u) in significance.inverse_diagonal.iter_mut().zip(&u) {
                    *entry += c * u * u;
                }
                inverse.add(c, u);
            };
            projection[slot] = -1.0;
            change(inverse, pivot.recip(), projection);
            let column = inverse.column(leaving, len);
            change(inverse, -column[leaving].recip(), column);
            inverse.vacate(leaving);
            (
                significance.inverse_diagonal[leaving],
                kept[leaving],
                kept[slot],
            ) = (0.0, false, true);
        }

        let newcomers = (budget..len).filter(|&slot| kept[slot]);
        let moves: Vec<_> = newcomers
            .zip((0..budget).filter(|&slot| !kept[slot]))
            .collect();
        inverse.settle(&moves);
        for (from, to) in moves {
            self.dictionary.replace(to, block.row(from - budget));
            (self.labels[to], self.births[to]) = (self.labels[from], self.births[from]);
        }
        self.dictionary.truncate(budget);
        self.labels.truncate(budget);
        self.births.truncate(budget);
    }

    pub fn sort_by_age(&mut self) {
        let mut slots: Vec<_> = (0..self.labels.len()).collect();
        slots.sort_by_key(|&slot| self.births[slot]);
        let expansion = self.dictionary.expansion();
        let centers: Vec<_> = slots
            .iter()
            .flat_map(|&slot| expansion.center(slot))
            .collect();
        for (slot, center) in centers.chunks(expansion.inputs()).enumerate() {
            self.dictionary.replace(slot, center);
        }
        self.labels = slots.iter().map(|&slot| self.labels[slot]).collect();
        self.births.sort();
    }

    pub fn factor(&self, stop: Stop) -> Result<Mat<f64>, FilterError> {
        ridge::factor(
            self.dictionary.expansion(),
            |_, _| self.regularization,
            stop,
        )
    }
}
