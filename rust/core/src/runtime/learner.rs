//! Learning on the device: from (x, y) samples, or from a unit's record once it has failed.

use super::Runtime;
use super::model::Body;
use super::record::Record;
use crate::format::Fields;
use crate::{Cpu, Error, Filter, FilterError, Saved, Spec};

/// A filter as it was exported, and the size of the record that it learns units from.
#[derive(Clone, Copy)]
pub(super) struct Learner<'a> {
    spec: Spec,
    state: &'a [u8],
    record_rows: usize,
}

impl<'a> Learner<'a> {
    pub fn parse(section: &'a [u8]) -> Result<Self, Error> {
        let mut fields = Fields(section);
        let record_rows = fields.value::<u32>()? as usize;
        match Saved::parse(fields.0) {
            Ok(Saved {
                spec,
                wide: false,
                state,
            }) if spec.outputs() == 1 => Ok(Self {
                spec,
                state,
                record_rows,
            }),
            _ => Err(Error::Malformed),
        }
    }

    pub fn inputs(&self) -> usize {
        self.spec.inputs()
    }

    pub fn words(&self) -> usize {
        self.spec.words()
    }

    pub fn state_words(&self) -> usize {
        self.spec.state_words()
    }

    pub fn record_words(&self) -> usize {
        match self.record_rows {
            0 => 0,
            rows => Record::words(rows, self.inputs()),
        }
    }

    /// Copies the exported filter into zeroed `memory`, and returns its previous output.
    pub fn load(&self, memory: &mut [f32]) -> Result<f32, Error> {
        copy_state(self.state, memory)?;
        Ok(Filter::new(&self.spec, memory, Cpu::PORTABLE)?.previous_output())
    }

    /// The previous output belongs to the unit, so it is kept apart from what is learned.
    pub fn filter<'m>(
        &'m self,
        memory: &'m mut [f32],
        previous: f32,
    ) -> Result<Filter<'m, f32>, Error> {
        let mut filter = Filter::new(&self.spec, memory, Cpu::PORTABLE)?;
        filter.set_previous_output(previous);
        Ok(filter)
    }
}

/// Copies what was learned before the export to the start of `memory`.
pub(super) fn copy_state(state: &[u8], memory: &mut [f32]) -> Result<(), Error> {
    let bytes: &mut [u8] = bytemuck::must_cast_slice_mut(memory);
    let start = bytes.get_mut(..state.len()).ok_or(Error::Malformed)?;
    start.copy_from_slice(state);
    Ok(())
}

impl Runtime<'_> {
    /// Teaches a plain filter one sample, and returns what it predicted beforehand.
    pub fn learn(&mut self, x: &[f32], y: f32) -> Result<f32, Error> {
        if self.model.is_stream() {
            return self.stream_one(x, Some(&[y]));
        }
        self.check_input(x)?;
        let (model, memory) = self.stretches()?;
        let Body::Learner(learner) = &model.body else {
            return Err(Error::NotApplicable);
        };
        let mut filter = learner.filter(memory.body, *memory.previous)?;
        let prediction = filter.learn(x, y)?;
        *memory.previous = filter.previous_output();
        self.count_change();
        Ok(prediction)
    }

    /// Learns the unit's record, now that it is known to have failed at `age`, and starts a new
    /// unit. An age before the unit's last reading is refused, and changes nothing.
    pub fn unit_failed(&mut self, age: f32) -> Result<(), Error> {
        let (model, memory) = self.stretches()?;
        let (Some(life), Body::Learner(learner)) = (model.life(), &model.body) else {
            return Err(Error::NotApplicable);
        };
        if !age.is_finite() {
            return Err(Error::NotFinite);
        }
        if !life.is_unbroken(memory.history) {
            // The age at failure would give these readings the wrong labels.
            memory.record.fill(0.0);
        }
        let record = Record::new(memory.record, learner.inputs()).ok_or(Error::Malformed)?;
        if record.rows().last().is_some_and(|(then, _)| then > age) {
            return Err(Error::AgeDidNotIncrease);
        }
        let mut filter = learner.filter(memory.body, 0.0)?;
        let learned = record
            .rows()
            .try_for_each(|(then, x)| filter.learn(x, life.target(age - then)).map(drop));
        // Even if the filter stopped part way, no row may be learned twice.
        self.new_unit();
        Ok(learned?)
    }

    pub(super) fn end_sequence(&mut self) {
        if let Ok(mut stream) = self.stream_view() {
            stream.end_sequence();
        }
        if let Ok((model, memory)) = self.stretches()
            && let Body::Learner(learner) = &model.body
            && let Ok(mut filter) = learner.filter(memory.body, 0.0)
        {
            filter.end_sequence();
        }
    }
}

impl From<FilterError> for Error {
    fn from(error: FilterError) -> Self {
        match error {
            FilterError::Memory => Self::Malformed,
            FilterError::Width => Self::WrongWidth,
            FilterError::NotFinite => Self::NotFinite,
            FilterError::Full => Self::Full,
            FilterError::Diverged => Self::Diverged,
        }
    }
}
