//! The stream model: raw signals in, and predictions with their deviations out.
//!
//! A row goes through [`columns`] (scaling, missing values, lags), and then for each output through
//! a [`bank`] of filters and [`neighbors`]. [`errors`] gives the deviation, and cuts outliers.
//! Like a filter, it is a view of one buffer, in which zeros are a new model.

mod bank;
mod columns;
mod errors;
mod neighbors;
mod recipe;

pub use recipe::{Header, MAX_EXPERTS, MAX_FEATURES, Recipe, Rules, Specs, view};

use self::bank::{Bank, Row};
use self::columns::Columns;
use crate::Error;
use crate::filter::carve;
use crate::simd::{Cpu, Real};

/// The numbers in an output's report: the prediction, its deviation, and the target's error in
/// deviations, which is 0 where there is no target.
pub const REPORT: usize = 3;

/// What to do with a row once it is predicted. NaN marks a missing target, for which the
/// prediction stands in.
#[derive(Clone, Copy)]
pub enum Step<'a, T> {
    /// Nothing changes.
    Predict,
    /// The row and these targets become the past of the next row, and teach nothing.
    Pass(&'a [T]),
    /// These targets are learned with this weight.
    Learn(&'a [T], T),
}

pub struct Stream<'a, T> {
    recipe: &'a Recipe,
    specs: Specs<'a>,
    cpu: Cpu,
    columns: Columns<'a, T>,
    channels: &'a mut [T],
    scratch: &'a mut [T],
}

impl<'a, T: Real> Stream<'a, T> {
    /// `memory` holds at least `recipe.words()` numbers.
    pub fn new(
        recipe: &'a Recipe,
        specs: Specs<'a>,
        memory: &'a mut [T],
        cpu: Cpu,
    ) -> Result<Self, Error> {
        let memory = memory
            .get_mut(..recipe.words())
            .ok_or(Error::TooLittleMemory)?;
        let (state, scratch) = memory.split_at_mut(recipe.state_words());
        let [columns, channels] = carve(state, recipe.state_layout());
        Ok(Self {
            recipe,
            specs,
            cpu,
            columns: Columns::new(recipe, columns),
            channels,
            scratch,
        })
    }

    /// Predicts a row, in which NaN marks a missing value. A refused row changes nothing.
    pub fn step(&mut self, x: &[T], step: Step<T>) -> Result<&[[T; REPORT]], Error> {
        let (recipe, inputs) = (self.recipe, self.recipe.inputs());
        let (y, weight) = match step {
            Step::Predict => (None, T::zero()),
            Step::Pass(y) => (Some(y), T::zero()),
            Step::Learn(y, weight) => (Some(y), weight),
        };
        if x.len() != inputs || y.is_some_and(|y| y.len() != recipe.outputs()) {
            return Err(Error::WrongWidth);
        }
        if x.iter()
            .chain(y.unwrap_or_default())
            .any(|value| value.abs() > T::LIMIT)
        {
            return Err(Error::NotFinite);
        }
        let [reports, whole, features, viewed, shares] =
            carve(self.scratch, recipe.scratch_layout());
        let reports = reports.as_chunks_mut().0;
        self.columns.features(x, whole, features);
        features[recipe.features()] = T::one();

        let channels = self
            .channels
            .chunks_exact_mut(self.channels.len() / recipe.outputs());
        for (output, (channel, report)) in channels.zip(&mut *reports).enumerate() {
            let mut bank =
                Bank::new(recipe, self.specs, channel, self.cpu).ok_or(Error::Malformed)?;
            let level = self.columns.level(output);
            let (mean, spread) = level.unwrap_or((T::zero(), T::zero()));
            let reach = match spread * T::of(recipe.header.rules.feature_limit.into()) {
                reach if reach > T::zero() => reach.min(T::LIMIT),
                _ => T::LIMIT,
            };
            let last_value = self.columns.last_output(output).unwrap_or(mean);
            let mut row = Row {
                features,
                mean,
                reach,
                last_value,
                viewed,
                shares,
            };
            let forecast = bank.forecast(&mut row);
            let prediction = within(forecast.prediction, T::LIMIT);
            let deviation = match forecast.deviation {
                deviation if deviation > T::zero() => deviation,
                // Only a state that is not valid gives any other, and it promises nothing.
                _ => T::infinity(),
            };
            let target = y.map(|y| y[output]).filter(|target| !target.is_nan());
            let error = target.map_or(T::zero(), |target| {
                within((target - prediction) / deviation, T::LIMIT)
            });
            *report = [prediction, deviation, error];

            whole[inputs + output] = target.unwrap_or(prediction);
            match target {
                // The first target only sets the level.
                _ if y.is_none() || level.is_none() => {}
                Some(target) if weight > T::zero() => {
                    whole[inputs + output] = bank.learn(&mut row, &forecast, target, weight)
                }
                _ => {
                    bank.pass(&forecast, whole[inputs + output]);
                    bank.errors.end_sequence();
                }
            }
        }
        if let Some(y) = y {
            if weight > T::zero() {
                self.columns.measure(x, y, &recipe.header.rules);
            }
            self.columns.advance(whole);
        }
        Ok(reports)
    }

