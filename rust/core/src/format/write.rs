//! Writes a file piece by piece, so that a device needs no buffer for it.

use super::{
    CHECKSUM_BYTES, HEADER_BYTES, Kind, MAGIC, SECTION_HEADER_BYTES, Tag, VERSION, checksum_after,
};
use crate::Error;

/// The bytes in a file whose sections have these lengths.
pub fn length(sections: impl IntoIterator<Item = usize>) -> usize {
    sections
        .into_iter()
        .map(|bytes| bytes.saturating_add(SECTION_HEADER_BYTES + 3) & !3)
        .fold(HEADER_BYTES + CHECKSUM_BYTES, usize::saturating_add)
}

/// Hands `sink` the file in order. If every section is whole words long, so is every piece.
pub fn write(
    kind: Kind,
    sections: &[(Tag, &[u8])],
    mut sink: impl FnMut(&[u8]),
) -> Result<(), Error> {
    let length = length(sections.iter().map(|(_, payload)| payload.len()));
    let length = u32::try_from(length).map_err(|_| Error::TooLarge)?;
    let mut digest = 0;
    let mut put = |bytes: &[u8]| {
        if !bytes.is_empty() {
            digest = checksum_after(digest, bytes);
            sink(bytes);
        }
    };
    let version_and_kind = u32::from(VERSION) | (kind as u32) << 16;
    put([MAGIC, version_and_kind.to_le_bytes(), length.to_le_bytes()].as_flattened());
    for &(tag, payload) in sections {
        put([tag, (payload.len() as u32).to_le_bytes()].as_flattened());
        put(payload);
        put(&[0; 3][..payload.len().wrapping_neg() % 4]);
    }
    sink(&digest.to_le_bytes());
    Ok(())
}
