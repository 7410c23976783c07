//! The bits of [`Answer::status`](super::Answer). Zero means no reason for doubt.

/// The unit has been watched too briefly to show a trend.
pub const SHORT_HISTORY: u32 = 1;
/// The unit was first seen mid-life, so its healthy state is unknown.
pub const JOINED_LATE: u32 = 1 << 1;
/// This reading lacks a value, which was estimated from the others.
pub const SENSORS_MISSING: u32 = 1 << 2;
/// A sensor is, or lately was, stuck, silent or outside its range in training.
pub const SENSOR_FAULT: u32 = 1 << 3;
/// The operating conditions are unlike those in training.
pub const UNFAMILIAR_CONDITIONS: u32 = 1 << 4;
/// The interval reaches the cap, so life may be longer than the answer says.
pub const MAY_BE_LONGER: u32 = 1 << 5;

/// The name of each bit, from the lowest.
pub const NAMES: [&str; 6] = [
    "short_history",
    "joined_late",
    "sensors_missing",
    "sensor_fault",
    "unfamiliar_conditions",
    "may_be_longer",
];

#[inline(always)]
pub(super) fn flag(raised: bool, bit: u32) -> u32 {
    if raised { bit } else { 0 }
}
