//! A unit's history in bounded memory, kept until its failure supplies the labels.
//!
//! When the record fills, every second row goes and later readings are kept half as often. So
//! the rows stay evenly spread over a life of any length, and the latest reading is always there.

/// Readings since the last one that was kept, the halvings so far, and the rows kept.
const COUNTERS: usize = 3;

pub(super) struct Record<'a> {
    counters: &'a mut [u32; COUNTERS],
    /// An age and then the features, row after row.
    rows: &'a mut [f32],
    width: usize,
}

impl<'a> Record<'a> {
    pub const fn words(rows: usize, features: usize) -> usize {
        rows.saturating_mul(features + 1).saturating_add(COUNTERS)
    }

    /// A view of `memory`, which holds an empty record when zeroed.
    pub fn new(memory: &'a mut [f32], features: usize) -> Option<Self> {
        let (counters, rows) = memory.split_first_chunk_mut::<COUNTERS>()?;
        let (counters, width) = (
            bytemuck::must_cast_mut::<_, [u32; COUNTERS]>(counters),
            features + 1,
        );
        let [_, halvings, kept] = *counters;
        (halvings < u32::BITS && (kept as usize) < rows.len() / width).then_some(Self {
            counters,
            rows,
            width,
        })
    }

    pub fn push(&mut self, age: f32, features: &[f32]) {
        let [waited, halvings, kept] = self.counters;
        // The row after those that are kept holds the latest reading.
        let row = self.rows.iter_mut().skip(*kept as usize * self.width);
        row.zip([age].iter().chain(features))
            .for_each(|(slot, value)| *slot = *value);
        *waited = waited.saturating_add(1);
        if *waited < 1 << *halvings {
            return;
        }
        (*waited, *kept) = (0, *kept + 1);
        if (*kept as usize + 1) * self.width > self.rows.len() {
            // Counting back from the latest row keeps it, whether the count is odd or even.
            let first = (*kept as usize + 1) % 2;
            (*halvings, *kept) = ((*halvings + 1).min(u32::BITS - 1), kept.div_ceil(2));
            for word in 0..*kept as usize * self.width {
                let source = word + (word / self.width + first) * self.width;
                if let (Some(&value), Some(slot)) = (
                    self.rows.get(source).copied().as_ref(),
                    self.rows.get_mut(word),
                ) {
                    *slot = value;
                }
            }
        }
    }

    /// Each row's age and features, oldest first.
    pub fn rows(&self) -> impl Iterator<Item = (f32, &[f32])> {
        let [waited, _, kept] = *self.counters;
        let mut rest = &*self.rows;
        (0..kept + u32::from(waited > 0)).map_while(move |_| {
            let (&age, features) = rest.split_off(..self.width)?.split_first()?;
            Some((age, features))
        })
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::vec::Vec;

    use super::Record;

    #[test]
    fn spreads_its_rows_evenly_and_ends_on_the_latest() {
        for capacity in [4, 7, 16] {
            let mut memory = std::vec![0.0; Record::words(capacity, 1)];
            for readings in 1..500 {
                let age = readings as f32;
                Record::new(&mut memory, 1).unwrap().push(age, &[-age]);
                let record = Record::new(&mut memory, 1).unwrap();
                assert!(record.rows().all(|(age, features)| features == [-age]));

                let ages: Vec<f32> = record.rows().map(|(age, _)| age).collect();
                assert_eq!(ages.last(), Some(&age));
                assert!((readings.min(capacity / 2)..=capacity).contains(&ages.len()));
                let gaps: Vec<f32> = ages.windows(2).map(|pair| pair[1] - pair[0]).collect();
                if let [earlier @ .., last] = &gaps[..] {
                    assert!(earlier.iter().all(|gap| gap == &gaps[0] && gap >= last));
                }
            }
        }
    }
}
