//! The life model on the host: the device's own stages, around a kernel sum or a whole filter.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use kafedge_core::format::{Container, Kind};
use kafedge_core::pipeline::{Answer, Life, Outlook, View};
use kafedge_core::runtime::SUM;
use kafedge_core::runtime::sum::KernelSum;
use kafedge_core::{Error, Saved, Trace};

use crate::fleet::{Fleet, RunError, at};
use crate::{AdaptiveFilter, FilterError, Number};

/// From features, the previous output and some scratch, to an output.
type Regress<'a> = &'a (dyn Fn(&[f32], f32, &mut [f32]) -> Result<f32, Error> + Sync);

/// A filter that answers in its own precision, where a device would run its export.
enum HostFilter {
    Single(AdaptiveFilter<f32>),
    Double(AdaptiveFilter<f64>),
}

/// The stages' sections in aligned memory. Training runs them before all are there.
pub struct Pipeline {
    words: Vec<u32>,
    filter: Option<Mutex<HostFilter>>,
}

/// The answers to the wanted rows, and each unit's state after its last.
#[derive(Default)]
pub struct Run {
    pub answers: Vec<(Answer, Outlook)>,
    pub states: Vec<f32>,
}

impl Pipeline {
    pub fn new(file: &[u8]) -> Result<Self, Error> {
        let pipeline = Self {
            words: bytemuck::pod_collect_to_vec(file),
            filter: None,
        };
        pipeline.life()?;
        Ok(pipeline)
    }

    /// Answers with this filter, and not with the file's kernel sum.
    pub fn with_filter(mut self, saved: &Saved) -> Result<Self, FilterError> {
        self.filter = Some(Mutex::new(match saved.wide {
            true => HostFilter::Double(AdaptiveFilter::from_saved(saved)?),
            false => HostFilter::Single(AdaptiveFilter::from_saved(saved)?),
        }));
        Ok(self)
    }

    fn container(&self) -> Result<Container<'_>, Error> {
        Container::parse(bytemuck::cast_slice(&self.words), Kind::Edge)
    }

    pub fn life(&self) -> Result<Life<'_>, Error> {
        life_in(&self.container()?)
    }

    /// For each wanted row: its status flags, and then one view of the model's memory.
    pub fn observe(
        &self,
        fleet: Fleet,
        wanted: Option<&[bool]>,
        view: View,
    ) -> Result<Vec<f32>, RunError> {
        let life = self.life()?;
        check(&fleet, wanted, &life)?;
        let parts = fleet.map(&mut || false, |units| {
            let (mut shown, mut scratch) = (Vec::new(), vec![0.0; life.scratch_words()]);
            for unit in units {
                let (mut state, mut flags) = (vec![0.0; life.state_words()], 0);
                for row in fleet.rows(unit) {
                    let (age, reading) = (fleet.ages[row], fleet.reading(row, life.columns()));
                    let taken = life.observe(&mut state, &mut scratch, age.into(), reading);
                    flags = taken.map_err(at(row))?.unwrap_or(flags);
                    if wanted.is_none_or(|wanted| wanted[row]) {
                        shown.push(flags as f32);
                        life.show(view, &mut state, &mut scratch, |word| shown.push(word));
                    }
                }
            }
            Ok(shown)
        });
        Ok(parts?.concat())
    }

    /// Answers a fleet. Each unit goes on from its row of `states`, or else is new.
    ///
    /// A state is the previous output and then the life model's, as in a device's memory.
    pub fn run(
        &self,
        fleet: Fleet,
        wanted: Option<&[bool]>,
        states: Option<&[f32]>,
    ) -> Result<Run, RunError> {
        let container = self.container()?;
        let life = life_in(&container)?;
        let width = 1 + life.state_words();
        check(&fleet, wanted, &life)?;
        if states.is_some_and(|states| states.len() != fleet.units() * width) {
            return Err(Error::WrongWidth.into());
        }
        let run_units = |units: Range<usize>, regress: Regress, may_skip: bool| {
            let mut run = Run::default();
            let mut walk = Walk {
                life: &life,
                fleet,
                regress,
                scratch: vec![0.0; life.scratch_words()],
                spare: vec![0.0; life.features()],
            };
            for unit in units {
                let mut rows = fleet.rows(unit);
                let mut state = match states {
                    Some(states) => states[unit * width..][..width].to_vec(),
                    None => vec![0.0; width],
                };
                let earlier = wanted.and_then(|it| it[rows.clone()].split_last());
                if may_skip
                    && earlier.is_some_and(|(_, earlier)| !earlier.contains(&true))
                    && let Some(later) = walk.skip_ahead(rows.clone(), state.clone())
                {
                    (rows.start, state) = later;
                }
                for row in rows {
                    walk.step(row, &mut state).map_err(at(row))?;
                    if wanted.is_none_or(|wanted| wanted[row]) {
                        let history = &mut state[1..];
                        (run.answers).push((life.answer(history), life.outlook(history)));
                    }
                }
                if states.is_some() {
                    run.states.extend(state);
                }
            }
            Ok(run)
        };
        let run_with = |regress: Regress, may_skip: bool| {
            fleet.map(&mut || false, |units| run_units(units, regress, may_skip))
        };
        let run_all = |regress: Regress| run_with(regress, false);

        let mut filter =
            (self.filter.as_ref()).map(|it| it.lock().unwrap_or_else(PoisonError::into_inner));
        let parts = match filter.as_deref_mut() {
            Some(HostFilter::Single(filter)) => regressing(filter, life.features(), run_all),
            Some(HostFilter::Double(filter)) => regressing(filter, life.features(), run_all),
            None => {
                let sum = KernelSum::parse(container.section(SUM).unwrap_or_default())?;
                let regress: Regress = &|x, previous, spare| {
                    sum.predict(x, previous, &mut spare[..sum.scratch_words()])
                };
                // A state that is kept must owe nothing to skipping.
                run_with(regress, states.is_none() && sum.is_memoryless())
            }
        };
        Ok(parts?.into_iter().fold(Run::default(), |mut all, part| {
            all.answers.extend(part.answers);
            all.states.extend(part.states);
            all
        }))
    }
}

