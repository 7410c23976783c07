//! Writes the kernel sum of a device model. `kafedge_core::runtime::sum` reads it.

use std::f64::consts::LOG2_E;

use kafedge_core::Error;
use kafedge_core::runtime::sum::Form;
use kafedge_core::runtime::sum::grid::{GROUP, MARGIN, RADIUS, Width};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

/// One in a rate with 32 fractional bits.
const FIXED_ONE: f64 = (1u64 << 32) as f64;

/// The points `origin + step · n`, for vectors n of small integers.
#[derive(Clone, Debug)]
pub struct Grid {
    pub width: Width,
    pub origin: Array1<f64>,
    pub step: f64,
}

impl Grid {
    /// The finest grid that holds `centres` with room around them for a Gaussian this wide.
    pub fn around(centers: ArrayView2<'_, f64>, bandwidth: f64, width: Width) -> Self {
        let origin = centers.map_axis(Axis(0), |column| {
            let low = column.fold(f64::INFINITY, |a, &b| a.min(b));
            let high = column.fold(f64::NEG_INFINITY, |a, &b| a.max(b));
            f64::from(low.midpoint(high) as f32)
        });
        let offsets = &centers - &origin;
        let quanta = f64::from(width.quanta_per_step());
        let extent = offsets.fold(0.0, |most, offset| offset.abs().max(most));
        // Rounding can push a centre outwards by half a step along every axis.
        let room = f64::from(RADIUS) - quanta * (origin.len() as f64).sqrt();
        let quantum = f64::max(
            extent / largest_coordinate(width) / quanta,
            reach(offsets.view(), bandwidth) / room,
        );
        // A quantum that makes the rate a whole number loses nothing when the rate is stored.
        let rate_per_square = rate(bandwidth) * FIXED_ONE;
        let quantum = ((rate_per_square * quantum * quantum).ceil() / rate_per_square).sqrt();
        Self {
            width,
            origin,
            step: quantum * quanta,
        }
    }

    /// The nearest points of the grid.
    pub fn round(&self, centers: ArrayView2<'_, f64>) -> Array2<f64> {
        self.coordinates(centers) * self.step + &self.origin
    }

    fn coordinates(&self, centers: ArrayView2<'_, f64>) -> Array2<f64> {
        let largest = largest_coordinate(self.width);
        (&centers - &self.origin)
            .mapv(|offset| (offset / self.step).round().clamp(-largest, largest))
    }

    fn quantum(&self) -> f64 {
        self.step / f64::from(self.width.quanta_per_step())
    }

    /// Whether the runtime's integers can hold this kernel's rate, and every distance that counts.
    fn holds(&self, centers: ArrayView2<'_, f64>, bandwidth: f64) -> bool {
        let offsets = self.coordinates(centers) * self.step;
        reach(offsets.view(), bandwidth) <= f64::from(RADIUS) * self.quantum()
            && rate(bandwidth) * self.quantum().powi(2) < 0.5
    }

    /// The centres in groups, each group a pair of coordinates at a time.
    fn interleave(&self, centers: ArrayView2<'_, f64>, bytes: &mut Vec<u8>) {
        let (count, inputs) = centers.dim();
        let mut padded = Array2::zeros((count.next_multiple_of(GROUP), inputs.next_multiple_of(2)));
        padded
            .slice_mut(s![..count, ..inputs])
            .assign(&self.coordinates(centers));
        for block in padded.exact_chunks((GROUP, 2)) {
            match self.width {
                Width::Int16 => bytes.extend(block.iter().flat_map(|&n| (n as i16).to_le_bytes())),
                Width::Int8 => {
                    for two_centers in block.exact_chunks((2, 2)) {
                        bytes.extend(two_centers.t().iter().map(|n| (n + 128.0) as u8));
                    }
                }
            }
        }
    }
}

fn largest_coordinate(width: Width) -> f64 {
    match width {
        Width::Int8 => i8::MAX.into(),
        Width::Int16 => i16::MAX.into(),
    }
}

/// How far from the origin an input can be and still be near a centre.
fn reach(offsets: ArrayView2<'_, f64>, bandwidth: f64) -> f64 {
    let norms = offsets
        .outer_iter()
        .map(|offset| offset.dot(&offset).sqrt());
    norms.fold(0.0, f64::max) + f64::from(MARGIN) * bandwidth
}

