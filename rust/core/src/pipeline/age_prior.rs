//! Leans on age alone: the mean residual life of the training units, by age.

use super::between;
use super::stage::{record, stage};

record! {
    Rules {
        /// The share of the answer that comes from age alone.
        weight,
    }
}

record! {
    /// A point of the curve, in order of age.
    Knot { ages, lives }
}

stage!(AgePrior(rules: Rules) { knots: Knot });

impl AgePrior<'_> {
    pub fn blend(&self, life: f32, age: f32) -> f32 {
        let mut before: Option<&Knot> = None;
        for knot in self.knots {
            if age < knot.ages {
                let expected = before.map_or(knot.lives, |before| {
                    let along = (age - before.ages) / (knot.ages - before.ages);
                    between(before.lives, knot.lives, along)
                });
                return between(life, expected, self.rules.weight);
            }
            before = Some(knot);
        }
        before.map_or(life, |last| between(life, last.lives, self.rules.weight))
    }
}
