//! Text columns. A reading holds a level's code, and each common level becomes an indicator.

use super::stage::{record, stage};
use super::status;

record! {
    /// Where a sensor's value comes from.
    Source {
        /// Its place in the reading.
        column,
        /// The code that it indicates, or -1 to take the value as it is.
        level,
    }
}

stage! {
    Encoding {
        /// For each column, the number of its levels; 0 for a column of numbers.
        level_counts,
        sources: Source,
    }
}

impl Encoding<'_> {
    /// Writes each sensor's value. An unknown level indicates nothing, as a missing one does.
    pub fn encode(&self, reading: &[f32], values: &mut [f32]) -> u32 {
        for (value, source) in values.iter_mut().zip(self.sources) {
            let column = source.column as usize;
            *value = match (reading.get(column), self.level_counts.get(column)) {
                (Some(&number), _) if source.level < 0.0 => number,
                (Some(&code), Some(&count)) if code.is_finite() && !is_unknown(code, count) => {
                    f32::from(code == source.level)
                }
                _ => f32::NAN,
            };
        }
        let mut columns = reading.iter().zip(self.level_counts);
        let unknown = columns.any(|(&code, &count)| is_unknown(code, count));
        status::flag(unknown, status::UNKNOWN_LEVEL)
    }
}

#[inline(never)]
fn is_unknown(code: f32, count: f32) -> bool {
    count > 0.0 && code.is_finite() && (code as u32 as f32 != code || code >= count)
}