/// Takes a state through a fleet's rows.
struct Walk<'a> {
    life: &'a Life<'a>,
    fleet: Fleet<'a>,
    regress: Regress<'a>,
    scratch: Vec<f32>,
    spare: Vec<f32>,
}

impl Walk<'_> {
    fn observe(&mut self, row: usize, state: &mut [f32]) -> Result<Option<u32>, Error> {
        let (life, fleet) = (self.life, self.fleet);
        let (age, reading) = (fleet.ages[row].into(), fleet.reading(row, life.columns()));
        life.observe(&mut state[1..], &mut self.scratch, age, reading)
    }

    /// Returns whether the reading was taken.
    fn step(&mut self, row: usize, state: &mut [f32]) -> Result<bool, Error> {
        let Some(flags) = self.observe(row, state)? else {
            return Ok(false);
        };
        let features = &self.scratch[..self.life.features()];
        let output = (self.regress)(features, state[0], &mut self.spare)?;
        state[0] = output;
        (self.life).weigh(&mut state[1..], &mut self.scratch, flags, output)?;
        Ok(true)
    }

    /// A late row, and a state before it, from which steps lead to the unit's true last answer.
    fn skip_ahead(&mut self, rows: Range<usize>, mut state: Vec<f32>) -> Option<(usize, Vec<f32>)> {
        let mut marks = Vec::new();
        for row in rows.clone() {
            if (rows.end - row).is_power_of_two() {
                marks.push((row, state.clone()));
            }
            let taken = self.observe(row, &mut state).ok()?.is_some();
            if taken && !self.life.skip(&mut state[1..]) {
                return None;
            }
        }
        marks.into_iter().rev().find(|(row, before)| {
            state.copy_from_slice(before);
            self.step(*row, &mut state) == Ok(true) && self.life.has_caught_up(&mut state[1..])
        })
    }
}

fn life_in<'a>(container: &Container<'a>) -> Result<Life<'a>, Error> {
    let mut life = Life::default();
    life.read(container)?
        .then_some(life)
        .ok_or(Error::Malformed)
}

fn check(fleet: &Fleet, wanted: Option<&[bool]>, life: &Life) -> Result<(), Error> {
    match wanted.is_none_or(|wanted| wanted.len() == fleet.ages.len()) {
        true => fleet.check(life.columns()),
        false => Err(Error::WrongWidth),
    }
}

fn regressing<T: Number, Output>(
    filter: &mut AdaptiveFilter<T>,
    features: usize,
    work: impl FnOnce(Regress) -> Result<Output, RunError>,
) -> Result<Output, RunError> {
    if filter.spec().inputs() != features {
        return Err(Error::Malformed.into());
    }
    let filter = filter.view();
    let predictor = filter.predictor();
    work(&|x, previous, _| {
        let x: Vec<T> = x.iter().map(|&value| T::of(value.into())).collect();
        let sum = predictor.sum(&x, &mut Trace::default());
        Ok(predictor.output(sum, T::of(previous.into()))?.wide() as f32)
    })
}
