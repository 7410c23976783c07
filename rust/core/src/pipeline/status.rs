//! The bits of [`Answer::status`](super::Answer). Zero means no reason for doubt.

/// The unit has been watched too briefly to show a trend.
pub const SHORT_HISTORY: u32 = 1;
/// The unit was first seen mid-life, so its healthy state is unknown.
pub const JOINED_LATE: u32 = 1 << 1;
/// This reading lacks a value, which was estimated from the others.
pub const SENSORS_MISSING: u32 = 1 << 2;
/// A sensor is, or lately was, stuck, silent, outside its range or at odds with the others.
pub const SENSOR_FAULT: u32 = 1 << 3;
/// The operating conditions are unlike those in training.
pub const UNFAMILIAR_CONDITIONS: u32 = 1 << 4;
/// The interval reaches the cap, so life may be longer than the answer says.
pub const MAY_BE_LONGER: u32 = 1 << 5;
/// A text column holds a level that training never saw.
pub const UNKNOWN_LEVEL: u32 = 1 << 6;
/// The age has jumped or restarted, or readings come much more seldom than in training.
pub const IRREGULAR_CLOCK: u32 = 1 << 7;
/// Training saw no unit this old, or none that was first seen at such an age.
pub const UNFAMILIAR_AGE: u32 = 1 << 8;
/// The sensors show more wear, or less, than goes with the unit's age.
pub const UNUSUAL_WEAR: u32 = 1 << 9;
/// The unit's health came back, as after a repair, so its history started again.
pub const REPAIRED: u32 = 1 << 10;

/// The name of each bit, from the lowest.
pub const NAMES: [&str; 11] = [
    "short_history",
    "joined_late",
    "sensors_missing",
    "sensor_fault",
    "unfamiliar_conditions",
    "may_be_longer",
    "unknown_level",
    "irregular_clock",
    "unfamiliar_age",
    "unusual_wear",
    "repaired",
];

#[inline(always)]
pub(super) fn flag(raised: bool, bit: u32) -> u32 {
    if raised { bit } else { 0 }
}
