//! Every call that the device makes to the runtime.
//!
//! None is inlined, so that a symbol table tells the runtime's code from the transport's.

use bytemuck::cast_slice_mut;

use super::Refusal;
use super::frame::Frame;
use super::protocol::{LEAST_PAYLOAD, Work};
use crate::Error;
use crate::runtime::{Model, Runtime};
use crate::store::Flash;

/// The most words in an answer.
pub type Words = [u32; 4];

/// A runtime that has passed its known-answer test.
pub struct Engine<'a>(Runtime<'a>);

impl<'a> Engine<'a> {
    /// Checks, loads and tests a model. Returns the part of `memory` that is kept for a frame.
    ///
    /// The engine is built in the caller's `place`, since each copy of it would cost stack.
    #[inline(always)]
    pub fn start(
        place: &mut Result<Self, Refusal>,
        bytes: Option<&'a [u8]>,
        memory: &'a mut [u32],
    ) -> &'a mut [u32] {
        let buffer = Self::load(place, bytes, memory);
        if let Ok(engine) = place
            && let Err(error) = engine.self_test()
        {
            *place = Err(error.into());
        }
        buffer
    }

    #[inline(never)]
    fn load(
        place: &mut Result<Self, Refusal>,
        bytes: Option<&'a [u8]>,
        memory: &'a mut [u32],
    ) -> &'a mut [u32] {
        *place = Ok(Self(Runtime::empty()));
        let Ok(Self(runtime)) = place else {
            return memory;
        };
        let read = runtime.read(bytes.unwrap_or_default());
        let model = runtime.model();
        let before = model.outputs().max(size_of::<f64>() / 4);
        let payload = read.map_or(0, |()| before + model.columns());
        let frame_words = payload.max(LEAST_PAYLOAD) + Frame::OVERHEAD;
        let (buffer, rest) = memory.split_at_mut(memory.len().min(frame_words));
        if let Err(error) = read.and_then(|()| runtime.start(cast_slice_mut(rest))) {
            *place = Err(bytes.map_or(Refusal::NoModel, |_| error.into()));
        }
        buffer
    }

    #[inline(never)]
    fn self_test(&mut self) -> Result<(), Error> {
        self.0.self_test()
    }

    pub fn model(&self) -> &Model<'a> {
        self.0.model()
    }

    /// Does the work, and returns the part of `words` that holds the answer.
    #[inline(never)]
    pub fn work<'w>(&mut self, work: &Work, words: &'w mut Words) -> Result<&'w [u32], Error> {
        let runtime = &mut self.0;
        let output = match *work {
            Work::Reading { age, values, .. } => {
                let answer = runtime.step_at(age, values)?;
                let [rul, lower, upper] = [answer.rul, answer.lower, answer.upper];
                *words = [
                    rul.to_bits(),
                    lower.to_bits(),
                    upper.to_bits(),
                    answer.status,
                ];
                return Ok(words);
            }
            Work::NewUnit => {
                runtime.new_unit();
                return Ok(&[]);
            }
            Work::Predict { x } => runtime.predict(x)?,
            Work::FailureProbability { time } => runtime.failure_probability(time)?,
            #[cfg(feature = "learn")]
            Work::Learn { y, x } => runtime.learn(x, y)?,
            #[cfg(feature = "learn")]
            Work::UnitFailed { age } => return runtime.unit_failed(age).map(|_| &[][..]),
            #[cfg(feature = "learn")]
            Work::Stream { values } => {
                let targets = values.len().saturating_sub(runtime.model().columns());
                let (y, x) = values.split_at(targets);
                return report(
                    runtime.stream(x, (targets > 0).then_some(y))?.first(),
                    words,
                );
            }
            #[cfg(feature = "learn")]
            Work::Report { output } => return report(runtime.reports()?.get(output), words),
        };
        words[0] = output.to_bits();
        Ok(&words[..1])
    }

    #[inline(never)]
    pub fn progress(&self) -> Words {
        bytemuck::must_cast(self.0.progress())
    }

    pub fn save(&self, flash: &mut impl Flash, owner: u32) -> Result<(), Refusal> {
        self.0.save_as(flash, owner)
    }

    pub fn restore(&mut self, flash: &mut impl Flash, owner: u32) -> Result<(), Refusal> {
        self.0.restore_as(flash, owner)
    }
}

#[cfg(feature = "learn")]
fn report<'w>(report: Option<&[f32; 3]>, words: &'w mut Words) -> Result<&'w [u32], Error> {
    let report = report.ok_or(Error::InvalidArgument)?;
    words[..report.len()].copy_from_slice(&report.map(f32::to_bits));
    Ok(&words[..report.len()])
}
