//! The kernel functions.

use core::f64::consts::LOG2_E;

use crate::simd::{Cpu, Real};
use crate::spec::{MAX_BANDWIDTHS, Param, Spec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelKind {
    /// exp(−‖x − c‖² / 2h²)
    Gaussian,
    /// (x·c / h² + offset)^degree
    Polynomial,
    /// x·c
    Linear,
}

impl KernelKind {
    /// In the order of their stored codes.
    pub const ALL: [Self; 3] = [Self::Gaussian, Self::Polynomial, Self::Linear];
    pub const NAMES: &[&str] = &["gaussian", "polynomial", "linear"];
}

/// A kernel with its constants ready for use. The linear kernel is the polynomial of degree 1.
#[derive(Clone, Copy)]
pub(crate) struct Kernel<T> {
    pub gaussian: bool,
    /// What multiplies the squared distance (in base 2) or the dot product, for each bandwidth.
    pub scales: [T; MAX_BANDWIDTHS],
    pub bands: usize,
    pub offset: T,
    pub degree: usize,
}

impl<T: Real> Kernel<T> {
    pub fn new(spec: &Spec) -> Self {
        let kind = spec.kernel();
        let mut scales = [T::one(); MAX_BANDWIDTHS];
        for (scale, &bandwidth) in scales.iter_mut().zip(spec.bandwidths()) {
            let square = T::of(bandwidth) * T::of(bandwidth);
            match kind {
                KernelKind::Gaussian => *scale = T::of(-0.5 * LOG2_E) / square,
                KernelKind::Polynomial => *scale = square.recip(),
                KernelKind::Linear => {}
            }
        }
        let (offset, degree) = match kind {
            KernelKind::Polynomial => (spec.get(Param::Offset), spec.count(Param::Degree)),
            _ => (T::zero(), 1),
        };
        Self {
            gaussian: kind == KernelKind::Gaussian,
            scales,
            bands: spec.bandwidths().len(),
            offset,
            degree,
        }
    }

    /// κ(c, c), for a point of this squared length.
    pub fn diagonal(&self, band: usize, square_length: impl FnOnce() -> T) -> T {
        if self.gaussian {
            return T::one();
        }
        let base = square_length() * self.scales[band] + self.offset;
        (1..self.degree).fold(base, |power, _| power * base)
    }

    pub fn of_itself(&self, cpu: Cpu, band: usize, x: &[T]) -> T {
        self.diagonal(band, || cpu.dot(x, x))
    }
}
