//! Checked rows of inputs, with their targets.

use std::ops::Range;

use kafedge_core::Real;

#[derive(Clone, Copy)]
pub(crate) struct Samples<'a, T> {
    pub x: &'a [T],
    /// Empty when there is nothing to learn.
    pub y: &'a [T],
    pub width: usize,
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

    pub fn slice(&self, rows: Range<usize>) -> Self {
        let x = &self.x[rows.start * self.width..rows.end * self.width];
        Self {
            x,
            y: self.y.get(rows).unwrap_or_default(),
            width: self.width,
        }
    }

    pub fn blocks(self, size: usize) -> impl Iterator<Item = Self> {
        (0..self.len())
            .step_by(size)
            .map(move |start| self.slice(start..self.len().min(start + size)))
    }
}
