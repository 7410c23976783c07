//! The stages that run around a filter. Each has a section of its own in a model's file.
//!
//! [`Life`] strings them together into the remaining-life model; `docs/life-model.md` explains it.
//! All its stages are single precision in a fixed order, so every machine gives the same bits.
//! [`stream`] has the stages of the stream model.

mod age;
mod age_prior;
mod averages;
mod cleaning;
mod clock;
mod cross_check;
mod distribution;
mod encoding;
mod fallback;
mod health;
mod life;
mod memory;
mod metric;
mod output;
mod passage;
mod ratchet;
mod regimes;
mod repair;
mod scaling;
mod sections;
mod skipping;
pub mod stage;
pub mod status;
pub mod stream;
mod test_readings;

pub use age::Age;
pub use distribution::Outlook;
pub use life::Answer;
pub use memory::{STATE, View};
pub use regimes::Regimes;
pub use sections::{Life, SECTIONS};

/// Like `clamp`, but never panics, and takes NaN to `low`.
#[cfg_attr(target_os = "none", inline(never))]
fn bound(value: f32, low: f32, high: f32) -> f32 {
    bound_in_loop(value, low, high)
}

/// The same, where a device would rather spend the flash than the call.
#[inline(always)]
fn bound_in_loop(value: f32, low: f32, high: f32) -> f32 {
    if value > high {
        high
    } else if value > low {
        value
    } else {
        low
    }
}

/// 0 up to `start`, rising to 1 over `width`.
#[cfg_attr(target_os = "none", inline(never))]
fn ramp(value: f32, start: f32, width: f32) -> f32 {
    bound((value - start) / width, 0.0, 1.0)
}

/// `from` at a `share` of 0, and `to` at 1.
#[inline(always)]
fn between(from: f32, to: f32, share: f32) -> f32 {
    from + share * (to - from)
}
