//! A stream model's shape, constants and filters. They alone fix its memory.
//!
//! Saved, it is a [`Header`], the spec of each expert and then the stacker's, and the state.

use bytemuck::{Pod, Zeroable};

use super::{bank, columns, errors, neighbors};
use crate::Error;
use crate::expansion::TILE;
use crate::spec::{MAX_OUTPUTS, MAX_WORDS, Spec};

pub const MAX_EXPERTS: usize = 4;
/// Inputs with their lags, and lagged outputs.
pub const MAX_FEATURES: usize = 4096;
const MAX_NEIGHBORS: u32 = 1 << 12;

/// What an expert sees of the standardised features.
pub mod view {
    /// The features, and then a 1 if the expert has an input for it.
    pub const PLAIN: u32 = 0;
    /// The features under the metric that the neighbours learn.
    pub const LEARNED: u32 = 1;
    /// The features times fixed scales of its own.
    pub const TUNED: u32 = 2;
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    /// The bytes in one number of the state.
    pub number_bytes: u32,
    pub inputs: u32,
    pub outputs: u32,
    pub input_lags: u32,
    pub output_lags: u32,
    /// The recent samples that are kept whole. A multiple of 16.
    pub neighbors: u32,
    pub experts: u32,
    pub views: [u32; MAX_EXPERTS],
    pub rules: Rules,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rules {
    /// The scaling's memory gains this much with each row, up to `scaling_memory` rows.
    pub scaling_growth: f32,
    pub scaling_memory: f32,
    /// How far the scaling in use may lag behind the running statistics, in deviations.
    pub scaling_slack: f32,
    /// The most deviations that a feature can be from its mean.
    pub feature_limit: f32,
    /// The most deviations of an error that are learned at first.
    pub error_limit: f32,
    /// The share of an expert's loss that is left after a sample.
    pub loss_decay: f32,
    /// The first relative step of the metric, and the samples after which steps shrink.
    pub metric_step: f32,
    pub metric_patience: f32,
    /// The relative step of the deviation's calibration.
    pub calibration_step: f32,
}

/// A device has no RAM to spare for the specs, and reads each from flash when it needs it.
#[derive(Clone, Copy)]
pub enum Specs<'a> {
    Parsed(&'a [Spec]),
    Saved(&'a [[u8; Spec::BYTES]]),
}

impl Specs<'_> {
    #[inline]
    pub fn with<Output>(&self, index: usize, work: impl FnOnce(&Spec) -> Output) -> Option<Output> {
        let saved;
        Some(work(match self {
            Self::Parsed(specs) => specs.get(index)?,
            Self::Saved(specs) => {
                saved = Spec::from_bytes(specs.get(index)?);
                saved.as_ref().ok()?
            }
        }))
    }
}

/// A header that has been checked against its specs.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub(super) header: Header,
    /// The memory of each expert, with its scales, and then of the stacker.
    pub(super) filter_words: [u32; MAX_EXPERTS + 1],
}

impl Recipe {
    pub fn new(header: Header, specs: Specs) -> Result<Self, Error> {
        let mut recipe = Self {
            header,
            filter_words: [0; MAX_EXPERTS + 1],
        };
        let counts = [header.inputs, header.input_lags, header.output_lags];
        let is_sound = counts.iter().all(|&count| count as usize <= MAX_FEATURES)
            && (1..=MAX_OUTPUTS).contains(&recipe.outputs())
            && (1..=MAX_FEATURES).contains(&recipe.features())
            && (1..=MAX_EXPERTS).contains(&recipe.experts())
            && (1..=MAX_NEIGHBORS).contains(&header.neighbors)
            && (header.neighbors as usize).is_multiple_of(TILE)
            && matches!(header.number_bytes, 4 | 8);
        if !is_sound {
            return Err(Error::Malformed);
        }
        for index in 0..=recipe.experts() {
            let words = specs.with(index, |spec| recipe.words_of(index, spec));
            recipe.filter_words[index] = words.flatten().ok_or(Error::Malformed)? as u32;
        }
        let words = recipe
            .channel_layout()
            .iter()
            .fold(0u64, |sum, &words| sum + words as u64);
        match words * u64::from(header.outputs) <= MAX_WORDS as u64 {
            true => Ok(recipe),
            false => Err(Error::TooLarge),
        }
    }

