//! The known-answer test: a checksum shows that a file is whole, this that it runs as it did at export.

use super::{Answer, Runtime};
use crate::Error;
use crate::format::{CRC, Fields};

impl Runtime<'_> {
    /// Runs the model's built-in rows, and compares every bit of the answers with the exporter's.
    ///
    /// It leaves the runtime as [`Runtime::new`] does, so call it before restoring any state.
    pub fn self_test(&mut self) -> Result<(), Error> {
        if self.fingerprint()? != Fields(self.model.test).value::<u32>()? {
            return Err(Error::SelfTestFailed);
        }
        Ok(())
    }

    /// The checksum of the answers to the built-in rows, which [`Runtime::self_test`] expects.
    pub fn fingerprint(&mut self) -> Result<u32, Error> {
        let mut fields = Fields(self.model.test);
        let [_, count] = fields.value::<[u32; 2]>()?;
        if count == 0 {
            return Err(Error::Malformed);
        }
        self.reset()?;
        let mut digest = CRC.digest();
        // A second pass shows what the first has taught a model that learns.
        for _ in 0..=u8::from(self.model.learns()) {
            let mut rows = fields;
            for remaining in (0..count).rev() {
                let (first, values) = (rows.value()?, rows.slice(self.model.columns())?);
                let words = self.try_row(first, values, remaining == 0);
                digest.update(bytemuck::bytes_of(
                    &words.unwrap_or_else(|error| [error as u32; 5]),
                ));
            }
        }
        self.reset()?;
        Ok(digest.finalize())
    }

    /// `first` is the age of a reading, or the target of a plain filter's input.
    #[cfg_attr(not(feature = "learn"), expect(unused_variables))]
    fn try_row(&mut self, first: f32, values: &[f32], is_last: bool) -> Result<[u32; 5], Error> {
        if !self.model.has_life() {
            #[cfg(feature = "learn")]
            if self.model.learns() {
                // A filter with no room left refuses, and should still show what it predicts.
                let _ = self.learn(values, first);
            }
            return Ok([self.predict(values)?.to_bits(), 0, 0, 0, 0]);
        }
        let Answer {
            rul,
            lower,
            upper,
            status,
        } = self.step(first, values)?;
        // The answer may be clipped to the cap, which would hide an error in the output.
        let output = *self.stretches()?.1.previous;
        #[cfg(feature = "learn")]
        if is_last && self.model.learns() {
            let _ = self.unit_failed(first);
        }
        Ok([
            output.to_bits(),
            rul.to_bits(),
            lower.to_bits(),
            upper.to_bits(),
            status,
        ])
    }
}
