//! The distribution of life, as quantiles of held-out errors.
//!
//! Each kind of history has a table. It holds every quantile's distance from the prediction, at
//! evenly spaced levels of the prediction from 0 to the cap.

use super::stage::{record, stage};
use super::{between, bound};

record! {
    Rules {
        /// Levels in a table.
        knots,
        /// The places, among the probabilities, of the two ends of the interval.
        lower,
        upper,
        /// The probability at which the lower tail ends. Up to a fifth of it, it is all tail.
        tail,
        /// The least share of a life in that tail that faster wear would leave.
        least_share,
    }
}

stage! {
    Distribution(rules: Rules) {
        /// Rising from 0 to 1.
        probabilities,
        /// By kind of history, by level, and by probability.
        offsets,
    }
}

record! {
    /// All that the distribution of life at one reading depends on.
    Outlook {
        /// The model's prediction, and its kind of history.
        level,
        kind,
        /// The same for the second opinion.
        fallback_level,
        fallback_kind,
        fallback_share,
        /// Its further share of the lower tail.
        tail_share,
        /// 1 once there has been a reading.
        answered,
    }
}

/// The quantiles at one level of one table.
#[derive(Clone, Copy)]
pub struct Quantiles<'a> {
    level: f32,
    along: f32,
    below: &'a [f32],
    above: &'a [f32],
}

impl<'a> Distribution<'a> {
    #[inline(never)]
    pub fn kinds(&self) -> usize {
        let table = (self.rules.knots as usize).saturating_mul(self.probabilities.len());
        self.offsets.len().checked_div(table).unwrap_or(0)
    }

    #[inline(never)]
    pub fn is_sound(&self) -> bool {
        self.rules.knots >= 2.0 && self.kinds() > 0
    }

    /// A kind beyond the last table wraps around, so that fewer tables ignore the higher flags.
    pub fn at(&self, kind: f32, level: f32, cap: f32) -> Quantiles<'a> {
        let (knots, count) = (self.rules.knots as usize, self.probabilities.len());
        let spans = knots.saturating_sub(1);
        let place = bound(level / cap, 0.0, 1.0) * spans as f32;
        let knot = (place as usize).min(spans.saturating_sub(1));
        let table = (kind as usize).checked_rem(self.kinds()).unwrap_or(0);
        let from = |knot: usize| self.offsets.get((table * knots + knot) * count..);
        Quantiles {
            level,
            along: place - knot as f32,
            below: from(knot).unwrap_or_default(),
            above: from(knot + 1).unwrap_or_default(),
        }
    }
}

impl Quantiles<'_> {
    pub fn get(&self, index: usize) -> f32 {
        match (self.below.get(index), self.above.get(index)) {
            (Some(&below), Some(&above)) => self.level + between(below, above, self.along),
            _ => self.level,
        }
    }
}

/// The distribution at one reading: the quantiles of the model and of the second opinion, averaged.
pub struct Forecast<'a> {
    pub distribution: Distribution<'a>,
    pub own: Quantiles<'a>,
    pub fallback: Option<Quantiles<'a>>,
    pub fallback_share: f32,
    pub tail_share: f32,
}

impl Forecast<'_> {
    /// It may lie below 0 or beyond the cap.
    #[inline(never)]
    pub fn quantile(&self, index: usize) -> f32 {
        let (rules, own) = (self.distribution.rules, self.own.get(index));
        let (Some(fallback), Some(probability)) =
            (&self.fallback, self.distribution.probabilities.get(index))
        else {
            return own;
        };
        let other = fallback.get(index);
        let life = between(own, other, self.fallback_share);
        let in_tail = bound(1.25 * (1.0 - probability / rules.tail), 0.0, 1.0);
        between(
            life,
            bound(other, rules.least_share * life, life).min(life),
            self.tail_share * in_tail,
        )
    }

    /// The ends of the interval, widened if need be to hold `rul`.
    pub fn interval(&self, rul: f32, cap: f32) -> (f32, f32) {
        let rules = self.distribution.rules;
        (
            bound(self.quantile(rules.lower as usize), 0.0, rul),
            bound(self.quantile(rules.upper as usize), rul, cap.max(rul)),
        )
    }

    /// The probability that life is at most `time`.
    pub fn failure_probability(&self, time: f32) -> f32 {
        let mut before = None;
        for (index, &probability) in self.distribution.probabilities.iter().enumerate() {
            let life = self.quantile(index);
            if time < life {
                return before.map_or(0.0, |(shorter, lower): (f32, f32)| {
                    let along = (time - shorter) / (life - shorter);
                    bound(between(lower, probability, along), 0.0, 1.0)
                });
            }
            before = Some((life, probability));
        }
        1.0
    }
}
