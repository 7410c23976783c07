//! Lets a host that wants only a unit's last answer leave out the filter for most readings.
//!
//! Two stages remember earlier answers. They can only keep `repair` from noticing one, so a history
//! that shows no repair under the worst answers shows none under the true ones. And the `ratchet`
//! forgets them all whenever it is released. A stage that remembers more must be added here.

use super::Life;

impl Life<'_> {
    /// Follows [`observe`](Self::observe) in place of the filter and [`weigh`](Self::weigh).
    /// Returns `false` if the history may depend on the answers that were left out.
    pub fn skip(&self, state: &mut [f32]) -> bool {
        let Some(state) = self.shape.state(state) else {
            return false;
        };
        let unit = state.unit;
        unit.outlook.level = f32::MIN;
        // Wear that a faulty sensor shows does count while the answers are high.
        if let (Some(repair), [_, tracks @ ..]) = (self.repair(), state.tracks) {
            unit.wear.most_wear = unit.wear.most_wear.max(repair.wear(tracks));
        }
        if self.ratchet().is_some() {
            unit.counters.limit = f32::MIN_POSITIVE;
        }
        unit.wear.repairs <= 0.0
    }

    /// After a reading was weighed: whether it and all later ones are answered as if none had
    /// been skipped.
    pub fn has_caught_up(&self, state: &mut [f32]) -> bool {
        (self.shape.state(state)).is_some_and(|state| state.unit.counters.limit == 0.0)
    }
}
