//! A filter's kind, inputs and parameters, checked. They alone fix its memory.

mod param;
mod saved;

use core::f64::consts::SQRT_2;

use num_traits::Float;
pub use param::{AUTOMATIC, Allowed, Param, Setting};
pub use saved::Saved;

use crate::expansion::TILE;
use crate::filter::HEADER_WORDS;
use crate::filters::{Definition, Form, Kind, criteria, loss, replacement};
use crate::kernel::KernelKind;
use crate::simd::Real;

pub const MAX_INPUTS: usize = 1 << 16;
pub const MAX_OUTPUTS: usize = 32;
pub const MAX_BANDWIDTHS: usize = 8;
/// 4 GiB in `f64`.
pub const MAX_WORDS: usize = 1 << 29;
/// One for each [`Param`].
const SLOTS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum SpecError {
    #[error("{name} must be {allowed}, not {value}")]
    Value {
        name: &'static str,
        allowed: Allowed,
        value: f64,
    },
    #[error("{} takes no parameter {}", .0.name(), .1.name())]
    NotTaken(Kind, Param),
    #[error("{} does not take {} bandwidths; mknlms takes up to {MAX_BANDWIDTHS}", .0.name(), .1)]
    Bandwidths(Kind, usize),
    #[error("a filter takes from 1 to {MAX_INPUTS} inputs, not {0}")]
    Inputs(usize),
    #[error(
        "{} cannot learn {} outputs. Up to {MAX_OUTPUTS} share one filter in lms, nlms, rls, klms, \
         qklms, knlms, krls, ald-krls, qald-krls, ans-qkrls and nystrom-krls",
        .0.name(), .1
    )]
    Outputs(Kind, usize),
    #[error("this filter would hold {0} numbers, over the limit of {MAX_WORDS}; lower its budget")]
    TooLarge(usize),
    #[error("the saved filter is damaged, or comes from a later release")]
    Damaged,
}

#[derive(Clone, Copy, Debug)]
pub struct Spec {
    kind: Kind,
    inputs: usize,
    outputs: usize,
    values: [f64; SLOTS],
    bandwidths: [f64; MAX_BANDWIDTHS],
    bands: usize,
    /// The lengths of the state's stretches, and of the scratch's. Every view of a filter needs them.
    state_layout: [u32; 5],
    scratch_layout: [u32; 4],
}

impl Kind {
    pub fn settings(self) -> impl Iterator<Item = &'static Setting> {
        let definition = self.definition();
        let shared = if definition.form == Form::Linear {
            &[]
        } else {
            param::KERNEL_SETTINGS
        };
        let criterion = if definition.takes_criterion {
            criteria::SETTINGS
        } else {
            &[]
        };
        [shared, definition.settings, loss::SETTINGS, criterion]
            .into_iter()
            .flatten()
    }
}

impl Spec {
    /// Parameters that are not given take their defaults. `bandwidths` is for MKNLMS alone.
    pub fn new(
        kind: Kind,
        inputs: usize,
        given: &[(Param, f64)],
        bandwidths: &[f64],
    ) -> Result<Self, SpecError> {
        let mut spec = Self {
            kind,
            inputs,
            outputs: 1,
            values: [0.0; SLOTS],
            bandwidths: [0.0; MAX_BANDWIDTHS],
            bands: 1,
            state_layout: [0; 5],
            scratch_layout: [0; 4],
        };
        for setting in kind.settings() {
            spec.values[setting.param as usize] = setting.default;
        }
        for &(param, value) in given {
            let setting = spec
                .setting(param)
                .ok_or(SpecError::NotTaken(kind, param))?;
            check(param.name(), setting.allowed, value)?;
            spec.values[param as usize] = value;
        }

        // Standardised inputs lie about √(2·inputs) apart.
        let bandwidth = spec.resolve(
            Param::Bandwidth,
            kind.definition().width * Float::sqrt(inputs as f64),
        );
        spec.resolve(Param::Radius, bandwidth / 4.0);
        let bandwidths = match (spec.form(), bandwidths.len()) {
            (Form::Multikernel, 0) => &[bandwidth / SQRT_2, bandwidth, bandwidth * SQRT_2][..],
            (_, 0) => &[bandwidth],
            (Form::Multikernel, ..=MAX_BANDWIDTHS) => bandwidths,
            (_, count) => return Err(SpecError::Bandwidths(kind, count)),
        };
        spec.bands = bandwidths.len();
        spec.bandwidths[..spec.bands].copy_from_slice(bandwidths);
        spec.checked()
    }

    fn resolve(&mut self, param: Param, automatic: f64) -> f64 {
        let value = &mut self.values[param as usize];
        if value.is_nan() {
            *value = automatic;
        }
        *value
    }

