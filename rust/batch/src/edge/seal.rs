//! Writes the last sections of a device model. `kafedge_core::runtime` reads them.

use kafedge_core::Error;
use kafedge_core::format::{self, Kind, Tag};
use kafedge_core::runtime::TEST;
use ndarray::ArrayView2;

use super::OwnedModel;

/// The `LERN` section: the readings to record of each unit, and a saved `f32` filter.
pub fn learner_section(record_rows: u32, filter: &[u8]) -> Vec<u8> {
    [&record_rows.to_le_bytes(), filter].concat()
}

/// A whole device model, which is run here to learn what its known-answer test must expect.
///
/// Each of `samples` is a target and an input. A life model needs none.
pub fn seal(sections: &[(Tag, &[u8])], samples: ArrayView2<f32>) -> Result<Vec<u8>, Error> {
    let expecting = |fingerprint: u32| {
        let words = [fingerprint, samples.nrows() as u32].into_iter();
        let words = words.chain(samples.iter().map(|value| value.to_bits()));
        let (test, mut file): (Vec<u8>, _) = (words.flat_map(u32::to_le_bytes).collect(), vec![]);
        let sections = [sections, &[(TEST, &test[..])]].concat();
        format::write(Kind::Edge, &sections, |piece| file.extend_from_slice(piece)).map(|()| file)
    };
    expecting(OwnedModel::new(&expecting(0)?)?.run(|runtime| runtime.fingerprint())?)
}
