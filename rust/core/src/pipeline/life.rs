//! The remaining-life model, all but its filter: the stages in their order.
//!
//! A reading goes through [`Life::observe`], a filter, and [`Life::answer`].

use super::averages::{Averages, Track};
use super::cleaning::Moment;
use super::distribution::{Forecast, Outlook};
use super::fallback::{Evidence, Shares};
use super::memory::{Scratch, State, View};
use super::{Life, between, bound, status};
use crate::Error;

/// Remaining life, its 90% interval, and [`status`] flags that say when to doubt them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Answer {
    pub rul: f32,
    pub lower: f32,
    pub upper: f32,
    pub status: u32,
}

impl<'a> Life<'a> {
    /// Values in a reading: the conditions first.
    pub fn columns(&self) -> usize {
        self.shape.columns.into()
    }

    /// Inputs of the filter. They are the first words of the scratch.
    pub fn features(&self) -> usize {
        self.shape.features.into()
    }

    /// Length of a unit's state. All zeros is a new unit.
    pub fn state_words(&self) -> usize {
        self.shape.state_words()
    }

    pub fn scratch_words(&self) -> usize {
        self.shape.scratch_words()
    }

    /// Adds a reading to the unit's `state`, writes the filter's input, and returns the reading's
    /// [`status`] flags.
    ///
    /// A value that is not finite counts as missing. On an error nothing changes.
    // Apart, its stack and the filter's do not add up.
    #[inline(never)]
    pub fn observe(
        &self,
        state: &mut [f32],
        scratch: &mut [f32],
        age: f32,
        reading: &[f32],
    ) -> Result<u32, Error> {
        if reading.len() != self.columns() {
            return Err(Error::WrongWidth);
        }
        let (Some(clock), Some(mut state), Some(mut scratch)) = (
            self.clock(),
            self.shape.state(state),
            self.shape.scratch(scratch),
        ) else {
            return Err(Error::TooLittleMemory);
        };
        let elapsed = clock.advance(&mut state.unit.time, age)?;
        let time = &state.unit.time;
        let in_baseline = clock.in_baseline(time);
        let gains =
            (self.averages()).map_or([0.0; 4], |it| it.gains(elapsed, time.seen, in_baseline));
        let moment = Moment {
            elapsed,
            gain: gains[0],
            is_first: time.watched <= 0.0,
            in_baseline,
        };
        let flags = self.preprocess(&mut state, &mut scratch, &moment, reading);
        self.extract_features(&mut state, &mut scratch, &moment, gains);
        let repaired = status::flag(state.unit.wear.repairs > 0.0, status::REPAIRED);
        // The doubt in the age is the least share that the second opinion gets.
        let (doubt, history) = clock.judge(&state.unit.time);
        state.unit.outlook.fallback_share = doubt;
        Ok(flags | repaired | history)
    }

    /// From a raw reading to cleaned sensors on one scale.
    #[inline(never)]
    fn preprocess(
        &self,
        State {
            unit,
            watches,
            tracks,
            ..
        }: &mut State,
        scratch: &mut Scratch,
        moment: &Moment,
        reading: &[f32],
    ) -> u32 {
        let (Some(scaling), Some(cleaning)) = (self.scaling(), self.cleaning()) else {
            return 0;
        };
        let (mut regime, mut flags, mut values) = (Some(0), 0, reading);
        if let Some(regimes) = self.regimes() {
            let conditions = values.split_off(..regimes.scales.len()).unwrap_or_default();
            (regime, flags) =
                regimes.locate(conditions, &mut unit.counters.unfamiliar, scratch.terms);
        }
        if let Some(encoding) = self.encoding() {
            flags |= encoding.encode(reading, scratch.values);
            values = scratch.values;
        }
        match regime.filter(|_| !cleaning.is_frozen(values, watches)) {
            Some(regime) => scaling.scale(regime, scratch.terms, values, scratch.cleaned),
            None => scratch.cleaned.fill(f32::NAN),
        }
        let tracks = tracks
            .get(1..=self.shape.signals.into())
            .unwrap_or_default();
        match self.health() {
            Some(health) => health.expect(tracks, scratch.expected),
            None => {
                for (sensor, expected) in scratch.expected.iter_mut().enumerate() {
                    *expected = tracks.get(sensor).map_or(0.0, |track| track[0]);
                }
            }
        }
        let memory = (&mut **watches, &mut unit.faults);
        flags | cleaning.clean(moment, (values, scratch.expected), scratch.cleaned, memory)
    }

