//! Raw columns become standardised features: running scaling, missing values, and lags.

use super::recipe::{Recipe, Rules};
use super::within;
use crate::filter::carve;
use crate::simd::Real;

/// The centre and scale in use, and then the column's count, mean, variance, covariance with its
/// previous value, and latest value.
type Column<T> = [T; 7];

/// The variance of fewer changes says too little to call the next one wild.
const FEWEST: f64 = 2.0;

pub(super) fn words(recipe: &Recipe) -> usize {
    let columns = recipe.inputs() + recipe.outputs();
    2 + size_of::<Column<u8>>() * columns + recipe.features() - recipe.inputs()
}

pub(super) struct Columns<'a, T> {
    recipe: &'a Recipe,
    /// Whether the scaling is fixed, as a tuned expert needs.
    pub frozen: &'a mut T,
    /// The rows of this sequence so far, up to the longest lag.
    pub rows: &'a mut T,
    inputs: &'a mut [Column<T>],
    outputs: &'a mut [Column<T>],
    /// Raw rows, the latest first.
    past_inputs: &'a mut [T],
    past_outputs: &'a mut [T],
}

impl<'a, T: Real> Columns<'a, T> {
    pub fn new(recipe: &'a Recipe, memory: &'a mut [T]) -> Self {
        let (inputs, outputs) = (recipe.inputs(), recipe.outputs());
        let (flags, memory) = memory.split_at_mut(2);
        let (frozen, rows) = flags.split_at_mut(1);
        let [columns, past_inputs, past_outputs] = carve(
            memory,
            [
                size_of::<Column<u8>>() * (inputs + outputs),
                inputs * recipe.header.input_lags as usize,
                outputs * recipe.header.output_lags as usize,
            ],
        );
        let (inputs, outputs) = columns.as_chunks_mut().0.split_at_mut(inputs);
        Self {
            recipe,
            frozen: &mut frozen[0],
            rows: &mut rows[0],
            inputs,
            outputs,
            past_inputs,
            past_outputs,
        }
    }

    /// An output's centre and scale, once it has had a value.
    pub fn level(&self, output: usize) -> Option<(T, T)> {
        let [center, scale, count, ..] = self.outputs[output];
        (count > T::zero()).then_some((center, scale))
    }

    pub fn last_output(&self, output: usize) -> Option<T> {
        self.past_outputs
            .get(output)
            .copied()
            .filter(|_| *self.rows > T::zero())
    }

    /// Fills the gaps of `x` into `row`, and writes the features. The scaling counts `x` already,
    /// so that a column's first change is of ordinary size.
    pub fn features(&self, x: &[T], row: &mut [T], features: &mut [T]) {
        let (rules, rows, inputs) = (&self.recipe.header.rules, self.rows.to_count(), x.len());
        let limit = T::of(rules.feature_limit.into());
        let scaler = |[center, scale, ..]: Column<T>| {
            let gain = if scale > T::zero() {
                scale.recip()
            } else {
                T::zero()
            };
            move |value: T| within((value - center) * gain, limit)
        };
        for (input, (&column, &value)) in self.inputs.iter().zip(x).enumerate() {
            let counts = self.frozen.is_zero() && !value.is_nan();
            let scale = scaler(if counts {
                updated(column, value, rules)
            } else {
                column
            });
            row[input] = if value.is_nan() {
                expected(column)
            } else {
                value
            };
            // Before the start of a sequence, an input counts as steady.
            let mut feature = scale(row[input]);
            features[input] = feature;
            for lag in 0..self.recipe.header.input_lags as usize {
                if lag < rows {
                    feature = scale(self.past_inputs[lag * inputs + input]);
                }
                features[(lag + 1) * inputs + input] = feature;
            }
        }
        let lagged = &mut features[inputs + self.past_inputs.len()..];
        for (output, &column) in self.outputs.iter().enumerate() {
            let scale = scaler(column);
            for lag in 0..self.recipe.header.output_lags as usize {
                let place = lag * self.outputs.len() + output;
                lagged[place] = if lag < rows {
                    scale(self.past_outputs[place])
                } else {
                    T::zero()
                };
            }
        }
    }

    /// Counts the values that are present towards the scaling.
    pub fn measure(&mut self, x: &[T], y: &[T], rules: &Rules) {
        let columns = self
            .inputs
            .iter_mut()
            .zip(x)
            .chain(self.outputs.iter_mut().zip(y));
        for (column, &value) in
            columns.filter(|(_, value)| self.frozen.is_zero() && !value.is_nan())
        {
            *column = updated(*column, value, rules);
        }
    }

    /// Moves on past a row of inputs and outputs that has no gaps.
    pub fn advance(&mut self, row: &[T]) {
        let (x, y) = row.split_at(self.inputs.len());
        for (column, &value) in self.inputs.iter_mut().chain(&mut *self.outputs).zip(row) {
            column[6] = value;
        }
        for (past, latest) in [(&mut *self.past_inputs, x), (&mut *self.past_outputs, y)] {
            if let Some(kept) = past.len().checked_sub(latest.len()) {
                past.copy_within(..kept, latest.len());
                past[..latest.len()].copy_from_slice(latest);
            }
        }
        let longest = self
            .recipe
            .header
            .input_lags
            .max(self.recipe.header.output_lags);
        *self.rows = (*self.rows + T::one()).min(T::from_count(longest as usize));
    }
}

/// A wild value counts only up to the limit, or one glitch would flatten its column for good.
///
/// Any move of the scaling is an error to the experts, so it follows the statistics only when
/// they pull it: on a steady signal it soon stands still.
#[inline(always)]
fn updated<T: Real>(column: Column<T>, value: T, rules: &Rules) -> Column<T> {
    let [center, scale, count, mean, variance, covariance, latest] = column;
    if count.is_zero() {
        return [value, scale, T::one(), value, variance, covariance, latest];
    }
    let (mut change, mut before) = (value - mean, latest - mean);
    let growth = T::of(rules.scaling_growth.into());
    if count >= T::one() + T::of(FEWEST) * growth && scale > T::zero() {
        let limit = T::of(rules.feature_limit.into()) * scale;
        (change, before) = (within(change, limit), within(before, limit));
    }
    let count = (count + growth).min(T::of(rules.scaling_memory.into()));
    let share = count.recip();
    let blend = |old: T, new: T| (T::one() - share) * (old + share * new);
    let (mean, variance) = (mean + share * change, blend(variance, change * change));
    let deviation = variance.sqrt();
    let slack = T::of(rules.scaling_slack.into()) * deviation;
    let follow = |old: T, new: T| old.max(new - slack).min(new + slack);
    let covariance = blend(covariance, change * before);
    [
        follow(center, mean),
        follow(scale, deviation),
        count,
        mean,
        variance,
        covariance,
        latest,
    ]
}

/// A missing value: the latest one in a slow column, the mean in a noisy one, or between the two.
fn expected<T: Real>([.., mean, variance, covariance, latest]: Column<T>) -> T {
    let correlation = (covariance / variance).max(T::zero()).min(T::one());
    mean + correlation * (latest - mean)
}
