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
        let run_units = |units: Range<usize>, regress: Regress| {
            let (mut run, mut scratch) = (Run::default(), vec![0.0; life.scratch_words()]);
            let mut spare = vec![0.0; life.features()];
            for unit in units {
                let mut state = match states {
                    Some(states) => states[unit * width..][..width].to_vec(),
                    None => vec![0.0; width],
                };
                let (previous, history) = state.split_first_mut().ok_or(Error::Malformed)?;
                for row in fleet.rows(unit) {
                    let (age, reading) = (fleet.ages[row], fleet.reading(row, life.columns()));
                    let mut step = || {
                        let Some(flags) =
                            life.observe(history, &mut scratch, age.into(), reading)?
                        else {
                            return Ok(());
                        };
                        *previous = regress(&scratch[..life.features()], *previous, &mut spare)?;
                        life.weigh(history, &mut scratch, flags, *previous)
                    };
                    step().map_err(at(row))?;
                    if wanted.is_none_or(|wanted| wanted[row]) {
                        let answer = life.answer(history);
                        run.answers.push((answer, life.outlook(history)));
                    }
                }
                if states.is_some() {
                    run.states.extend(state);
                }
            }
            Ok(run)
        };
        let run_all =
            |regress: Regress| fleet.map(&mut || false, |units| run_units(units, regress));

        let mut filter =
            (self.filter.as_ref()).map(|it| it.lock().unwrap_or_else(PoisonError::into_inner));
        let parts = match filter.as_deref_mut() {
            Some(HostFilter::Single(filter)) => regressing(filter, life.features(), run_all),
            Some(HostFilter::Double(filter)) => regressing(filter, life.features(), run_all),
            None => {
                let sum = KernelSum::parse(container.section(SUM).unwrap_or_default())?;
                run_all(&|x, previous, spare| {
                    sum.predict(x, previous, &mut spare[..sum.scratch_words()])
                })
            }
        };
        Ok(parts?.into_iter().fold(Run::default(), |mut all, part| {
            all.answers.extend(part.answers);
            all.states.extend(part.states);
            all
        }))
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
