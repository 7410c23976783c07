//! The vector primitives, written once over `pulp` and dispatched at run time.

mod exp2;
mod real;
mod rotation;
mod vectors;

pub(crate) use exp2::{exp, exp2};
pub use real::Real;
pub(crate) use rotation::Rotation;
pub(crate) use vectors::Vectors;

/// The bytes in a long vector: see [`Cpu::for_vectors`].
pub(crate) const LONG: usize = 1024;

/// The instruction set that a filter runs on.
#[derive(Clone, Copy, Debug)]
pub struct Cpu(pub(crate) pulp::Arch);

impl Cpu {
    /// Scalar arithmetic in a fixed order, with no fused multiply-add: the same bits everywhere.
    pub const PORTABLE: Self = Self(pulp::Arch::Scalar);

    /// The widest vectors that this processor has: AVX-512, AVX2 with FMA, or NEON.
    #[cfg(feature = "simd")]
    pub fn detect() -> Self {
        Self(pulp::Arch::new())
    }

    pub(crate) fn has_avx512(self) -> bool {
        core::mem::discriminant(&self.0) != core::mem::discriminant(&self.up_to_avx2().0)
    }

    /// The same, without AVX-512.
    #[inline(always)]
    pub fn up_to_avx2(self) -> Self {
        match self.0 {
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            pulp::Arch::V4(simd) => Self(pulp::Arch::V3(*simd)),
            _ => self,
        }
    }

    /// AVX-512 repays its longer sums across lanes only on vectors of at least this many bytes.
    #[inline(always)]
    pub(crate) fn for_vectors<T>(self, len: usize, bytes: usize) -> Self {
        match len * size_of::<T>() < bytes {
            true => self.up_to_avx2(),
            false => self,
        }
    }

    pub fn dot<T: Real>(self, a: &[T], b: &[T]) -> T {
        dispatch!(self, |v| v.dot(a, b))
    }

    /// The dot product of a vector with itself, as fast as memory can deliver it.
    pub fn square_length<T: Real>(self, values: &[T]) -> T {
        dispatch!(widest self.for_vectors::<T>(values.len(), LONG), |v| v.dot(values, values))
    }

    /// `y += scale * x`.
    pub fn add_scaled<T: Real>(self, y: &mut [T], scale: T, x: &[T]) {
        dispatch!(self, |v| v.add_scaled([y], [[scale]], [x]));
    }

    /// The first smallest value and its place.
    pub fn least<T: Real>(self, values: &[T]) -> Option<(usize, T)> {
        dispatch!(self, |v| v.least(values))
    }
}

/// Compiles the body once for each instruction set, and runs the one for this [`Cpu`].
///
/// Whatever the body calls must be `#[inline(always)]`, or it is built for the baseline.
/// Only `widest` uses AVX-512, which short vectors gain nothing from.
macro_rules! dispatch {
    (widest $cpu:expr, |$vectors:ident| $body:expr) => {
        match $cpu.0 {
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            pulp::Arch::V4(simd) => $crate::simd::dispatch!(@on simd, $vectors, $body),
            _ => $crate::simd::dispatch!($cpu, |$vectors| $body),
        }
    };
    ($cpu:expr, |$vectors:ident| $body:expr) => {
        match $cpu.up_to_avx2().0 {
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            pulp::Arch::V3(simd) => $crate::simd::dispatch!(@on simd, $vectors, $body),
            #[cfg(all(feature = "simd", target_arch = "aarch64"))]
            pulp::Arch::Neon(simd) => $crate::simd::dispatch!(@on simd, $vectors, $body),
            _ => $crate::simd::dispatch!(@on pulp::Scalar, $vectors, $body),
        }
    };
    (@on $simd:expr, $vectors:ident, $body:expr) => {
        pulp::Simd::vectorize(
            $simd,
            $crate::simd::once(
                #[inline(always)]
                || {
                    let $vectors = $crate::simd::Vectors::<T, _>::new($simd);
                    $body
                },
            ),
        )
    };
}
pub(crate) use dispatch;

/// A loop of at most four turns, written out: a device is built for size, which unrolls nothing.
macro_rules! unrolled {
    ($index:ident < $count:ident, $body:expr) => {{
        const { assert!($count <= 4) };
        $crate::simd::unrolled!($index < $count, $body, 0 1 2 3);
    }};
    ($index:ident < $count:ident, $body:expr, $($turn:literal)+) => {$(
        if const { $count > $turn } {
            let $index = $turn;
            $body;
        }
    )+};
}
pub(crate) use unrolled;

/// A closure of any other kind is called through a shim, which need not be inlined.
#[inline(always)]
pub(crate) fn once<Output, F: FnOnce() -> Output>(closure: F) -> F {
    closure
}
