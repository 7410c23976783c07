//! Keeps a spent unit spent. Long past failure, its age is far from any in training, and the filter
//! alone can drift back up.

use super::stage::{record, stage};
use super::status;

record! {
    /// All are remaining lives.
    Rules {
        /// An answer under this sets a limit on later ones.
        nearly_spent,
        /// How far above the lowest answer that limit is.
        largest_rise,
        /// So high an answer is no drift: a faulty sensor has recovered, or the unit was repaired.
        recovered,
    }
}

stage!(Ratchet(rules: Rules) {});

impl Ratchet<'_> {
    /// `limit` is the most that the unit may be given, or 0 while there is none.
    /// Only the model's `own` prediction releases it, since the second opinion drifts further.
    pub fn hold(&self, limit: &mut f32, rul: f32, own: f32, flags: u32) -> f32 {
        let (rules, held) = (self.rules, *limit > 0.0);
        if rul.min(own) > rules.recovered || flags & status::SHORT_HISTORY != 0 {
            *limit = 0.0;
        } else if held && rul > *limit {
            return *limit;
        } else if rul < rules.nearly_spent && (!held || rul + rules.largest_rise < *limit) {
            *limit = rul + rules.largest_rise;
        }
        rul
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run<const N: usize>(flags: u32, outputs: [f32; N]) -> [f32; N] {
        let (ratchet, mut limit) = (Ratchet::read(&[8.0, 3.0, 30.0]).unwrap(), 0.0);
        outputs.map(|rul| ratchet.hold(&mut limit, rul, rul, flags))
    }

    #[test]
    fn limits_the_rise_above_the_lowest_answer_until_the_unit_recovers() {
        let outputs = [9.0, 20.0, 6.0, 20.0, 1.0, 3.0, 12.0, 60.0, 20.0];
        assert_eq!(
            run(0, outputs),
            [9.0, 20.0, 6.0, 9.0, 1.0, 3.0, 4.0, 60.0, 20.0]
        );
    }

    #[test]
    fn does_not_trust_a_short_history() {
        assert_eq!(run(status::SHORT_HISTORY, [1.0, 20.0]), [1.0, 20.0]);
    }
}
