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
            let terms = own.iter().zip(tracks);
            *expected = terms.fold(0.0, |sum, (link, track)| sum + link.loadings * track[0]);
        }
    }

    /// One of `count` indexes.
    pub fn index(&self, sensors: &[f32], index: usize, count: usize) -> f32 {
        let (mut sum, mut links) = (0.0, self.links);
        for sensor in sensors {
            let Some(link) = links.split_off(..count).and_then(|own| own.get(index)) else {
                break;
            };
            sum += link.weights * sensor;
        }
        sum
    }
}
