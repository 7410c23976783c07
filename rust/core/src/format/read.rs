//! Checks a file, and finds its sections in place.

use super::{CHECKSUM_BYTES, Fields, HEADER_BYTES, Kind, MAGIC, Tag, VERSION, checksum};
use crate::Error;

/// A whole file whose checksum and layout have been checked.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    version: u16,
    kind: u16,
    body: &'a [u8],
    checksum: u32,
}

impl<'a> Container<'a> {
    /// Checks that `bytes` are exactly one file, of this kind and of the present version.
    pub fn parse(bytes: &'a [u8], kind: Kind) -> Result<Self, Error> {
        let container = Self::parse_any(bytes)?;
        if container.kind != kind as u16 {
            return Err(Error::WrongKind);
        }
        if container.version != VERSION {
            return Err(Error::Outdated);
        }
        Ok(container)
    }

    /// Checks that `bytes` are exactly one file, of whatever kind and of any version so far.
    pub fn parse_any(bytes: &'a [u8]) -> Result<Self, Error> {
        let length = declared_length(bytes)?;
        if bytes.len() < length {
            return Err(Error::CutOff);
        }
        let (checked, stored) = bytes
            .split_last_chunk::<CHECKSUM_BYTES>()
            .ok_or(Error::CutOff)?;
        let stored = u32::from_le_bytes(*stored);
        if bytes.len() > length || checksum(checked) != stored {
            return Err(Error::Damaged);
        }

        // The version is read after the checksum, so that damage is not blamed on a later release.
        let mut fields = Fields(checked);
        let [_, _, version, kind, _, _] = fields.value::<[u16; HEADER_BYTES / 2]>()?;
        if !(1..=VERSION).contains(&version) {
            return Err(Error::Unsupported);
        }
        let body = fields.0;
        while !fields.0.is_empty() {
            next_section(&mut fields)?;
        }
        Ok(Self {
            version,
            kind,
            body,
            checksum: stored,
        })
    }

    /// `None` for a kind that only a later release knows.
    pub fn kind(&self) -> Option<Kind> {
        Kind::ALL.into_iter().find(|&kind| kind as u16 == self.kind)
    }

    pub fn version(&self) -> u16 {
        self.version
    }

    pub fn checksum(&self) -> u32 {
        self.checksum
    }

    pub fn sections(&self) -> impl Iterator<Item = (Tag, &'a [u8])> + use<'a> {
        let mut fields = Fields(self.body);
        core::iter::from_fn(move || next_section(&mut fields).ok())
    }

    /// All the sections, each after its tag and its length.
    pub fn body(&self) -> &'a [u8] {
        self.body
    }

    /// The first section with this tag.
    pub fn section(&self, tag: Tag) -> Option<&'a [u8]> {
        self.sections()
            .find_map(|(found, payload)| (found == tag).then_some(payload))
    }
}

fn next_section<'a>(fields: &mut Fields<'a>) -> Result<(Tag, &'a [u8]), Error> {
    let [tag, length] = fields.value::<[u32; 2]>()?;
    let payload = fields.slice(length as usize)?;
    fields.slice::<u8>(length.wrapping_neg() as usize % 4)?;
    Ok((tag.to_le_bytes(), payload))
}

/// The length of the whole file, as its first [`HEADER_BYTES`] claim it.
pub fn declared_length(bytes: &[u8]) -> Result<usize, Error> {
    if bytes
        .iter()
        .zip(MAGIC)
        .any(|(&found, magic)| found != magic)
    {
        return Err(Error::NotKafedge);
    }
    let [_, _, length] = Fields(bytes)
        .value::<[u32; 3]>()
        .map_err(|_| Error::CutOff)?;
    Ok(length as usize)
}

/// Cuts a flash slot down to the file at its start. Anything else is left for `parse` to refuse.
pub fn trim(slot: &[u8]) -> &[u8] {
    match declared_length(slot) {
        Ok(length) => slot.get(..length.max(HEADER_BYTES)).unwrap_or(slot),
        Err(_) => slot,
    }
}
