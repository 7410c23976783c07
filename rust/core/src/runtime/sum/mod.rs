//! A trained filter reduced to what predicting needs: Σ weight · κ(x, centre), read in place.

#[cfg(all(feature = "simd", target_arch = "x86_64"))]
mod avx2;
#[cfg(cortex_m4f)]
mod cortex_m4f;
mod decay;
pub mod grid;

use crate::Error;
use crate::format::Fields;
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
        let mut fields = Fields(section);
        let [form, terms] = fields.value::<[u8; 2]>()?.map(usize::from);
        let split = fields.value()?;
        let [inputs, count] = fields.value::<[u32; 2]>()?;
        let (inputs, count) = (inputs as usize, count as usize);
        let form = *Form::ALL.get(form).ok_or(Error::Unsupported)?;
        let (constants, center_words) = match form {
            Form::Polynomial => (4, count.saturating_mul(inputs)),
            Form::Gaussian => (2, count.saturating_mul(inputs)),
            Form::Grid(width) if count % GROUP == 0 => {
                let words = count / GROUP * width.words_per_pair();
                (
                    inputs.saturating_add(3),
                    words.saturating_mul(inputs.div_ceil(2)),
                )
            }
            Form::Grid(_) => return Err(Error::Malformed),
        };
        if inputs == 0 || count == 0 {
            return Err(Error::Malformed);
        }
        Ok(Self {
            form,
            inputs,
            count,
            split,
            constants: fields.slice(constants)?,
            terms: fields.slice(count.saturating_add(1).saturating_mul(terms))?,
            centers: fields.slice(center_words)?,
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

    /// The output that the filter last gave before it was exported.
    pub(super) fn last_output(&self) -> f32 {
        self.constants.get(1).copied().unwrap_or(0.0)
    }

    /// `x` has `inputs` values, and `scratch` has `scratch_words`.
    pub fn predict(&self, x: &[f32], previous: f32, scratch: &mut [f32]) -> Result<f32, Error> {
        let [feedback, _, constants @ ..] = self.constants else {
            return Err(Error::Malformed);
        };
        let sum = match (self.form, constants) {
            (Form::Polynomial, &[offset, degree]) => self.float_sum(|center, rate| {
                let product = center.iter().zip(x).fold(0.0, |sum, (c, x)| sum + c * x);
                num_traits::pow(rate * product + offset, degree as usize)
            }),
            (Form::Gaussian, _) => self.float_sum(|center, rate| {
                let distance = center
                    .iter()
                    .zip(x)
                    .fold(0.0, |sum, (c, x)| sum + (x - c) * (x - c));
                // The cast saturates just short of 64 halvings.
                decay(u64::from((distance * rate * (1 << 26) as f32) as u32) << 6)
            }),
            (Form::Grid(width), [scale, origin @ ..]) => {
                let quanta = bytemuck::must_cast_slice_mut(scratch);
                if grid::quantize(width, x, origin, *scale, quanta) {
                    let is_negative = x.last().is_some_and(|&last| last < 0.0);
                    self.grid_sum(width, bytemuck::must_cast_slice(scratch), is_negative)
                } else {
                    0.0
                }
            }
            _ => return Err(Error::Malformed),
        };
        Ok(sum + feedback * previous)
    }

    /// Adds up `term(rate, weights)` over the bandwidths.
    fn sum_terms(&self, term: impl Fn(u32, &[f32]) -> f32) -> f32 {
        let (mut sum, mut rest) = (0.0, self.terms);
        while let Some((&rate, tail)) = rest.split_first()
            && let Some((weights, tail)) = tail.split_at_checked(self.count)
        {
            sum += term(rate, bytemuck::must_cast_slice(weights));
            rest = tail;
        }
        sum
    }

    fn float_sum(&self, kernel: impl Fn(&[f32], f32) -> f32) -> f32 {
        self.sum_terms(|rate, weights| {
            let (mut sum, mut centers) = (0.0, bytemuck::must_cast_slice(self.centers));
            for weight in weights {
                let center = centers.split_off(..self.inputs).unwrap_or_default();
                sum += weight * kernel(center, f32::from_bits(rate));
            }
            sum
        })
    }

    fn grid_sum(&self, width: Width, pairs: &[u32], is_negative: bool) -> f32 {
        let groups = match usize::from(self.split) {
            split @ 1.. if is_negative => 0..split,
            split => split..self.count / GROUP,
        };
        let first_word = groups.start * pairs.len() * width.words_per_pair();
        self.sum_terms(|rate, weights| {
            let term = Term {
                width,
                pairs,
                centers: self.centers.get(first_word..).unwrap_or_default(),
                weights: weights
                    .as_chunks()
                    .0
                    .get(groups.clone())
                    .unwrap_or_default(),
                rate: rate.min(i32::MAX as u32),
            };
            term.sum()
        })
    }
}
