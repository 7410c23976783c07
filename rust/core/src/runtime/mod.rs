//! Runs a `model.bin` in memory that the caller owns, with the same bits on every processor.
//!
//! A reading goes through the [pipeline](crate::pipeline), with a kernel sum or a learning filter
//! in the middle. A plain filter has only that middle step.

#[cfg(feature = "learn")]
mod learner;
mod model;
#[cfg(feature = "learn")]
mod record;
mod self_test;
mod state;
#[cfg(feature = "learn")]
mod stream;
pub mod sum;

pub use model::{LEARNER, Model, SUM, TEST};
pub use state::{Part, Progress};

use crate::Error;
pub use crate::pipeline::{Age, Answer, status};
use model::Body;

// Compiles the manual's Rust examples.
#[cfg(doctest)]
#[doc = include_str!("../../../../docs/flash.md")]
#[doc = include_str!("../../../../docs/embedding.md")]
struct Manual;

/// A model and the state of the one unit, or the one sequence, that it is following.
pub struct Runtime<'a> {
    model: Model<'a>,
    memory: &'a mut [f32],
    /// As in [`Progress`]. In halves, since a `u64` would have a device align the runtime to 8.
    changes: [u32; 2],
}

/// A runtime's memory, stretch by stretch.
struct Stretches<'a> {
    previous: &'a mut f32,
    history: &'a mut [f32],
    #[cfg(feature = "learn")]
    record: &'a mut [f32],
    body: &'a mut [f32],
    scratch: &'a mut [f32],
}

impl<'a> Runtime<'a> {
    /// Starts on a new unit. `memory` needs [`Model::memory_words`] words, and may hold anything.
    pub fn new(model: Model<'a>, memory: &'a mut [f32]) -> Result<Self, Error> {
        let mut runtime = Self {
            model,
            memory: &mut [],
            changes: [0; 2],
        };
        runtime.start(memory)?;
        Ok(runtime)
    }

    /// [`Model::parse`] and [`Runtime::new`] in three steps that work in place, since each copy of
    /// a model would cost a device stack: this, [`read`](Self::read) and [`start`](Self::start).
    #[inline(always)]
    pub(crate) fn empty() -> Self {
        Self {
            model: Model::empty(),
            memory: &mut [],
            changes: [0; 2],
        }
    }

    pub(crate) fn read(&mut self, bytes: &'a [u8]) -> Result<(), Error> {
        self.model.read(bytes)
    }

    pub(crate) fn start(&mut self, memory: &'a mut [f32]) -> Result<(), Error> {
        self.memory = memory
            .get_mut(..self.model.memory_words())
            .ok_or(Error::TooLittleMemory)?;
        self.reset()
    }

