//! Health indexes: a few combinations of the sensors, and the way back from them.

use super::averages::Track;
use super::stage::{record, stage};

record! {
    /// How one sensor and one index relate.
    Link {
        /// From the sensor to the index.
        weights,
        /// From the index to the sensor.
        loadings,
    }
}

stage! {
    Health {
        /// For each sensor, one for each index.
        links: Link,
    }
}

impl Health<'_> {
    /// What each sensor should read, given the indexes' shortest moving averages.
    pub fn expect(&self, tracks: &[Track], expected: &mut [f32]) {
        let mut links = self.links;
        for expected in expected {
            let Some(own) = links.split_off(..tracks.len()) else {
                break;
            };
            // Two at a time, since a device's compiler unrolls nothing.
            let ((pairs, odd), mut sum) = (own.as_chunks(), 0.0);
            for ([a, b], [x, y]) in pairs.iter().zip(tracks.as_chunks().0) {
                sum = sum + a.loadings * x[0] + b.loadings * y[0];
            }
            if let ([link], [.., track]) = (odd, tracks) {
                sum += link.loadings * track[0];
            }
            *expected = sum;
        }
    }

    /// One of `count` indexes.
    pub fn index(&self, sensors: &[f32], index: usize, count: usize) -> f32 {
        if index >= count {
            return 0.0;
        }
        let terms = self.links.chunks_exact(count).zip(sensors);
        terms.fold(0.0, |sum, (own, sensor)| sum + own[index].weights * sensor)
    }
}
