//! The known-answer test: a checksum shows that a file is whole, this that it runs as it did at export.

use super::{Answer, Runtime, Stretches};
use crate::Error;
use crate::format::{Fields, checksum_after};
use crate::pipeline::Life;

type Sink<'a> = &'a mut dyn FnMut(f32);

impl Runtime<'_> {
    /// Runs the model's test rows, and compares every bit of the results with the exporter's.
    ///
    /// It leaves the runtime as [`Runtime::new`] does, so call it before restoring any state.
    pub fn self_test(&mut self) -> Result<(), Error> {
        if self.fingerprint()? != Fields(self.model.test).value::<u32>()? {
            return Err(Error::SelfTestFailed);
        }
        Ok(())
    }

    /// The checksum of the results on the test rows, which [`Runtime::self_test`] expects.
    pub fn fingerprint(&mut self) -> Result<u32, Error> {
        self.reset()?;
        let mut digest = 0;
        // Processors differ in the bits of the NaN that an operation gives.
        let bits = |value: f32| if value.is_nan() { 0 } else { value.to_bits() };
        let sink: Sink = &mut |value| digest = checksum_after(digest, &bits(value).to_le_bytes());
        // A second pass shows what the first has taught a model that learns.
        for _ in 0..=u8::from(self.model.learns()) {
            match self.model.life().map(|life| life.test_rows()) {
                Some(rows) => (0..rows).try_for_each(|row| self.try_reading(row, sink))?,
                #[cfg(feature = "learn")]
                None if self.model.is_stream() => self.try_stream(sink)?,
                None => self.try_samples(sink)?,
            }
        }
        self.reset()?;
        Ok(digest)
    }

    /// A plain filter's rows are in its file: each is a target, and then an input.
    fn try_samples(&mut self, sink: Sink) -> Result<(), Error> {
        let mut rows = Fields(self.model.test);
        let [_, count] = rows.value::<[u32; 2]>()?;
        for _ in 0..count.max(1) {
            let (_target, x): (f32, _) = (rows.value()?, rows.slice(self.model.columns())?);
            #[cfg(feature = "learn")]
            if self.model.learns() {
                // A filter with no room left refuses, and should still show what it predicts.
                let _ = self.learn(x, _target);
            }
            sink(self.predict(x).unwrap_or_else(code));
        }
        Ok(())
    }

    /// A stream model's rows are the targets, and then the inputs. All its state counts, since an
    /// answer hides an expert that has no share.
    #[cfg(feature = "learn")]
    fn try_stream(&mut self, sink: Sink) -> Result<(), Error> {
        let mut rows = Fields(self.model.test);
        let [_, count] = rows.value::<[u32; 2]>()?;
        for _ in 0..count.max(1) {
            let y = rows.slice(self.model.outputs())?;
            let x = rows.slice(self.model.columns())?;
            for &word in self.stream(x, Some(y))?.as_flattened() {
                sink(word);
            }
        }
        sink_halves(mix(0, self.memory), sink);
        Ok(())
    }

    /// A life model makes up its own rows. All its state counts, since an answer hides much of it.
    fn try_reading(&mut self, row: usize, sink: Sink) -> Result<(), Error> {
        let (model, memory) = (&self.model, &mut Stretches::of(&self.model, self.memory));
        let (Some(life), Some(memory)) = (model.life(), memory) else {
            return Err(Error::NotApplicable);
        };
        let start = memory.scratch.len().saturating_sub(life.columns());
        let reading = memory.scratch.split_off_mut(start..).unwrap_or_default();
        let (age, is_last) = life.test_reading(row, reading).ok_or(Error::Malformed)?;
        match memory.step(model, age.into(), reading) {
            Ok(answer) => digest(life, &answer, memory, sink),
            Err(error) => sink(code(error)),
        }
        life.test_answers(row, age, sink);
        // The last reading of a history is a break, after which nothing would be learned.
        #[cfg(feature = "learn")]
        if row == 1 && self.model.learns() {
            let _ = self.unit_failed(age);
        }
        if is_last {
            self.new_unit();
        }
        Ok(())
    }
}

// Not inlined, so that its stack is not added to that of a step.
#[inline(never)]
fn digest(life: &Life, answer: &Answer, memory: &mut Stretches, sink: Sink) {
    let risk = life.failure_probability(&life.outlook(memory.history), answer.rul);
    let (risk, status) = (risk.unwrap_or_else(code), answer.status as f32);
    let figures = [
        answer.rul,
        answer.lower,
        answer.upper,
        status,
        risk,
        *memory.previous,
    ];
    let features = memory.scratch.get(..life.features()).unwrap_or_default();
    // Their sum spares a device most of the checksum's cost.
    let sum = mix(mix(mix(0, &figures), features), memory.history);
    sink_halves(sum, sink);
}

/// An `f32` holds each half exactly.
#[inline(always)]
fn sink_halves(sum: u32, sink: Sink) {
    sink((sum >> 16) as f32);
    sink((sum & 0xffff) as f32);
}

#[inline(never)]
fn mix(sum: u32, words: &[f32]) -> u32 {
    let numbers = words.iter().filter(|word| !word.is_nan());
    numbers.fold(sum, |sum, word| {
        sum.rotate_left(5).wrapping_add(word.to_bits())
    })
}

fn code(error: Error) -> f32 {
    f32::from(error as u8)
}
