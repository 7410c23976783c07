//! Operating conditions: which regime a reading is in, and where within it.

use super::stage::{record, stage};
use super::{bound_in_loop, status};

/// Scaled conditions are held within this, so that their products stay finite.
const FARTHEST: f32 = 1e3;

record! {
    Rules {
        /// The squared distance from a center within which conditions are familiar.
        reach,
        /// So many unfamiliar readings in a row are no longer a glitch.
        patience,
    }
}

stage! {
    Regimes(rules: Rules) {
        /// Distances are measured in the conditions times these.
        scales,
        /// Each regime's conditions.
        centers,
        /// For each term, the three conditions it multiplies, counted from 1; 0 stands for none.
        terms,
    }
}

impl Regimes<'_> {
    pub fn count(&self) -> usize {
        self.centers
            .len()
            .checked_div(self.scales.len())
            .unwrap_or(0)
    }

    /// The nearest regime, unless the sensors cannot be interpreted, and the status flags.
    ///
    /// It fills `terms` with the polynomial terms of the conditions. `strikes` counts unfamiliar
    /// readings in a row.
    pub fn locate(
        &self,
        conditions: &[f32],
        strikes: &mut f32,
        terms: &mut [f32],
    ) -> (Option<usize>, u32) {
        let (mut least, mut nearest, mut within_reach) = (f32::INFINITY, (0, self.centers), 0);
        for (regime, center) in self
            .centers
            .chunks_exact(self.scales.len().max(1))
            .enumerate()
        {
            let mut distance = 0.0;
            for ((value, center), scale) in conditions.iter().zip(center).zip(self.scales) {
                if value.is_finite() {
                    let offset = (value - center) * scale;
                    distance += offset * offset;
                }
            }
            within_reach += u32::from(distance <= self.rules.reach);
            if distance < least {
                (least, nearest) = (distance, (regime, center));
            }
        }
        let (regime, center) = nearest;

        let missing = conditions.iter().any(|value| !value.is_finite());
        let mut usable = !(missing && within_reach > 1);
        for (term, factors) in terms.iter_mut().zip(self.terms.as_chunks::<3>().0) {
            *term = 1.0;
            for &factor in factors {
                let at = (factor as usize).wrapping_sub(1);
                if let (Some(value), Some(center), Some(scale)) =
                    (conditions.get(at), center.get(at), self.scales.get(at))
                {
                    usable &= value.is_finite();
                    *term *= bound_in_loop((value - center) * scale, -FARTHEST, FARTHEST);
                }
            }
        }

        let unfamiliar = within_reach == 0;
        *strikes = if unfamiliar { *strikes + 1.0 } else { 0.0 };
        usable &= !unfamiliar || *strikes >= self.rules.patience;
        let flags = status::flag(missing, status::SENSORS_MISSING)
            | status::flag(unfamiliar, status::UNFAMILIAR_CONDITIONS);
        (usable.then_some(regime), flags)
    }
}
