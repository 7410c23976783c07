//! Keeps a spent unit spent. Long past failure, its age is far from any in training, and the filter
//! alone can drift back up.

use super::status;

// All are shares of the cap.
const NEARLY_SPENT: f32 = 0.08;
const LARGEST_RISE: f32 = 0.03;
/// So high an answer is no drift: a faulty sensor has recovered, or the unit was repaired.
const RECOVERED: f32 = 0.3;

/// The most that the unit may be given; 0 while there is no such limit.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Ratchet(f32);

impl Ratchet {
    #[inline(always)]
    pub fn hold(&mut self, rul: f32, cap: f32, flags: u32) -> f32 {
        let (held, limit) = (self.0 > 0.0, rul + LARGEST_RISE * cap);
        if rul > RECOVERED * cap || flags & status::SHORT_HISTORY != 0 {
            self.0 = 0.0;
        } else if held && rul > self.0 {
            return self.0;
        } else if rul < NEARLY_SPENT * cap && (!held || limit < self.0) {
            self.0 = limit;
        }
        rul
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run<const N: usize>(flags: u32, outputs: [f32; N]) -> [f32; N] {
        let mut ratchet = Ratchet(0.0);
        outputs.map(|rul| ratchet.hold(rul, 100.0, flags))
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