    fn setting(&self, param: Param) -> Option<&'static Setting> {
        self.kind.settings().find(|setting| setting.param == param)
    }

    fn checked(mut self) -> Result<Self, SpecError> {
        self.check().map(|()| self)
    }

    /// In place, since each copy of a spec costs a device stack.
    #[inline(never)]
    fn check(&mut self) -> Result<(), SpecError> {
        if !(1..=MAX_INPUTS).contains(&self.inputs) {
            return Err(SpecError::Inputs(self.inputs));
        }
        let most = if self.definition().several_outputs {
            MAX_OUTPUTS
        } else {
            1
        };
        if !(1..=most).contains(&self.outputs) {
            return Err(SpecError::Outputs(self.kind, self.outputs));
        }
        for &Setting {
            param,
            default,
            allowed,
        } in self.kind.settings()
        {
            let value = self.values[param as usize];
            // Only a step size stays automatic: it follows the data.
            if !(param == Param::StepSize && value.is_nan() && default.is_nan()) {
                check(param.name(), allowed, value)?;
            }
        }
        if self.form() != Form::Linear {
            for &bandwidth in self.bandwidths() {
                check("each of bandwidths", Allowed::Positive, bandwidth)?;
            }
        }
        match self.count_words() {
            ..=MAX_WORDS => {
                self.lay_out();
                Ok(())
            }
            words => Err(SpecError::TooLarge(words)),
        }
    }

    /// The same filter with one parameter changed.
    pub fn with(mut self, param: Param, value: f64) -> Result<Self, SpecError> {
        self.setting(param)
            .ok_or(SpecError::NotTaken(self.kind, param))?;
        self.values[param as usize] = value;
        self.checked()
    }

    /// The same filter with this many outputs on its one dictionary.
    pub fn with_outputs(mut self, outputs: usize) -> Result<Self, SpecError> {
        self.outputs = outputs;
        self.checked()
    }

    /// A filter with the same kernel that holds little beyond a dictionary, of `spare` more centres.
    pub fn dictionary_only(mut self, spare: usize) -> Self {
        self.values[Param::Budget as usize] += spare as f64;
        (self.kind, self.bands) = (Kind::Norma, 1);
        self.lay_out();
        self
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    #[inline]
    pub(crate) fn definition(&self) -> &'static Definition {
        self.kind.definition()
    }

    #[inline]
    pub fn form(&self) -> Form {
        self.definition().form
    }

    /// Whether it refuses samples once it has learned `budget` of them.
    #[inline]
    pub fn keeps_every_sample(&self) -> bool {
        self.definition().keeps_every_sample
    }

    #[inline]
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    #[inline]
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// Whether it is the paper's plain form: one output, the squared loss and no added criterion.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.outputs == 1 && !self.has(Param::Loss) && !self.has(Param::Criterion)
    }

    /// Whether a parameter is anything but 0.
    #[inline]
    pub fn has(&self, param: Param) -> bool {
        self.values[param as usize] != 0.0
    }

    /// A parameter's value: 0 if this filter does not take it, NaN if it follows the data.
    pub fn get<T: Real>(&self, param: Param) -> T {
        T::of(self.values[param as usize])
    }

    #[inline]
    pub fn count(&self, param: Param) -> usize {
        self.values[param as usize].to_count()
    }

    /// The most centres; 0 for a linear filter.
    #[inline]
    pub fn budget(&self) -> usize {
        self.count(Param::Budget)
    }

    #[inline]
    pub fn kernel(&self) -> KernelKind {
        KernelKind::ALL[self.count(Param::Kernel)]
    }

    #[inline]
    pub fn bandwidths(&self) -> &[f64] {
        &self.bandwidths[..self.bands]
    }

    /// The length of a working vector: whole tiles of centres, or a linear filter's inputs.
    #[inline]
    pub fn stride(&self) -> usize {
        match self.form() {
            Form::Linear => self.inputs,
            _ => self.budget().next_multiple_of(TILE),
        }
    }

    /// The lengths of the centres, the weights, the filter's own state, and the states of the rule
    /// of replacement and of the loss.
    fn state_lengths(&self) -> [usize; 5] {
        let tiles = self
            .budget()
            .next_multiple_of(TILE)
            .saturating_mul(self.inputs);
        [
            tiles,
            self.bands * self.outputs * self.stride(),
            (self.definition().state)(self),
            replacement::state_words(self),
            loss::state_words(self),
        ]
    }

    /// The lengths of a sample's kernel values, its distances, the filter's own scratch, and that
    /// of the rule of replacement.
    fn scratch_lengths(&self) -> [usize; 4] {
        let padded = self.budget().next_multiple_of(TILE);
        let definition = self.definition();
        [
            self.bands * padded,
            usize::from(definition.distances || self.has(Param::Criterion)) * padded,
            (definition.scratch)(self),
            replacement::scratch_words(self),
        ]
    }

    fn count_words(&self) -> usize {
        let lengths = self
            .state_lengths()
            .into_iter()
            .chain(self.scratch_lengths());
        lengths.fold(HEADER_WORDS, usize::saturating_add)
    }

    fn lay_out(&mut self) {
        self.state_layout = self.state_lengths().map(|length| length as u32);
        self.scratch_layout = self.scratch_lengths().map(|length| length as u32);
    }

    #[inline]
    pub(crate) fn layout(&self) -> ([usize; 5], [usize; 4]) {
        (
            self.state_layout.map(|length| length as usize),
            self.scratch_layout.map(|length| length as usize),
        )
    }

    /// The numbers worth saving. They come first in the filter's memory.
    #[inline]
    pub fn state_words(&self) -> usize {
        HEADER_WORDS + self.state_layout.iter().sum::<u32>() as usize
    }

    /// All the numbers that the filter ever uses.
    #[inline]
    pub fn words(&self) -> usize {
        self.state_words() + self.scratch_layout.iter().sum::<u32>() as usize
    }

    /// What [`words`](Self::words) would be with another budget, however large.
    pub fn words_at_budget(mut self, budget: usize) -> usize {
        self.values[Param::Budget as usize] = budget as f64;
        self.count_words()
    }
}

fn check(name: &'static str, allowed: Allowed, value: f64) -> Result<(), SpecError> {
    if allowed.contains(value) {
        Ok(())
    } else {
        Err(SpecError::Value {
            name,
            allowed,
            value,
        })
    }
}
