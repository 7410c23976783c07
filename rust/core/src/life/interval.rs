//! The 90% interval, interpolated from tables of held-out errors.
//!
//! The flags for a short history and for joining late choose one of four tables. Each holds the
//! distance down to the lower bound and up to the upper, at evenly spaced levels from 0 to the cap.

use super::layout::Header;
use super::{bound, status};

const TABLE_FLAGS: u32 = status::SHORT_HISTORY | status::JOINED_LATE;

pub fn words(header: &Header) -> usize {
    (TABLE_FLAGS as usize + 1) * 2 * header.knots()
}

/// The bounds for `rul`. `tables` holds at least [`words`] values.
pub fn around(header: &Header, tables: &[f32], flags: u32, rul: f32) -> (f32, f32) {
    let spans = header.knots() - 1;
    let level = bound(rul / header.cap, 0.0, 1.0) * spans as f32;
    let knot = (level as usize).min(spans - 1);
    let along = level - knot as f32;
    let at = 2 * ((flags & TABLE_FLAGS) as usize * header.knots() + knot);
    let between = |at: usize| tables[at] + along * (tables[at + 2] - tables[at]);
    let lower = bound(rul - between(at), 0.0, rul);
    let upper = bound(rul + between(at + 1), rul, header.cap.max(rul));
    (lower, upper)
}
