//! A filter as little-endian bytes: its spec, the size of its numbers, and its state.

use super::{MAX_BANDWIDTHS, SLOTS, Spec, SpecError};
use crate::filters::{Form, Kind};
use crate::simd::Real;

impl Spec {
    pub const BYTES: usize = 8 * (1 + SLOTS + MAX_BANDWIDTHS);

    /// The kind as `u16`, the bandwidths and the outputs after the first as `u8`, the inputs as
    /// `u32`, and then `f64`s.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let mut bytes = [0; Self::BYTES];
        let (shape, numbers) = bytes.as_chunks_mut().0.split_at_mut(1);
        let counts =
            self.bands as u64 | (self.outputs as u64 - 1) << 8 | (self.inputs as u64) << 16;
        shape[0] = (self.kind as u64 | counts << 16).to_le_bytes();
        for (bytes, value) in numbers
            .iter_mut()
            .zip(self.values.iter().chain(&self.bandwidths))
        {
            *bytes = value.to_le_bytes();
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SpecError> {
        let bytes: &[u8; Self::BYTES] = bytes.try_into().map_err(|_| SpecError::Damaged)?;
        let (shape, numbers) = bytes.as_chunks().0.split_at(1);
        let shape = u64::from_le_bytes(shape[0]);
        let kind = *Kind::ALL
            .get(usize::from(shape as u16))
            .ok_or(SpecError::Damaged)?;
        let mut spec = Self {
            kind,
            inputs: (shape >> 32) as usize,
            values: [0.0; SLOTS],
            bandwidths: [0.0; MAX_BANDWIDTHS],
            bands: usize::from((shape >> 16) as u8),
            state_layout: [0; 5],
            scratch_layout: [0; 4],
            outputs: usize::from((shape >> 24) as u8) + 1,
        };
        let most_bands = if spec.form() == Form::Multikernel {
            MAX_BANDWIDTHS
        } else {
            1
        };
        if !(1..=most_bands).contains(&spec.bands) {
            return Err(SpecError::Damaged);
        }
        for setting in kind.settings() {
            spec.values[setting.param as usize] =
                f64::from_le_bytes(numbers[setting.param as usize]);
        }
        for (bandwidth, &bytes) in spec.bandwidths[..spec.bands]
            .iter_mut()
            .zip(&numbers[SLOTS..])
        {
            *bandwidth = f64::from_le_bytes(bytes);
        }
        // A value in a slot that this filter does not take would be lost.
        if !spec.is_saved_as(bytes) {
            return Err(SpecError::Damaged);
        }
        spec.check()?;
        Ok(spec)
    }

    // Not inlined, so that its copy has left the stack by the time of the check.
    #[inline(never)]
    fn is_saved_as(&self, bytes: &[u8; Self::BYTES]) -> bool {
        self.to_bytes() == *bytes
    }
}

pub struct Saved<'a> {
    pub spec: Spec,
    /// Whether the numbers are `f64` rather than `f32`.
    pub wide: bool,
    /// The first `spec.state_words()` numbers of the filter's memory.
    pub state: &'a [u8],
}

impl<'a> Saved<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, SpecError> {
        let (spec, rest) = bytes
            .split_at_checked(Spec::BYTES)
            .ok_or(SpecError::Damaged)?;
        let (size, state) = rest.split_first_chunk().ok_or(SpecError::Damaged)?;
        let (spec, size) = (Spec::from_bytes(spec)?, u64::from_le_bytes(*size));
        if !matches!(size, 4 | 8) || state.len() as u64 != size * spec.state_words() as u64 {
            return Err(SpecError::Damaged);
        }
        Ok(Self {
            spec,
            wide: size == 8,
            state,
        })
    }

    /// Passes the saved form of a filter to `write`, piece by piece.
    pub fn write<T: Real>(spec: &Spec, memory: &[T], mut write: impl FnMut(&[u8])) {
        write(&spec.to_bytes());
        write(&(size_of::<T>() as u64).to_le_bytes());
        write(bytemuck::cast_slice(&memory[..spec.state_words()]));
    }
}
