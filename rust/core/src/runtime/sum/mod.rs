//! A trained filter reduced to what predicting needs: Σ weight · κ(x, centre), read in place.

#[cfg(all(feature = "simd", target_arch = "x86_64"))]
mod avx2;
#[cfg(cortex_m4f)]
mod cortex_m4f;
mod decay;
pub mod grid;

use bytemuck::{must_cast_slice, must_cast_slice_mut, try_cast_slice};

use crate::Error;
use decay::decay;
use grid::{GROUP, Term, Width};

/// The kernel, and how its centres are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// (rate · x·c + offset)^degree. A linear filter is one centre of degree 1.
    Polynomial,
    /// 2^(−rate · ‖x − c‖²) with `f32` centres.
    Gaussian,
    /// The same with integer centres.
    Grid(Width),
}

impl Form {
    /// A form's position here is its number in a file.
    pub const ALL: [Self; 4] = [
        Self::Polynomial,
        Self::Gaussian,
        Self::Grid(Width::Int16),
        Self::Grid(Width::Int8),
    ];
}

#[derive(Clone, Copy)]
pub struct KernelSum<'a> {
    form: Form,
    inputs: usize,
    count: usize,
    /// If not 0: so many groups of centres serve a negative last input, and the rest any other.
    split: u16,
    /// The feedback weight, the output that the first call feeds back, then the form's own.
    constants: &'a [f32],
    /// For each bandwidth, its rate and then its weights.
    terms: &'a [u32],
    centers: &'a [u32],
}

impl<'a> KernelSum<'a> {
    pub(super) const EMPTY: Self = Self {
        form: Form::Gaussian,
        inputs: 0,
        count: 0,
        split: 0,
        constants: &[],
        terms: &[],
        centers: &[],
    };

    pub fn parse(section: &'a [u8]) -> Result<Self, Error> {
        if (section.first()).is_some_and(|&form| usize::from(form) >= Form::ALL.len()) {
            return Err(Error::Unsupported);
        }
        let words = try_cast_slice(section).ok();
        words.and_then(Self::read).ok_or(Error::Malformed)
    }

    #[inline(never)]
    pub(crate) fn read(words: &'a [u32]) -> Option<Self> {
        let (&[head, inputs, count], mut rest) = words.split_first_chunk()?;
        let (inputs, count) = (inputs as usize, count as usize);
        // Each takes a word at least, and so no sum below overflows.
        if inputs.min(count) == 0 || inputs.max(count) > rest.len() {
            return None;
        }
        let [form, terms, ..] = head.to_le_bytes().map(usize::from);
        let form = *Form::ALL.get(form)?;
        let (constants, rows, row_words) = match form {
            Form::Polynomial => (4, count, inputs),
            Form::Gaussian => (2, count, inputs),
            Form::Grid(_) if count % GROUP != 0 => return None,
            Form::Grid(width) => {
                let rows = count / GROUP * width.words_per_pair();
                (inputs + 3, rows, inputs.div_ceil(2))
            }
        };
        Some(Self {
            form,
            inputs,
            count,
            split: (head >> 16) as u16,
            constants: must_cast_slice(rest.split_off(..constants)?),
            terms: rest.split_off(..(count + 1).checked_mul(terms)?)?,
            centers: rest.get(..rows.checked_mul(row_words)?)?,
        })
    }

    pub fn form(&self) -> Form {
        self.form
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    pub fn scratch_words(&self) -> usize {
        match self.form {
            Form::Grid(_) => self.inputs.div_ceil(2),
            _ => 0,
        }
    }

    /// Whether an output owes nothing to the one before, even if that overflowed.
    pub fn is_memoryless(&self) -> bool {
        self.form != Form::Polynomial && self.constants.first() == Some(&0.0)
    }

    /// The output that the filter last gave before it was exported.
    pub(super) fn last_output(&self) -> f32 {
        self.constants.get(1).copied().unwrap_or(0.0)
    }

    /// `x` has `inputs` values, and `scratch` has `scratch_words`.
    #[inline(never)]
    pub fn predict(&self, x: &[f32], previous: f32, scratch: &mut [f32]) -> Result<f32, Error> {
        let [feedback, _, constants @ ..] = self.constants else {
            return Err(Error::Malformed);
        };
        let (mut sum, mut terms) = (0.0, self.terms);
        if let (Form::Grid(width), [scale, origin @ ..]) = (self.form, constants)
            && !grid::quantize(width, x, origin, *scale, must_cast_slice_mut(scratch))
        {
            terms = &[];
        }
        while let Some([rate, weights @ ..]) = terms.split_off(..self.count + 1) {
            let weights = must_cast_slice(weights);
            sum += match self.form {
                Form::Grid(width) => {
                    self.grid_sum(width, x, must_cast_slice(scratch), *rate, weights)
                }
                _ => self.float_sum(x, f32::from_bits(*rate), weights),
            };
        }
        Ok(sum + feedback * previous)
    }

    #[inline(never)]
    fn float_sum(&self, x: &[f32], rate: f32, weights: &[f32]) -> f32 {
        let (mut sum, mut centers) = (0.0, must_cast_slice::<_, f32>(self.centers));
        for weight in weights {
            let Some(center) = centers.split_off(..self.inputs) else {
                break;
            };
            let pairs = center.iter().zip(x);
            let kernel = if let &[_, _, offset, degree] = self.constants {
                let product = pairs.fold(0.0, |sum, (c, x)| sum + c * x);
                num_traits::pow(rate * product + offset, degree as usize)
            } else {
                let distance = pairs.fold(0.0, |sum, (c, x)| sum + (x - c) * (x - c));
                // The cast saturates just short of 64 halvings.
                decay(u64::from((distance * rate * (1 << 26) as f32) as u32) << 6)
            };
            sum += weight * kernel;
        }
        sum
    }

    #[inline(never)]
    fn grid_sum(&self, width: Width, x: &[f32], pairs: &[u32], rate: u32, weights: &[f32]) -> f32 {
        let is_negative = x.last().is_some_and(|&last| last < 0.0);
        let groups = match usize::from(self.split) {
            split @ 1.. if is_negative => 0..split,
            split => split..self.count / GROUP,
        };
        let first_word = groups.start * pairs.len() * width.words_per_pair();
        let term = Term {
            width,
            pairs,
            centers: self.centers.get(first_word..).unwrap_or_default(),
            weights: weights.as_chunks().0.get(groups).unwrap_or_default(),
            rate: rate.min(i32::MAX as u32),
        };
        term.sum()
    }
}
