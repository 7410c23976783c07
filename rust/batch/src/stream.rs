//! A stream model that owns its memory, and runs over arrays.

use std::sync::Mutex;

use kafedge_core::pipeline::stream::{Header, REPORT, Recipe, Specs, Step, Stream};
use kafedge_core::{Cpu, Error, Real, Spec};

use crate::checks::{check_present, check_weights};
use crate::error::{FilterError, Stop, poll};
use crate::memory::Memory;
use crate::shared::{by_blocks, lock};

/// A copy of the model polls after this many rows.
const POLLED_ROWS: usize = 256;
/// A free run's deviation stops at this many of the output's own.
const WIDEST_DEVIATION: f64 = 2.0;

pub struct StreamModel<T> {
    recipe: Recipe,
    specs: Vec<Spec>,
    memory: Memory<T>,
    cpu: Cpu,
}

/// Rows of inputs and of targets, each row after row. NaN marks a missing value.
#[derive(Clone, Copy)]
pub struct Rows<'a, T> {
    pub count: usize,
    pub x: &'a [T],
    /// In a free run, only the first rows have targets.
    pub y: &'a [T],
    /// Empty when every row has weight 1.
    pub weights: &'a [T],
}

impl<'a, T: Real> Rows<'a, T> {
    fn check(&self, recipe: &Recipe) -> Result<(), FilterError> {
        let (inputs, outputs) = (recipe.inputs(), recipe.outputs());
        if self.x.len() != self.count * inputs {
            let found = self.x.len() / self.count.max(1);
            return Err(FilterError::Width {
                found,
                expected: inputs,
            });
        }
        check_present(self.x, |index| {
            format!("X[{}, {}]", index / inputs, index % inputs)
        })?;
        check_present(self.y, |index| format!("y[{}]", index / outputs))?;
        check_weights(self.weights)
    }

    fn check_with_targets(&self, recipe: &Recipe) -> Result<(), FilterError> {
        match (self.y.len(), recipe.outputs()) {
            (length, expected) if length == self.count * expected => self.check(recipe),
            (length, expected) => Err(FilterError::Outputs {
                found: length / self.count.max(1),
                expected,
            }),
        }
    }

    fn get(&self, row: usize, recipe: &Recipe) -> (&'a [T], Option<&'a [T]>) {
        let (inputs, outputs) = (recipe.inputs(), recipe.outputs());
        (
            &self.x[row * inputs..][..inputs],
            self.y.get(row * outputs..(row + 1) * outputs),
        )
    }

    fn pairs(self, recipe: Recipe) -> impl Iterator<Item = (&'a [T], &'a [T])> {
        (0..self.count)
            .map(move |row| self.get(row, &recipe))
            .map(|(x, y)| (x, y.unwrap_or_default()))
    }
}

