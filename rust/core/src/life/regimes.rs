//! Operating conditions: which regime a reading is in, and where within it.

use super::layout::{Header, Parts};
use super::{PERSISTENT, bound, status};

/// Scaled conditions are held within this, so that their products stay finite.
const FARTHEST: f32 = 1e3;

pub struct Regime<'a> {
    /// Each sensor's mean and scale, or nothing if the sensors cannot be interpreted.
    pub scaling: Option<&'a [f32]>,
    pub flags: u32,
}

/// Finds the nearest regime, and fills `terms` with the polynomial terms of the conditions.
///
/// `strikes` counts unfamiliar readings in a row. The first few are taken for a glitch.
pub fn locate<'a>(
    header: &Header,
    parts: &Parts<'a>,
    conditions: &[f32],
    strikes: &mut f32,
    terms: &mut [f32],
) -> Regime<'a> {
    let mut nearest = (f32::INFINITY, parts.regimes);
    let mut within_reach = 0;
    for regime in parts
        .regimes
        .chunks_exact(header.conditions() + 2 * header.sensors())
    {
        let mut distance = 0.0;
        for ((value, centre), scale) in conditions.iter().zip(regime).zip(parts.condition_scales) {
            if value.is_finite() {
                let offset = (value - centre) * scale;
                distance += offset * offset;
            }
        }
        within_reach += u32::from(distance <= header.reach);
        if distance < nearest.0 {
            nearest = (distance, regime);
        }
    }
    let (centre, scaling) = nearest.1.split_at(conditions.len());

    let missing = conditions.iter().any(|value| !value.is_finite());
    let mut usable = !(missing && within_reach > 1);
    for (term, factors) in terms.iter_mut().zip(parts.terms.chunks_exact(3)) {
        *term = 1.0;
        for &factor in factors {
            let index = (factor as usize).wrapping_sub(1);
            if let Some(value) = conditions.get(index) {
                usable &= value.is_finite();
                let offset = (value - centre[index]) * parts.condition_scales[index];
                *term *= bound(offset, -FARTHEST, FARTHEST);
            }
        }
    }

    let unfamiliar = within_reach == 0;
    *strikes = if unfamiliar { *strikes + 1.0 } else { 0.0 };
    usable &= !unfamiliar || *strikes >= PERSISTENT;
    Regime {
        scaling: usable.then_some(scaling),
        flags: status::flag(missing, status::SENSORS_MISSING)
            | status::flag(unfamiliar, status::UNFAMILIAR_CONDITIONS),
    }
}
