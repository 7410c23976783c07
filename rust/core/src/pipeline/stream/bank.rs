//! One output's experts, and how their opinions become a prediction.
//!
//! Each opinion is weighted by (least loss / its loss)⁸. A small RLS filter, the stacker, then
//! corrects that mixture from how the opinions differ from it, and from its last errors. The
//! corrected mixture and the plain one are weighted by the same rule.

use super::errors::Errors;
use super::neighbors::Neighbors;
use super::recipe::{MAX_EXPERTS, Recipe, Specs, view};
use super::within;
use crate::filter::{Filter, carve};
use crate::simd::{Cpu, Real};

pub(super) const PAST_ERRORS: usize = 2;
const MAX_OPINIONS: usize = MAX_EXPERTS + 2;
/// A trusted expert starts with this share of the least other loss: the others then weigh 10⁻⁸.
const HEAD_START: f64 = 0.1;
/// An opinion's error counts as at most this many outliers, so that it can be forgiven.
const WORST_ERROR: f64 = 10.0;

/// A row as the experts take it.
pub(super) struct Row<'a, T> {
    /// The features, and then a 1.
    pub features: &'a [T],
    /// The output's mean, which the filters leave out.
    pub mean: T,
    /// How far from the mean a target can be, and still be learned whole.
    pub reach: T,
    pub last_value: T,
    pub viewed: &'a mut [T],
    pub shares: &'a mut [T],
}

pub(super) struct Forecast<T> {
    opinions: [T; MAX_OPINIONS],
    stacked: [T; MAX_OPINIONS + PAST_ERRORS],
    /// What the stacker counts in, once there is a loss to take it from.
    unit: Option<T>,
    mixture: T,
    corrected: T,
    pub prediction: T,
    pub deviation: T,
}

pub(super) struct Bank<'a, T> {
    recipe: &'a Recipe,
    specs: Specs<'a>,
    cpu: Cpu,
    pub errors: Errors<'a, T>,
    losses: &'a mut [T],
    past_errors: &'a mut [T],
    /// Of the mixture, and of the corrected one.
    final_losses: &'a mut [T],
    neighbors: Neighbors<'a, T>,
    filters: &'a mut [T],
}

impl<'a, T: Real> Bank<'a, T> {
    #[inline]
    pub fn new(
        recipe: &'a Recipe,
        specs: Specs<'a>,
        memory: &'a mut [T],
        cpu: Cpu,
    ) -> Option<Self> {
        let [errors, losses, neighbors, filters] = carve(memory, recipe.channel_layout());
        let [losses, past_errors, final_losses] =
            carve(losses, [recipe.opinions(), PAST_ERRORS, 2]);
        let neighbors = Neighbors::new(
            neighbors,
            recipe.header.neighbors as usize,
            recipe.features(),
            cpu,
        );
        Some(Self {
            recipe,
            specs,
            cpu,
            errors: Errors::new(errors)?,
            losses,
            past_errors,
            final_losses,
            neighbors,
            filters,
        })
    }

    /// An expert's scales, if it has any, and then its filter. After the experts comes the stacker.
    pub fn memory(&mut self, index: usize) -> &mut [T] {
        let words = &self.recipe.filter_words;
        &mut self.filters[words[..index].iter().sum::<u32>() as usize..][..words[index] as usize]
    }

    /// A filter's output. With a target and its weight, it learns them; one that fails starts again.
    fn run(&mut self, index: usize, x: &[T], lesson: Option<[T; 2]>) -> T {
        let (specs, cpu, memory) = (self.specs, self.cpu, self.memory(index));
        let output = specs.with(index, |spec| {
            let start = memory.len() - spec.words();
            let (x, memory, mut output) = (&x[..spec.inputs()], &mut memory[start..], [T::zero()]);
            let outcome = Filter::new(spec, memory, cpu).and_then(|mut filter| match lesson {
                None => filter.predict(x),
                Some([y, weight]) => {
                    filter.learn_unsettled(x, &[y], weight, &mut output)?;
                    filter.settle();
                    Ok(output[0])
                }
            });
            if outcome.is_err() && lesson.is_some() {
                memory.fill(T::zero());
            }
            outcome.ok()
        });
        output.flatten().unwrap_or(T::zero())
    }

    fn run_expert(&mut self, index: usize, row: &mut Row<T>, lesson: Option<[T; 2]>) -> T {
        match self.recipe.header.views[index] {
            view::LEARNED => self.neighbors.view(row.features, row.viewed),
            view::TUNED => {
                let scaled = row.features.iter().zip(&*self.memory(index));
                (row.viewed.iter_mut().zip(scaled))
                    .for_each(|(to, (&from, &scale))| *to = from * scale);
            }
            _ => return self.run(index, row.features, lesson),
        }
        self.run(index, row.viewed, lesson)
    }

    /// Each opinion's share of the mixture.
    pub fn shares(&self) -> [T; MAX_OPINIONS] {
        // Straight after a jump that lasts, only the last value can be right.
        let lasting = if self.recipe.feeds_back() {
            self.errors.lasting()
        } else {
            T::zero()
        };
        let mut losses = [T::infinity(); MAX_OPINIONS];
        for (index, (to, &loss)) in losses.iter_mut().zip(&*self.losses).enumerate() {
            let behind = if index <= self.recipe.experts() {
                lasting * lasting
            } else {
                T::zero()
            };
            *to = loss + behind;
        }
        shares_by_loss(losses)
    }

