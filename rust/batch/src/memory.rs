//! A filter's memory on the heap.

use kafedge_core::Real;

use crate::error::FilterError;

const CACHE_LINE: usize = 64;

/// Zeros, placed so that the tiles of centres start on a cache line. Pages that a filter has not
/// grown into are never touched.
pub(crate) struct Memory<T> {
    values: Vec<T>,
    start: usize,
}

impl<T: Real> Memory<T> {
    pub fn new(words: usize) -> Result<Self, FilterError> {
        let mut values: Vec<T> =
            bytemuck::allocation::try_zeroed_vec(words + CACHE_LINE / size_of::<T>())
                .map_err(|()| FilterError::OutOfMemory(words * size_of::<T>()))?;
        let start = values[kafedge_core::HEADER_WORDS..]
            .as_ptr()
            .align_offset(CACHE_LINE);
        values.truncate(start + words);
        Ok(Self { values, start })
    }

    pub fn words(&self) -> &[T] {
        &self.values[self.start..]
    }

    pub fn words_mut(&mut self) -> &mut [T] {
        &mut self.values[self.start..]
    }
}
