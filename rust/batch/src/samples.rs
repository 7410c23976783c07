//! Checked rows of inputs, with their targets.

use std::ops::Range;

use kafedge_core::Real;

#[derive(Clone, Copy)]
pub(crate) struct Samples<'a, T> {
    pub x: &'a [T],
    /// `outputs` a row, or empty when there is nothing to learn.
    pub y: &'a [T],
    /// Empty when every row has weight 1.
    pub weights: &'a [T],
    pub width: usize,
    pub outputs: usize,
}

impl<'a, T: Real> Samples<'a, T> {
    pub fn len(&self) -> usize {
        self.x.len() / self.width
    }

    pub fn row(&self, index: usize) -> &'a [T] {
        &self.x[index * self.width..][..self.width]
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'a, T> {
        self.x.chunks_exact(self.width)
    }

    pub fn largest_target(&self) -> T {
        // Lanes of their own let this compile to vector code.
        let larger = |largest: T, y: &T| if y.abs() > largest { y.abs() } else { largest };
        let (runs, rest) = self.y.as_chunks::<16>();
        let lanes = runs.iter().fold([T::zero(); 16], |lanes, run| {
            std::array::from_fn(|lane| larger(lanes[lane], &run[lane]))
        });
        lanes.iter().chain(rest).fold(T::zero(), larger)
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        let x = &self.x[rows.start * self.width..rows.end * self.width];
        Self {
            x,
            y: self
                .y
                .get(rows.start * self.outputs..rows.end * self.outputs)
                .unwrap_or_default(),
            weights: self.weights.get(rows).unwrap_or_default(),
            ..*self
        }
    }

    pub fn blocks(self, size: usize) -> impl Iterator<Item = Self> {
        (0..self.len())
            .step_by(size)
            .map(move |start| self.slice(start..self.len().min(start + size)))
    }
}