    /// The reports of the last step.
    pub fn into_reports(self) -> &'a [[T; REPORT]] {
        self.scratch[..REPORT * self.recipe.outputs()].as_chunks().0
    }

    /// Forgets the past rows, so that the next one starts an unrelated sequence.
    pub fn end_sequence(&mut self) {
        *self.columns.rows = T::zero();
        for output in 0..self.recipe.outputs() {
            self.bank(output)
                .into_iter()
                .for_each(|mut bank| bank.end_sequence());
        }
    }

    /// An output's mean and deviation.
    pub fn level(&self, output: usize) -> (T, T) {
        self.columns.level(output).unwrap_or((T::zero(), T::zero()))
    }

    /// Each opinion's share of an output: the experts', the neighbours', and the last value's.
    pub fn shares(&mut self, output: usize) -> impl Iterator<Item = T> + use<T> {
        let shares = self.bank(output).map(|bank| bank.shares());
        shares.into_iter().flatten().take(self.recipe.opinions())
    }

    /// Fixes the scaling at that of these rows of inputs and targets, whatever their number.
    pub fn freeze_scaling<'r>(&mut self, rows: impl Iterator<Item = (&'r [T], &'r [T])>) {
        let rules = Rules {
            scaling_growth: 1.0,
            scaling_slack: 0.0,
            scaling_memory: f32::INFINITY,
            ..self.recipe.header.rules
        };
        let whole = &mut self.scratch[..self.recipe.inputs() + self.recipe.outputs()];
        for (x, y) in rows {
            self.columns.measure(x, y, &rules);
            for (latest, value) in whole
                .iter_mut()
                .zip(x.iter().chain(y))
                .filter(|(_, value)| !value.is_nan())
            {
                *latest = *value;
            }
            self.columns.advance(whole);
        }
        *self.columns.frozen = T::one();
        self.end_sequence();
    }

    /// Passes a row with no forecast, and returns its features. The latest target, or else the
    /// mean, stands in for one that is missing.
    pub fn features(&mut self, x: &[T], y: &[T]) -> &[T] {
        let [_, whole, features, ..] = carve(self.scratch, self.recipe.scratch_layout());
        self.columns.features(x, whole, features);
        for (output, (to, &target)) in whole[x.len()..].iter_mut().zip(y).enumerate() {
            let mean = || {
                self.columns
                    .level(output)
                    .map_or(T::zero(), |(mean, _)| mean)
            };
            *to = if target.is_nan() {
                self.columns.last_output(output).unwrap_or_else(mean)
            } else {
                target
            };
        }
        self.columns.advance(whole);
        &features[..self.recipe.features()]
    }

    /// Puts a fitted filter in the place of one output's expert, and trusts it. `words` are its
    /// scales and then its state, and `deviation` is that of its errors.
    pub fn install(
        &mut self,
        output: usize,
        expert: usize,
        words: &[T],
        deviation: T,
    ) -> Option<()> {
        let is_expert = expert < self.recipe.experts();
        let mut bank = self.bank(output).filter(|_| is_expert)?;
        bank.memory(expert)
            .get_mut(..words.len())?
            .copy_from_slice(words);
        bank.trust(expert, deviation);
        Some(())
    }

    fn bank(&mut self, output: usize) -> Option<Bank<'_, T>> {
        let words = self.channels.len() / self.recipe.outputs();
        Bank::new(
            self.recipe,
            self.specs,
            self.channels.chunks_exact_mut(words).nth(output)?,
            self.cpu,
        )
    }
}

/// `value`, held to ±`limit`. NaN becomes 0.
#[inline(always)]
fn within<T: Real>(value: T, limit: T) -> T {
    match value.abs() {
        size if size <= limit => value,
        size if size > limit => limit.copysign(value),
        _ => T::zero(),
    }
}
