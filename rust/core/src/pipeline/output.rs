//! Between a filter's output and remaining life.

use super::bound;
use super::stage::{record, stage};

record! {
    Rules {
        /// The horizon: longer lives are learned as this.
        cap,
        /// The largest answer.
        ceiling,
        /// Life is `intercept + gain * output`.
        gain,
        intercept,
    }
}

stage!(Output(rules: Rules) {});

impl Output<'_> {
    pub fn is_sound(&self) -> bool {
        let rules = self.rules;
        rules.cap > 0.0 && rules.gain > 0.0 && rules.ceiling >= rules.cap
    }

    pub fn life(&self, output: f32) -> f32 {
        let rules = self.rules;
        bound(rules.intercept + output * rules.gain, 0.0, rules.ceiling)
    }

    /// What the filter should output for a reading with `life` left.
    pub fn target(&self, life: f32) -> f32 {
        (life.min(self.rules.cap) - self.rules.intercept) / self.rules.gain
    }
}
