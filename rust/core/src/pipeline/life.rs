//! The remaining-life model, all but its filter: the stages in their order.
//!
//! A reading goes through [`Life::observe`], a filter, [`Life::weigh`] and [`Life::answer`].

use super::averages::{Averages, Track};
use super::cleaning::Moment;
use super::distribution::{Forecast, Outlook};
use super::fallback::{Evidence, Shares};
use super::memory::{Scratch, State, Unit, View};
use super::{Age, Life, between, bound, status};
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
    /// [`status`] flags. `None` says that it came too soon to be taken: the last answer stands.
    ///
    /// A value that is not finite counts as missing. On an error nothing changes.
    // Apart, its stack and the filter's do not add up.
    #[inline(never)]
    pub fn observe(
        &self,
        state: &mut [f32],
        scratch: &mut [f32],
        age: Age,
        reading: &[f32],
    ) -> Result<Option<u32>, Error> {
        if reading.len() != self.columns() {
            return Err(Error::WrongWidth);
        }
        let (state, scratch) = (self.shape.state(state), self.shape.scratch(scratch));
        let (Some(state), Some(scratch)) = (&mut { state }, &mut { scratch }) else {
            return Err(Error::TooLittleMemory);
        };
        // Each step is a function of its own, for the same reason.
        let (mut moment, mut gains) = Default::default();
        if !self.advance(state.unit, age, &mut moment, &mut gains)? {
            return Ok(None);
        }
        let flags = self.scale(state, scratch, reading);
        let flags = flags | self.clean(state, scratch, &moment, reading);
        self.track(state, scratch, &moment, &gains);
        self.extract_features(state, scratch, &moment);
        Ok(Some(flags | self.judge(state.unit)))
    }

    /// Returns whether the reading is to be taken.
    #[inline(never)]
    fn advance(
        &self,
        Unit { time, marks, .. }: &mut Unit,
        age: Age,
        moment: &mut Moment,
        gains: &mut Track,
    ) -> Result<bool, Error> {
        let clock = self.clock().ok_or(Error::Malformed)?;
        let Some(elapsed) = clock.advance(time, marks, age)? else {
            return Ok(false);
        };
        let in_baseline = clock.in_baseline(time);
        if let Some(averages) = self.averages() {
            *gains = averages.gains(elapsed, time.seen, in_baseline);
        }
        *moment = Moment {
            elapsed,
            baseline_gain: gains[3],
            is_first: time.watched <= 0.0,
            in_baseline,
        };
        Ok(true)
    }

    /// The status flags of the unit's history.
    fn judge(&self, unit: &mut Unit) -> u32 {
        let (doubt, flags) = self.clock().map_or((0.0, 0), |it| it.judge(&unit.time));
        // The doubt in the age is the least share that the second opinion gets.
        unit.outlook.fallback_share = doubt;
        flags | status::flag(unit.wear.repairs > 0.0, status::REPAIRED)
    }

    /// From a raw reading to sensors on one scale.
    #[inline(never)]
    fn scale(&self, state: &mut State, scratch: &mut Scratch, reading: &[f32]) -> u32 {
        let (mut regime, mut flags) = (Some(0), 0);
        if let Some(regimes) = &self.regimes() {
            let conditions = reading.get(..regimes.scales.len()).unwrap_or_default();
            let strikes = &mut state.unit.counters.unfamiliar;
            (regime, flags) = regimes.locate(conditions, strikes, scratch.terms);
        }
        if let Some(encoding) = &self.encoding() {
            flags |= encoding.encode(reading, scratch.values);
        }
        let values = sensors(reading, scratch.values, scratch.cleaned.len());
        let is_frozen = (self.cleaning()).is_none_or(|it| it.is_frozen(values, state.watches));
        match (regime.filter(|_| !is_frozen), &self.scaling()) {
            (Some(regime), Some(it)) => it.scale(regime, scratch.terms, values, scratch.cleaned),
            _ => scratch.cleaned.fill(f32::NAN),
        }
        flags
    }

    #[inline(never)]
    fn clean(
        &self,
        state: &mut State,
        scratch: &mut Scratch,
        moment: &Moment,
        reading: &[f32],
    ) -> u32 {
        let tracks = (state.tracks)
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
        let values = sensors(reading, scratch.values, scratch.cleaned.len());
        let memory = (&mut *state.watches, &mut state.unit.faults);
        self.cleaning().map_or(0, |cleaning| {
            cleaning.clean(moment, (values, scratch.expected), scratch.cleaned, memory)
        })
    }

    /// From cleaned sensors to the tracks.
    #[inline(never)]
    fn track(
        &self,
        State {
            unit,
            tracks,
            delays,
            ..
        }: &mut State,
        scratch: &mut Scratch,
        moment: &Moment,
        gains: &Track,
    ) {
        let (Some(clock), [times, rest @ ..]) = (self.clock(), &mut **tracks) else {
            return;
        };
        *times = clock.features(&unit.time);
        let (health, count) = (self.health(), usize::from(self.shape.signals));
        for (at, track) in rest.iter_mut().take(count).enumerate() {
            let signal = match &health {
                Some(health) => health.index(scratch.cleaned, at, count),
                None => scratch.cleaned.get(at).copied().unwrap_or(0.0),
            };
            Averages::update(track, signal, gains);
        }
        if let (Some(passage), [others @ .., last], [delays]) = (self.passage(), &mut *rest, delays)
        {
            *last = passage.features(others, delays, moment.elapsed, *gains);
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
    }

    /// From the tracks to the filter's input.
    #[inline(never)]
    fn extract_features(&self, state: &mut State, scratch: &mut Scratch, moment: &Moment) {
        let (Some(clock), Some(metric)) = (self.clock(), &self.metric()) else {
            // With no history, the sensors are the features.
            let pairs = scratch.features.iter_mut().zip(&*scratch.cleaned);
            return pairs.for_each(|(feature, sensor)| *feature = *sensor);
        };
        let time = &mut state.unit.time;
        if moment.in_baseline {
            time.first_wear = metric.first_wear(state.tracks);
        }
        metric.project(state.tracks, clock.joined_late(time), scratch.features);
    }

    /// Turns a reading's `flags` and the filter's `output` into the unit's [`answer`](Self::answer).
    #[inline(always)]
    pub fn weigh(
        &self,
        state: &mut [f32],
        scratch: &mut [f32],
        flags: u32,
        output: f32,
    ) -> Result<(), Error> {
        // One after the other, so that their stacks do not add up.
        let second = self.second_opinion(state, scratch);
        let state = self.shape.state(state).filter(|_| self.output().is_some());
        let State { unit, tracks, .. } = state.ok_or(Error::Malformed)?;
        self.conclude(unit, tracks, flags, output, second);
        Ok(())
    }

    #[inline(never)]
    fn unit<'s>(&self, state: &'s mut [f32]) -> Option<&'s mut Unit> {
        bytemuck::try_from_bytes_mut(bytemuck::must_cast_slice_mut(
            state.get_mut(..size_of::<Unit>() / 4)?,
        ))
        .ok()
    }

    #[inline(never)]
    fn second_opinion(&self, state: &mut [f32], scratch: &mut [f32]) -> Option<f32> {
        let sum = self.fallback_sum();
        let (sum, tracks) = (sum.as_ref()?, self.shape.state(state)?.tracks);
        let (features, rest) = scratch
            .get_mut(self.features()..)?
            .split_at_mut_checked(sum.inputs())?;
        self.fallback_metric()
            .as_ref()?
            .project(tracks, false, features);
        sum.predict(features, 0.0, rest.get_mut(..sum.scratch_words())?)
            .ok()
    }

    /// Sets the unit's outlook, its life and its flags.
    #[inline(never)]
    fn conclude(
        &self,
        unit: &mut Unit,
        tracks: &[Track],
        mut flags: u32,
        output: f32,
        second_output: Option<f32>,
    ) {
        let (Some(clock), Some(scale)) = (self.clock(), self.output()) else {
            return;
        };
        let cap = scale.rules.cap;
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
                residual: unit.faults.worst,
                flags,
            };
            shares = fallback.shares(&evidence);
            flags |= shares.flags;
            if let Some(life) = fallback.by_line(&shares, tracks) {
                second = bound(life, 0.0, cap);
            }
        }
        let mut rul = between(level, second, shares.of_answer);
        if let Some(ratchet) = self.ratchet() {
            let mut limit = unit.counters.limit;
            let held = ratchet.hold(&mut limit, rul, level, flags);
            if !unit.marks.is_in_doubt(&unit.time) {
                unit.counters.limit = limit;
            }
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
        (unit.counters.rul, unit.counters.flags) = (rul, flags as f32);
    }

    /// The answer to the last reading that was taken.
    #[inline(never)]
    pub fn answer(&self, state: &mut [f32]) -> Answer {
        let (Some(unit), Some(scale)) = (self.unit(state), self.output()) else {
            return Answer::default();
        };
        let (cap, flags) = (scale.rules.cap, unit.counters.flags as u32);
        let rul = bound(unit.counters.rul, 0.0, scale.rules.ceiling);
        let (lower, upper) = match &self.forecast(&unit.outlook) {
            Some(forecast) => forecast.interval(rul, cap),
            None => (0.0, cap.max(rul)),
        };
        Answer {
            rul,
            lower,
            upper,
            status: flags | status::flag(upper >= cap, status::MAY_BE_LONGER),
        }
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

    /// Where the unit's history ends, if it has begun.
    pub fn last_age(&self, state: &[f32]) -> Option<Age> {
        let unit: &Unit = bytemuck::try_cast_slice(state.get(..size_of::<Unit>() / 4)?)
            .ok()?
            .first()?;
        unit.marks.last_age(&unit.time)
    }

    /// What the distribution at the unit's last reading depends on.
    pub fn outlook(&self, state: &mut [f32]) -> Outlook {
        (self.unit(state)).map_or_else(Outlook::default, |unit| unit.outlook)
    }

    /// The probability that the unit fails within `time`, which is from 0 to the cap.
    #[inline(never)]
    pub fn failure_probability(&self, outlook: &Outlook, time: f32) -> Result<f32, Error> {
        let (Some(forecast), Some(output)) = (&self.forecast(outlook), self.output()) else {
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
        let unit = self.unit(state);
        unit.is_some_and(|unit| unit.time.breaks <= 0.0 && unit.wear.repairs <= 0.0)
    }
}

/// The `count` sensors' raw values: the `encoded` ones if there are any, or the reading's last.
fn sensors<'v>(reading: &'v [f32], encoded: &'v [f32], count: usize) -> &'v [f32] {
    match encoded {
        [] => reading
            .get(reading.len().wrapping_sub(count)..)
            .unwrap_or_default(),
        _ => encoded,
    }
}