/// Halvings of a Gaussian per unit of squared distance.
fn rate(bandwidth: f64) -> f64 {
    LOG2_E / (2.0 * bandwidth * bandwidth)
}

pub enum Kernel {
    /// (x·c / bandwidth² + offset)^degree
    Polynomial { offset: f64, degree: u32 },
    /// With `f32` centres unless there is a grid.
    Gaussian(Option<Grid>),
}

/// Σ weight · κ(x, centre) + feedback · the previous output.
pub struct Sum<'a> {
    pub kernel: Kernel,
    pub bandwidths: &'a [f64],
    pub centers: ArrayView2<'a, f64>,
    /// A row a centre, and a column a bandwidth.
    pub weights: ArrayView2<'a, f64>,
    pub feedback: f64,
    pub previous: f64,
    /// On a grid, if not 0: so many groups of centres serve a negative last input, and no other.
    pub split: u16,
}

#[derive(Debug, thiserror::Error)]
pub enum EncodeError {
    #[error("no grid of integers spans these centres with a bandwidth of {0}: use f32")]
    Bandwidth(f64),
    #[error("the filter holds a number that is too large for float32")]
    Overflow,
    #[error("the filter cannot be written: {0}")]
    Shape(Error),
}

impl Sum<'_> {
    /// The payload of the `KSUM` section.
    pub fn encode(&self) -> Result<Vec<u8>, EncodeError> {
        let (count, inputs) = self.centers.dim();
        let mut constants = vec![self.feedback, self.previous];
        let (form, padded) = match &self.kernel {
            Kernel::Polynomial { offset, degree } => {
                constants.extend([*offset, f64::from(*degree)]);
                (Form::Polynomial, count)
            }
            Kernel::Gaussian(None) => (Form::Gaussian, count),
            Kernel::Gaussian(Some(grid)) if grid.origin.len() == inputs => {
                constants.push(grid.quantum().recip());
                constants.extend(&grid.origin);
                (Form::Grid(grid.width), count.next_multiple_of(GROUP))
            }
            Kernel::Gaussian(Some(_)) => return Err(EncodeError::Shape(Error::WrongWidth)),
        };
        if self.weights.dim() != (count, self.bandwidths.len()) {
            return Err(EncodeError::Shape(Error::WrongWidth));
        }

        let too_large = |_| EncodeError::Shape(Error::TooLarge);
        let number = Form::ALL.iter().take_while(|&&other| other != form).count() as u8;
        let mut bytes = vec![number, self.bandwidths.len().try_into().map_err(too_large)?];
        bytes.extend(self.split.to_le_bytes());
        for size in [inputs, padded] {
            bytes.extend(u32::try_from(size).map_err(too_large)?.to_le_bytes());
        }
        put_floats(&mut bytes, &constants)?;
        for (&bandwidth, weights) in self.bandwidths.iter().zip(self.weights.columns()) {
            self.put_rate(&mut bytes, bandwidth)?;
            put_floats(&mut bytes, weights)?;
            put_floats(&mut bytes, &[0.0; GROUP][..padded - count])?;
        }
        match &self.kernel {
            Kernel::Gaussian(Some(grid)) => grid.interleave(self.centers, &mut bytes),
            _ => put_floats(&mut bytes, self.centers)?,
        }
        Ok(bytes)
    }

    fn put_rate(&self, bytes: &mut Vec<u8>, bandwidth: f64) -> Result<(), EncodeError> {
        match &self.kernel {
            Kernel::Polynomial { .. } => put_floats(bytes, &[bandwidth.powi(-2)]),
            Kernel::Gaussian(None) => put_floats(bytes, &[rate(bandwidth)]),
            Kernel::Gaussian(Some(grid)) if grid.holds(self.centers, bandwidth) => {
                let rate = rate(bandwidth) * grid.quantum().powi(2) * FIXED_ONE;
                bytes.extend((rate.round() as u32).to_le_bytes());
                Ok(())
            }
            Kernel::Gaussian(Some(_)) => Err(EncodeError::Bandwidth(bandwidth)),
        }
    }
}

fn put_floats<'a>(
    bytes: &mut Vec<u8>,
    values: impl IntoIterator<Item = &'a f64>,
) -> Result<(), EncodeError> {
    for &value in values {
        if !(value as f32).is_finite() {
            return Err(EncodeError::Overflow);
        }
        bytes.extend((value as f32).to_le_bytes());
    }
    Ok(())
}
