//! Takes little-endian fields off the front of a slice, checking every length.

use bytemuck::AnyBitPattern;

use crate::Error;

#[derive(Clone, Copy)]
pub(crate) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    /// A copy of the next value, at any alignment.
    pub fn value<T: AnyBitPattern>(&mut self) -> Result<T, Error> {
        bytemuck::try_pod_read_unaligned(self.slice(size_of::<T>())?).map_err(|_| Error::Malformed)
    }

    /// The next `count` values, in place.
    pub fn slice<T: AnyBitPattern>(&mut self, count: usize) -> Result<&'a [T], Error> {
        let bytes = count.saturating_mul(size_of::<T>());
        let (head, rest) = self.0.split_at_checked(bytes).ok_or(Error::Malformed)?;
        self.0 = rest;
        bytemuck::try_cast_slice(head).map_err(|_| Error::Misaligned)
    }
}
