//! Holds each sensor against three others, its witnesses.
//!
//! A sensor's residual is what its witnesses leave unexplained. It is smoothed, and scaled so that
//! a sound unit keeps it under 1. A shift in one sensor shows in those that it is a witness of too,
//! but most in its own. Twins that cannot be told apart are both suspect.

use super::cleaning::{Cleaning, Moment, Watch};
use super::stage::record;
use super::{between, bound};

record! {
    /// A residual is the sum of `intercepts`, the sensor times `scales`, and its witnesses' terms.
    Check {
        intercepts,
        scales,
        /// The share of the residual's baseline that is the unit's own, and no fault.
        anchors,
        /// What a negative residual is multiplied by. Wear may take a sensor far, but only one way.
        reversals,
    }
}

record! {
    Witness {
        /// 2²³ and the sensor's place, which the low bits then give with no conversion.
        witnesses,
        weights,
    }
}

impl Cleaning<'_> {
    /// Moves the residuals on by one reading of `sensors`, and returns the largest.
    #[inline(never)]
    pub(super) fn cross_check(
        &self,
        moment: &Moment,
        sensors: &[f32],
        watches: &mut [Watch],
    ) -> f32 {
        let value = |of: &Witness| sensors.get(usize::from(of.witnesses.to_bits() as u16));
        let (gain, baseline_gain) = (self.rules.residual_gain, moment.baseline_gain);
        if moment.is_first {
            watches.iter_mut().for_each(|watch| watch.residual = 0.0);
        }
        // The bits of sizes are in their order, and compare faster.
        let mut worst = 0;
        let checks = self.checks.iter().zip(self.terms.as_chunks().0);
        for (((check, [a, b, c]), watch), sensor) in checks.zip(watches).zip(sensors) {
            let (Some(x), Some(y), Some(z)) = (value(a), value(b), value(c)) else {
                break;
            };
            let own = check.intercepts + check.scales * sensor;
            let unexplained = own + a.weights * x + b.weights * y + c.weights * z;
            if baseline_gain.to_bits() != 0 {
                watch.baseline = between(watch.baseline, unexplained, baseline_gain);
            }
            let unexplained = unexplained - check.anchors * watch.baseline;
            watch.residual = between(watch.residual, unexplained, gain);
            worst = check.parting(watch).max(worst);
        }
        f32::from_bits(worst)
    }

    /// Puts the `expected` value in the place of each sensor whose residual is near the `worst`.
    #[inline(never)]
    pub(super) fn set_aside(
        &self,
        worst: f32,
        expected: &[f32],
        sensors: &mut [f32],
        watches: &[Watch],
    ) {
        let limit = (self.rules.near_worst * worst).to_bits();
        for (at, (check, watch)) in self.checks.iter().zip(watches).enumerate() {
            if check.parting(watch) > limit
                && let (Some(sensor), Some(&expected), Some(limits)) =
                    (sensors.get_mut(at), expected.get(at), self.limits.get(at))
            {
                *sensor = bound(expected, limits.lows, limits.highs);
            }
        }
    }
}

impl Check {
    /// The bits of the residual's size.
    #[inline(always)]
    fn parting(&self, watch: &Watch) -> u32 {
        match watch.residual.is_sign_negative() {
            true => (watch.residual * self.reversals).abs().to_bits(),
            false => watch.residual.to_bits(),
        }
    }
}
