//! A filter's centres and weights, as they change.

use crate::expansion::{Expansion, TILE, lines_of};
use crate::kernel::Kernel;
use crate::simd::{Cpu, Real};

/// The centre nearest to a sample and its squared distance, if there is one.
pub type Nearest<T> = Option<(usize, T)>;

pub struct Dictionary<'a, T> {
    pub(crate) kernel: Kernel<T>,
    pub(crate) cpu: Cpu,
    pub(crate) inputs: usize,
    pub(crate) budget: usize,
    pub(crate) stride: usize,
    pub(crate) len: &'a mut T,
    pub(crate) tiles: &'a mut [T],
    /// One run of `stride` weights for each bandwidth or output. A linear filter has one weight an
    /// input.
    pub weights: &'a mut [T],
}

impl<T: Real> Dictionary<'_, T> {
    /// The number of centres.
    pub fn size(&self) -> usize {
        self.len.to_count()
    }

    pub fn room(&self) -> usize {
        self.budget - self.size()
    }

    pub fn expansion(&self) -> Expansion<'_, T> {
        Expansion {
            kernel: &self.kernel,
            cpu: self.cpu,
            inputs: self.inputs,
            len: self.size(),
            bands: self.kernel.bands,
            stride: self.stride,
            tiles: self.tiles,
            weights: self.weights,
        }
    }

    /// Adds a multiple of `direction` to one output's weights.
    #[inline(always)]
    pub(crate) fn step(&mut self, output: usize, amount: T, direction: &[T]) {
        let weights = &mut self.weights[output * self.stride..][..direction.len()];
        self.cpu.add_scaled(weights, amount, direction);
    }

    /// Adds a centre with weight 0, and returns its index.
    pub fn push(&mut self, center: &[T]) -> usize {
        let index = self.size();
        self.replace(index, center);
        *self.len = T::from_count(index + 1);
        index
    }

    /// Takes over the centres of a dictionary that has at least as many.
    pub fn copy_centers(&mut self, other: &Dictionary<T>) {
        let used = other.size().next_multiple_of(TILE) * self.inputs;
        self.tiles[..used].copy_from_slice(&other.tiles[..used]);
        *self.len = *other.len;
    }

    /// Keeps only the first centres. The weights are the caller's to clear.
    pub fn truncate(&mut self, len: usize) {
        *self.len = T::from_count(len);
    }

    pub fn replace(&mut self, index: usize, center: &[T]) {
        let lines = &mut self.tiles.as_chunks_mut::<TILE>().0[lines_of(self.inputs, index)];
        for (line, &value) in lines.iter_mut().zip(center) {
            line[index % TILE] = value;
        }
    }

    /// Drops a centre, keeping the others in order, and adds a new one last.
    /// The weights are the caller's to solve again.
    pub(crate) fn rotate_in(&mut self, leaving: usize, center: &[T]) {
        let (inputs, len) = (self.inputs, self.size());
        let lines = &mut self.tiles.as_chunks_mut::<TILE>().0[..len.div_ceil(TILE) * inputs];
        let (lines, lane) = (&mut lines[leaving / TILE * inputs..], leaving % TILE);
        // The centres before it in its tile first move over it, so that whole tiles can move back.
        for line in &mut lines[..inputs] {
            line.copy_within(..lane, 1);
        }
        for first in (0..lines.len()).step_by(inputs) {
            let (tile, later) = lines[first..].split_at_mut(inputs);
            tile.as_flattened_mut().copy_within(1.., 0);
            for (input, line) in tile.iter_mut().enumerate() {
                line[TILE - 1] = later.get(input).map_or(T::zero(), |next| next[0]);
            }
        }
        self.replace(len - 1, center);
    }
}
