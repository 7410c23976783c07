//! Whole fleets through the remaining-life model, for training and for filters on the host.

use kafedge_core::Error;
use kafedge_core::life::{Answer, LifeModel};
use ndarray::Array2;

/// A life section in memory of its own, aligned as the core needs it.
pub struct Life {
    words: Vec<u32>,
}

impl Life {
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        if !bytes.len().is_multiple_of(4) {
            return Err(Error::Malformed);
        }
        let life = Self {
            words: bytemuck::pod_collect_to_vec(bytes),
        };
        life.model()?;
        Ok(life)
    }

    fn model(&self) -> Result<LifeModel<'_>, Error> {
        LifeModel::parse(bytemuck::cast_slice(&self.words))
    }

    /// The features and flags of every reading. Unit `i` has the rows `starts[i]..starts[i + 1]`.
    pub fn observe(
        &self,
        starts: &[usize],
        ages: &[f32],
        readings: &[f32],
    ) -> Result<(Array2<f32>, Vec<u32>), Error> {
        let model = self.model()?;
        if !covers(starts, ages.len()) || readings.len() != ages.len() * model.columns() {
            return Err(Error::WrongWidth);
        }
        let mut features = vec![0.0; ages.len() * model.features()];
        let mut flags = Vec::with_capacity(ages.len());
        let mut state = vec![0.0; model.state_words()];
        let mut rows = (ages.iter())
            .zip(readings.chunks_exact(model.columns()))
            .zip(features.chunks_exact_mut(model.features()));
        for unit in starts.windows(2) {
            state.fill(0.0);
            for ((&age, reading), out) in rows.by_ref().take(unit[1] - unit[0]) {
                flags.push(model.observe(&mut state, age, reading, out)?);
            }
        }
        let features = Array2::from_shape_vec((ages.len(), model.features()), features);
        Ok((features.expect("one row for each age"), flags))
    }

    /// The answer for each reading's flags and filter output.
    pub fn answer(
        &self,
        starts: &[usize],
        flags: &[u32],
        outputs: &[f32],
    ) -> Result<Vec<Answer>, Error> {
        let model = self.model()?;
        if !covers(starts, flags.len()) || flags.len() != outputs.len() {
            return Err(Error::WrongWidth);
        }
        let mut answers = Vec::with_capacity(flags.len());
        let mut state = vec![0.0; model.state_words()];
        for unit in starts.windows(2) {
            state.fill(0.0);
            let rows = unit[0]..unit[1];
            answers.extend(rows.map(|row| model.answer(&mut state, flags[row], outputs[row])));
        }
        Ok(answers)
    }
}

/// Whether units that start at these rows take up all of them, in order.
pub(crate) fn covers(starts: &[usize], rows: usize) -> bool {
    starts.first() == Some(&0) && starts.last() == Some(&rows) && starts.is_sorted()
}