    /// From cleaned sensors to the filter's input.
    #[inline(never)]
    fn extract_features(
        &self,
        State {
            unit,
            tracks,
            delays,
            ..
        }: &mut State,
        scratch: &mut Scratch,
        moment: &Moment,
        gains: Track,
    ) {
        let (Some(clock), [times, rest @ ..]) = (self.clock(), &mut **tracks) else {
            // With no history, the sensors are the features.
            let pairs = scratch.features.iter_mut().zip(&*scratch.cleaned);
            return pairs.for_each(|(feature, sensor)| *feature = *sensor);
        };
        *times = clock.features(&unit.time);
        let (health, count) = (self.health(), usize::from(self.shape.signals));
        for (at, track) in rest.iter_mut().take(count).enumerate() {
            let signal = match &health {
                Some(health) => health.index(scratch.cleaned, at, count),
                None => scratch.cleaned.get(at).copied().unwrap_or(0.0),
            };
            Averages::update(track, signal, &gains);
        }
        if let (Some(passage), [others @ .., last], [delays]) = (self.passage(), &mut *rest, delays)
        {
            *last = passage.features(others, delays, moment.elapsed, gains);
        }
        if (self.repair()).is_some_and(|it| {
            it.notices(
                &mut unit.wear,
                rest,
                (moment.is_first, unit.faults.taint > 0.0),
                unit.outlook.level,
            )
        }) {
            unit.time.restart();
        }
        if let Some(metric) = self.metric() {
            if moment.in_baseline {
                unit.time.first_wear = metric.first_wear(tracks);
            }
            metric.project(tracks, clock.joined_late(&unit.time), scratch.features);
        }
    }

    /// Turns a reading's `flags` and the filter's `output` into an answer.
    #[inline(always)]
    pub fn answer(
        &self,
        state: &mut [f32],
        scratch: &mut [f32],
        flags: u32,
        output: f32,
    ) -> Result<Answer, Error> {
        // One after the other, so that their stacks do not add up.
        let second = self.second_opinion(state, scratch);
        self.conclude(state, flags, output, second)
    }

    #[inline(never)]
    fn second_opinion(&self, state: &mut [f32], scratch: &mut [f32]) -> Option<f32> {
        let (sum, tracks) = (self.fallback_sum()?, self.shape.state(state)?.tracks);
        let (features, rest) = scratch
            .get_mut(self.features()..)?
            .split_at_mut_checked(sum.inputs())?;
        self.fallback_metric()?.project(tracks, false, features);
        sum.predict(features, 0.0, rest.get_mut(..sum.scratch_words())?)
            .ok()
    }