    pub fn forecast(&mut self, row: &mut Row<T>) -> Forecast<T> {
        let (experts, count) = (self.recipe.experts(), self.losses.len());
        let mut opinions = [row.last_value; MAX_OPINIONS];
        for (index, opinion) in opinions[..experts].iter_mut().enumerate() {
            *opinion = row.mean + self.run_expert(index, row, None);
        }
        opinions[experts] = self
            .neighbors
            .predict(row.features, row.shares)
            .unwrap_or(row.mean);

        let shares = self.shares();
        let average = |of: &dyn Fn(T) -> T| {
            (opinions.iter().zip(&shares)).fold(T::zero(), |sum, (&opinion, &share)| {
                sum + share * of(opinion)
            })
        };
        let mixture = row.mean + average(&|opinion| opinion - row.mean);
        let disagreement = average(&|opinion| (opinion - mixture) * (opinion - mixture));

        // The unit must not come from the stacker's own errors, which could then feed themselves.
        let recent =
            self.final_losses[0] * (T::one() - T::of(self.recipe.header.rules.loss_decay.into()));
        let unit = self
            .errors
            .unit()
            .and(Some(recent.sqrt()))
            .filter(|&unit| unit > T::zero());
        let (mut stacked, mut correction) = ([T::zero(); MAX_OPINIONS + PAST_ERRORS], T::zero());
        if let Some(unit) = unit {
            let gaps = opinions[..count].iter().map(|&opinion| opinion - mixture);
            for (input, gap) in stacked
                .iter_mut()
                .zip(gaps.chain(self.past_errors.iter().copied()))
            {
                *input = self.in_units(gap, unit);
            }
            correction = unit * self.run(experts, &stacked, None);
        }
        let [_, share] = shares_by_loss([self.final_losses[0], self.final_losses[1]]);
        let prediction = mixture + share * correction;
        let deviation = self.errors.deviation(prediction, disagreement);
        Forecast {
            opinions,
            stacked,
            unit,
            mixture,
            corrected: mixture + correction,
            prediction,
            deviation,
        }
    }

    fn in_units(&self, gap: T, unit: T) -> T {
        within(
            gap / unit,
            T::of(self.recipe.header.rules.feature_limit.into()),
        )
    }

    /// Learns the target of the row just forecast, and returns it as later rows should see it.
    pub fn learn(&mut self, row: &mut Row<T>, forecast: &Forecast<T>, raw: T, weight: T) -> T {
        let (rules, experts, unit) = (
            &self.recipe.header.rules,
            self.recipe.experts(),
            forecast.unit,
        );
        // The opinions are judged by the nearest of them, or a wrong mixture would confirm itself.
        let (opinions, limit) = (
            &forecast.opinions[..self.losses.len()],
            self.errors.limit(rules),
        );
        let nearest = opinions
            .iter()
            .fold(forecast.prediction, |nearest, &opinion| {
                if (raw - opinion).abs() < (raw - nearest).abs() {
                    opinion
                } else {
                    nearest
                }
            });
        let judged = nearest + within(raw - nearest, limit);
        let Some(y) = self
            .errors
            .judge(raw, forecast.prediction, forecast.deviation, rules)
        else {
            self.past_errors.fill(T::zero());
            return raw;
        };
        let finals = self
            .final_losses
            .iter_mut()
            .zip([&forecast.mixture, &forecast.corrected]);
        for (loss, &opinion) in self.losses.iter_mut().zip(opinions).chain(finals) {
            let error = within(judged - opinion, T::of(WORST_ERROR) * limit);
            *loss = (T::of(rules.loss_decay.into()) * *loss + error * error).min(T::max_value());
        }
        for index in 0..experts {
            self.run_expert(index, row, Some([within(y - row.mean, row.reach), weight]));
        }
        let features = &row.features[..row.viewed.len()];
        if let Some(unit) = unit {
            let error = self.in_units(y - forecast.mixture, unit);
            self.run(experts, &forecast.stacked, Some([error, weight]));
            let nearby = forecast.opinions[experts];
            let spread = self.losses[experts].sqrt().max(unit);
            self.neighbors.learn_metric(
                features,
                [y, nearby, spread],
                row.shares,
                row.viewed,
                rules,
            );
        }
        self.neighbors.push(features, y);
        self.pass(forecast, y);
        raw - self.errors.passing()
    }

    /// Moves on past a row without learning it.
    pub fn pass(&mut self, forecast: &Forecast<T>, y: T) {
        self.past_errors.copy_within(..PAST_ERRORS - 1, 1);
        self.past_errors[0] = y - forecast.mixture;
    }

    pub fn end_sequence(&mut self) {
        self.past_errors.fill(T::zero());
        self.errors.end_sequence();
    }

    /// Leaves the prediction to one expert, whose errors have this deviation, until new errors
    /// say otherwise.
    pub fn trust(&mut self, index: usize, deviation: T) {
        let usual =
            deviation * deviation / (T::one() - T::of(self.recipe.header.rules.loss_decay.into()));
        self.losses
            .iter_mut()
            .for_each(|loss| *loss = loss.max(usual));
        self.final_losses.fill(usual);
        self.losses[index] = T::of(HEAD_START) * usual;
        self.memory(self.recipe.experts()).fill(T::zero());
        self.errors.assume(deviation);
    }
}

/// Shares that sum to 1, in proportion to (least loss / loss)⁸.
fn shares_by_loss<T: Real, const N: usize>(losses: [T; N]) -> [T; N] {
    let tiny = T::min_positive_value();
    let least = losses
        .iter()
        .fold(T::max_value(), |least, &loss| least.min(loss));
    let shares = losses.map(|loss| match (least + tiny) / (loss + tiny) {
        // The power of a smaller ratio would be a slow subnormal.
        ratio if ratio > T::of(1e-4) => (0..3).fold(ratio, |power, _| power * power),
        _ => T::zero(),
    });
    let total = shares.iter().fold(tiny, |total, &share| total + share);
    shares.map(|share| share / total)
}