    pub fn model(&self) -> &Model<'a> {
        &self.model
    }

    /// Forgets the unit's history, or a plain filter's previous output. What was learned stays.
    pub fn new_unit(&mut self) {
        self.memory
            .iter_mut()
            .take(self.model.layout().unit)
            .for_each(|word| *word = 0.0);
        #[cfg(feature = "learn")]
        self.end_sequence();
        self.count_change();
    }

    /// Takes the unit's next raw reading, in which NaN marks a missing value.
    /// A reading of the wrong width or age is refused, and changes nothing.
    pub fn step(&mut self, age: f32, reading: &[f32]) -> Result<Answer, Error> {
        self.step_at(age.into(), reading)
    }

    /// As [`step`](Self::step), with an age that goes on growing for centuries.
    pub fn step_f64(&mut self, age: f64, reading: &[f32]) -> Result<Answer, Error> {
        self.step_at(age.into(), reading)
    }

    /// For an age of either precision.
    pub fn step_at(&mut self, age: Age, reading: &[f32]) -> Result<Answer, Error> {
        let answer = match &mut Stretches::of(&self.model, self.memory) {
            Some(memory) => memory.step(&self.model, age, reading),
            None => Err(Error::TooLittleMemory),
        };
        answer.inspect(|_| self.count_change())
    }

    /// The probability that the unit fails within `time` of its last reading.
    /// `time` is from 0 to the model's cap. One less this is the survival curve.
    pub fn failure_probability(&mut self, time: f32) -> Result<f32, Error> {
        let (model, memory) = self.stretches()?;
        let life = model.life().ok_or(Error::NotApplicable)?;
        life.failure_probability(&life.outlook(memory.history), time)
    }

    /// A plain filter's output. With feedback, each call is the next step of one sequence.
    pub fn predict(&mut self, x: &[f32]) -> Result<f32, Error> {
        #[cfg(feature = "learn")]
        if self.model.is_stream() {
            return self.stream_one(x, None);
        }
        self.check_input(x)?;
        let (model, memory) = self.stretches()?;
        let output = model.body.predict(x, memory.previous, memory.body);
        output.inspect(|_| self.count_change())
    }

    fn check_input(&self, x: &[f32]) -> Result<(), Error> {
        if self.model.has_life() {
            Err(Error::NotApplicable)
        } else if x.len() != self.model.inputs() {
            Err(Error::WrongWidth)
        } else if !x.iter().all(|value| value.is_finite()) {
            Err(Error::NotFinite)
        } else {
            Ok(())
        }
    }

    /// Goes back to the model as it was exported.
    fn reset(&mut self) -> Result<(), Error> {
        self.memory.fill(0.0);
        let (model, memory) = self.stretches()?;
        *memory.previous = match &model.body {
            Body::Sum(sum) => sum.last_output(),
            #[cfg(feature = "learn")]
            Body::Learner(learner) => learner.load(memory.body)?,
            #[cfg(feature = "learn")]
            Body::Stream(stream) => stream.load(memory.body).map(|()| 0.0)?,
        };
        if model.has_life() {
            self.new_unit();
        }
        self.changes = [0; 2];
        Ok(())
    }

    #[inline(always)]
    fn stretches(&mut self) -> Result<(&Model<'a>, Stretches<'_>), Error> {
        match Stretches::of(&self.model, self.memory) {
            Some(stretches) => Ok((&self.model, stretches)),
            None => Err(Error::TooLittleMemory),
        }
    }
}

impl<'a> Stretches<'a> {
    #[inline(never)]
    fn of(model: &Model<'_>, mut memory: &'a mut [f32]) -> Option<Self> {
        let layout = model.layout();
        let history = model.life().map_or(0, |life| life.state_words());
        let mut unit = memory.split_off_mut(..layout.unit)?;
        Some(Self {
            previous: unit.split_off_first_mut()?,
            history: unit.split_off_mut(..history)?,
            #[cfg(feature = "learn")]
            record: unit,
            body: memory.split_off_mut(..layout.body)?,
            scratch: memory.split_off_mut(..layout.scratch)?,
        })
    }

    fn step(&mut self, model: &Model<'_>, age: Age, reading: &[f32]) -> Result<Answer, Error> {
        let life = model.life().ok_or(Error::NotApplicable)?;
        if let Some(flags) = life.observe(self.history, self.scratch, age, reading)? {
            let features = self.scratch.get(..life.features()).unwrap_or_default();
            let output = model.body.predict(features, self.previous, self.body)?;
            #[cfg(feature = "learn")]
            if life.is_unbroken(self.history)
                && let Some(mut record) = record::Record::new(self.record, features.len())
            {
                record.push(age.near, features);
            }
            life.weigh(self.history, self.scratch, flags, output)?;
        }
        Ok(life.answer(self.history))
    }
}

impl Body<'_> {
    /// The output for `x`, which also becomes the `previous` one.
    fn predict(&self, x: &[f32], previous: &mut f32, memory: &mut [f32]) -> Result<f32, Error> {
        let output = match self {
            Self::Sum(sum) => sum.predict(x, *previous, memory)?,
            #[cfg(feature = "learn")]
            Self::Learner(learner) => learner.filter(memory, *previous)?.predict(x)?,
            #[cfg(feature = "learn")]
            Self::Stream(_) => return Err(Error::NotApplicable),
        };
        if !output.is_finite() {
            return Err(Error::NotFinite);
        }
        *previous = output;
        Ok(output)
    }
}