    #[inline(never)]
    fn conclude(
        &self,
        state: &mut [f32],
        mut flags: u32,
        output: f32,
        second_output: Option<f32>,
    ) -> Result<Answer, Error> {
        let (Some(State { unit, .. }), Some(clock), Some(scale)) =
            (self.shape.state(state), self.clock(), self.output())
        else {
            return Err(Error::Malformed);
        };
        let (cap, ceiling) = (scale.rules.cap, scale.rules.ceiling);
        let mut level = scale.life(output);
        if let Some(prior) = self.age_prior() {
            level = prior.blend(level, unit.time.age);
        }

        let (mut second, mut shares) = (level, Shares::default());
        if let (Some(fallback), Some(output)) = (self.fallback(), second_output) {
            second = bound(fallback.rules.intercept + output, 0.0, cap);
            let evidence = Evidence {
                doubt: unit.outlook.fallback_share,
                sparseness: clock.sparseness(&unit.time),
                level,
                second,
                age: unit.time.age,
                watched: unit.time.watched,
                flags,
            };
            shares = fallback.shares(&evidence);
            flags |= shares.flags;
        }
        let mut rul = between(level, second, shares.of_answer);
        if let Some(ratchet) = self.ratchet() {
            let held = ratchet.hold(&mut unit.counters.limit, rul, level, flags);
            (level, second, rul) = (level - rul + held, second - rul + held, held);
        }

        unit.outlook = Outlook {
            level,
            kind: (flags & (status::SHORT_HISTORY | status::JOINED_LATE)) as f32,
            fallback_level: second,
            fallback_kind: shares.kind,
            fallback_share: shares.of_distribution,
            tail_share: shares.of_tail,
            answered: 1.0,
        };
        let rul = bound(rul, 0.0, ceiling);
        let forecast = self.forecast(&unit.outlook);
        let (lower, upper) = forecast.map_or((0.0, cap.max(rul)), |it| it.interval(rul, cap));
        Ok(Answer {
            rul,
            lower,
            upper,
            status: flags | status::flag(upper >= cap, status::MAY_BE_LONGER),
        })
    }

    #[inline(never)]
    fn forecast(&self, outlook: &Outlook) -> Option<Forecast<'a>> {
        let (distribution, cap) = (self.distribution()?, self.output()?.rules.cap);
        let fallback = self
            .fallback_distribution()
            .map(|other| other.at(outlook.fallback_kind, outlook.fallback_level, cap));
        Some(Forecast {
            distribution,
            own: distribution.at(outlook.kind, outlook.level, cap),
            fallback,
            fallback_share: outlook.fallback_share,
            tail_share: outlook.tail_share,
        })
    }

    /// What the distribution at the unit's last reading depends on.
    pub fn outlook(&self, state: &mut [f32]) -> Outlook {
        self.shape
            .state(state)
            .map_or_else(Outlook::default, |state| state.unit.outlook)
    }

    /// The probability that the unit fails within `time`, which is from 0 to the cap.
    pub fn failure_probability(&self, outlook: &Outlook, time: f32) -> Result<f32, Error> {
        let (Some(forecast), Some(output)) = (self.forecast(outlook), self.output()) else {
            return Err(Error::NotApplicable);
        };
        if outlook.answered <= 0.0 {
            Err(Error::NotApplicable)
        } else if (0.0..=output.rules.cap).contains(&time) {
            Ok(forecast.failure_probability(time))
        } else {
            Err(Error::InvalidArgument)
        }
    }

    pub fn probabilities(&self) -> &'a [f32] {
        self.distribution().map_or(&[], |it| it.probabilities)
    }

    /// Hands `sink` the life at each of the distribution's probabilities.
    pub fn quantiles(&self, outlook: &Outlook, sink: impl FnMut(f32)) {
        if let Some(forecast) = self.forecast(outlook) {
            let count = forecast.distribution.probabilities.len();
            (0..count).map(|at| forecast.quantile(at)).for_each(sink);
        }
    }

    /// The filter's input for these tracks, as [`observe`](Self::observe) would write it.
    pub fn project(&self, tracks: &[f32], flags: u32, features: &mut [f32]) {
        if let Some(metric) = self.metric() {
            metric.project(
                tracks.as_chunks().0,
                flags & status::JOINED_LATE != 0,
                features,
            );
        }
    }

    /// Hands `sink` one view of the memory after [`observe`](Self::observe).
    pub fn show(&self, view: View, state: &mut [f32], scratch: &mut [f32], sink: impl FnMut(f32)) {
        self.shape.show(view, state, scratch, sink);
    }

    /// What the filter should output for a reading with `life` left.
    pub fn target(&self, life: f32) -> f32 {
        self.output().map_or(life, |output| output.target(life))
    }

    /// Whether the unit's age still tells how long before its failure each reading came.
    pub fn is_unbroken(&self, state: &mut [f32]) -> bool {
        let unit = self.shape.state(state).map(|state| state.unit);
        unit.is_some_and(|unit| unit.time.breaks <= 0.0 && unit.wear.repairs <= 0.0)
    }
}