impl<T: Real> StreamModel<T> {
    /// `specs` are the experts' and then the stacker's.
    pub fn new(header: Header, specs: Vec<Spec>) -> Result<Self, FilterError> {
        let header = Header {
            number_bytes: size_of::<T>() as u32,
            ..header
        };
        let recipe = Recipe::new(header, Specs::Parsed(&specs)).map_err(FilterError::Stream)?;
        Ok(Self {
            recipe,
            specs,
            memory: Memory::new(recipe.words())?,
            cpu: Cpu::detect(),
        })
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FilterError> {
        let (recipe, specs, state) = Recipe::parse(bytes).map_err(FilterError::Stream)?;
        let specs = (0..=recipe.experts()).filter_map(|index| specs.with(index, |spec| *spec));
        let mut model = Self::new(*recipe.header(), specs.collect())?;
        let words: &mut [u8] =
            bytemuck::cast_slice_mut(&mut model.memory.words_mut()[..recipe.state_words()]);
        if words.len() != state.len() {
            return Err(FilterError::Stream(Error::Malformed));
        }
        words.copy_from_slice(state);
        Ok(model)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = bytemuck::bytes_of(self.recipe.header()).to_vec();
        bytes.extend(self.specs.iter().flat_map(Spec::to_bytes));
        bytes.extend(bytemuck::cast_slice(
            &self.memory.words()[..self.recipe.state_words()],
        ));
        bytes
    }

    /// A copy, in any precision.
    pub fn copy<To: Real>(&self) -> Result<StreamModel<To>, FilterError> {
        let mut copy = StreamModel::new(*self.recipe.header(), self.specs.clone())?;
        (copy.memory.words_mut().iter_mut().zip(self.memory.words()))
            .for_each(|(to, from)| *to = To::of(from.wide()));
        Ok(copy)
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    pub fn view(&mut self) -> Stream<'_, T> {
        Stream::new(
            &self.recipe,
            Specs::Parsed(&self.specs),
            self.memory.words_mut(),
            self.cpu,
        )
        .expect("the memory was made for this recipe")
    }

    /// Predicts one row, and learns it if there are targets. Returns each output's report.
    pub fn step(&mut self, row: Rows<T>, learns: bool) -> Result<&[[T; REPORT]], FilterError> {
        let step = if learns {
            row.check_with_targets(&self.recipe)?;
            Step::Learn(row.y, row.weights.first().copied().unwrap_or(T::one()))
        } else {
            row.check(&self.recipe)?;
            Step::Predict
        };
        let mut stream = self.view();
        stream.step(row.x, step).map_err(FilterError::Stream)?;
        Ok(stream.into_reports())
    }

    /// Fixes the scaling at that of the rows, and returns their features.
    pub fn freeze_scaling(&mut self, rows: Rows<T>) -> Result<Vec<T>, FilterError> {
        rows.check_with_targets(&self.recipe)?;
        let (recipe, mut stream, mut features) = (self.recipe, self.view(), Vec::new());
        stream.freeze_scaling(rows.pairs(recipe));
        rows.pairs(recipe)
            .for_each(|(x, y)| features.extend_from_slice(stream.features(x, y)));
        stream.end_sequence();
        Ok(features)
    }
}

/// Learns row by row, and returns the reports made before each update.
pub fn adapt<T: Real>(
    model: &Mutex<StreamModel<T>>,
    rows: Rows<T>,
    stop: Stop,
) -> Result<Vec<[T; REPORT]>, FilterError> {
    let recipe = lock(model).recipe;
    rows.check_with_targets(&recipe)?;
    let mut reports = Vec::with_capacity(rows.y.len());
    by_blocks(model, rows.count, recipe.words(), stop, |model, block| {
        let mut stream = model.view();
        for row in block {
            let (x, y) = rows.get(row, &recipe);
            let step = Step::Learn(
                y.unwrap_or_default(),
                rows.weights.get(row).copied().unwrap_or(T::one()),
            );
            reports.extend_from_slice(stream.step(x, step).map_err(FilterError::Stream)?);
        }
        Ok(())
    })?;
    Ok(reports)
}

/// Runs a copy of the model on its own outputs, once the rows' targets run out. If there are
/// targets, they start a new sequence. Without lags, the rows are independent.
///
/// With `spreads`, the deviations add up the errors that are fed back, by the response of a
/// second copy to one error.
pub fn simulate<T: Real>(
    model: &Mutex<StreamModel<T>>,
    rows: Rows<T>,
    spreads: bool,
    stop: Stop,
) -> Result<Vec<[T; REPORT]>, FilterError> {
    let mut copy = lock(model).copy::<T>()?;
    let (recipe, outputs) = (copy.recipe, copy.recipe.outputs());
    rows.check(&recipe)?;
    if !rows.y.is_empty() {
        copy.view().end_sequence();
    }
    let twin = (spreads && recipe.feeds_back())
        .then(|| copy.copy::<T>())
        .transpose()?;
    let mut reports = run(&mut copy, rows, stop)?;
    let given = rows.y.len();
    if let Some(mut twin) = twin.filter(|_| reports.len() > given + outputs) {
        let first = reports[given..][..outputs].to_vec();
        let nudge =
            |&[prediction, deviation, _]: &[T; REPORT]| prediction + deviation.min(T::LIMIT.sqrt());
        let y: Vec<T> = rows
            .y
            .iter()
            .copied()
            .chain(first.iter().map(nudge))
            .collect();
        let nudged = run(&mut twin, Rows { y: &y, ..rows }, stop)?;
        let (stream, mut echoes) = (copy.view(), vec![T::zero(); outputs]);
        for (index, (report, nudged)) in reports.iter_mut().zip(nudged).enumerate().skip(y.len()) {
            let (output, response) = (index % outputs, nudged[0] - report[0]);
            echoes[output] += response * response;
            let widest = T::of(WIDEST_DEVIATION) * stream.level(output).1;
            report[1] = (report[1] * report[1] + echoes[output])
                .sqrt()
                .min(widest.max(report[1]));
        }
    }
    Ok(reports)
}

fn run<T: Real>(
    model: &mut StreamModel<T>,
    rows: Rows<T>,
    stop: Stop,
) -> Result<Vec<[T; REPORT]>, FilterError> {
    let (recipe, mut stream) = (model.recipe, model.view());
    let (unknown, mut reports) = (vec![T::nan(); recipe.outputs()], Vec::new());
    for row in 0..rows.count {
        if row % POLLED_ROWS == 0 {
            poll(stop)?;
        }
        let (x, y) = rows.get(row, &recipe);
        let has_lags = recipe.features() > recipe.inputs();
        let step = if has_lags {
            Step::Pass(y.unwrap_or(&unknown))
        } else {
            Step::Predict
        };
        reports.extend_from_slice(stream.step(x, step).map_err(FilterError::Stream)?);
    }
    Ok(reports)
}