    fn words_of(&self, index: usize, spec: &Spec) -> Option<usize> {
        let features = self.features();
        let (inputs, scales) = match self.header.views.get(index) {
            _ if index == self.experts() => (self.stacked()..=self.stacked(), 0),
            Some(&view::PLAIN) => (features..=features + 1, 0),
            Some(&view::LEARNED) => (features..=features, 0),
            Some(&view::TUNED) => (features..=features, features),
            _ => return None,
        };
        (inputs.contains(&spec.inputs()) && spec.outputs() == 1).then(|| scales + spec.words())
    }

    /// Reads a saved model, and returns its specs and its state too.
    pub fn parse(mut bytes: &[u8]) -> Result<(Self, Specs<'_>, &[u8]), Error> {
        let header = bytes
            .split_off(..size_of::<Header>())
            .ok_or(Error::Malformed)?;
        let header: Header = bytemuck::pod_read_unaligned(header);
        let length = ((header.experts as usize).min(MAX_EXPERTS) + 1) * Spec::BYTES;
        let specs = Specs::Saved(
            bytes
                .split_off(..length)
                .ok_or(Error::Malformed)?
                .as_chunks()
                .0,
        );
        let recipe = Self::new(header, specs)?;
        match bytes.len() as u64 == recipe.state_words() as u64 * u64::from(header.number_bytes) {
            true => Ok((recipe, specs, bytes)),
            false => Err(Error::Malformed),
        }
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn inputs(&self) -> usize {
        self.header.inputs as usize
    }

    pub fn outputs(&self) -> usize {
        self.header.outputs as usize
    }

    pub fn experts(&self) -> usize {
        self.header.experts as usize
    }

    pub fn features(&self) -> usize {
        let Header {
            inputs,
            outputs,
            input_lags,
            output_lags,
            ..
        } = self.header;
        (inputs * (1 + input_lags) + outputs * output_lags) as usize
    }

    pub fn feeds_back(&self) -> bool {
        self.header.output_lags > 0
    }

    /// The experts', the neighbours' and, with past outputs, the last value.
    pub fn opinions(&self) -> usize {
        self.experts() + 1 + usize::from(self.feeds_back())
    }

    /// The stacker's inputs: the opinions and, with past outputs, the last errors.
    pub fn stacked(&self) -> usize {
        self.opinions() + usize::from(self.feeds_back()) * bank::PAST_ERRORS
    }

    /// One output's errors, losses, neighbours and filters.
    pub(super) fn channel_layout(&self) -> [usize; 4] {
        [
            errors::WORDS,
            self.opinions() + bank::PAST_ERRORS + 2,
            neighbors::words(self.header.neighbors as usize, self.features()),
            self.filter_words.iter().sum::<u32>() as usize,
        ]
    }

    /// The columns with their past, and the outputs' channels.
    pub(super) fn state_layout(&self) -> [usize; 2] {
        [
            columns::words(self),
            self.outputs() * self.channel_layout().iter().sum::<usize>(),
        ]
    }

    /// Each output's report, the row, the features, one view of them, and the neighbours' shares.
    pub(super) fn scratch_layout(&self) -> [usize; 5] {
        let (outputs, features) = (self.outputs(), self.features());
        [
            super::REPORT * outputs,
            self.inputs() + outputs,
            features + 1,
            features,
            self.header.neighbors as usize,
        ]
    }

    /// The numbers worth saving. They come first in the model's memory.
    pub fn state_words(&self) -> usize {
        self.state_layout().iter().sum()
    }

    pub fn words(&self) -> usize {
        self.state_words() + self.scratch_layout().iter().sum::<usize>()
    }
}
