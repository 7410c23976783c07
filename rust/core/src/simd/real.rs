//! `f32` and `f64` behind one trait.

use core::{fmt::Debug, slice};

use bytemuck::Pod;
use num_traits::{Float, NumAssign};
use pulp::Simd;

use super::exp2::taylor_series;

/// The floating-point type that a filter computes in.
pub trait Real: Float + NumAssign + Pod + Debug + Send + Sync + Registers {
    /// The smallest pivot of a kernel matrix, relative to its diagonal, that is not rounding noise.
    const RESOLUTION: Self;
    /// The smallest ALD threshold that keeps a Gaussian dictionary sound in any order of samples.
    const LEAST_THRESHOLD: Self;
    /// The largest input: sums of its squares stay finite.
    const LIMIT: Self;

    fn of(value: f64) -> Self;
    fn wide(self) -> f64;
    /// Counters live among a filter's other numbers, and stay far below 2²⁴.
    fn from_count(count: usize) -> Self;
    fn to_count(self) -> usize;
}

macro_rules! register_operations {
    ($($name:ident($($argument:ident),+);)+) => {$(
        fn $name<S: Simd>(simd: S, $($argument: Self::Register<S>),+) -> Self::Register<S>;
    )+};
    ($($name:ident($($argument:ident),+) = $pulp:ident;)+) => {$(
        #[inline(always)]
        fn $name<S: Simd>(simd: S, $($argument: Self::Register<S>),+) -> Self::Register<S> {
            simd.$pulp($($argument),+)
        }
    )+};
}

/// `pulp` names each operation after its type; this makes them generic.
#[doc(hidden)]
pub trait Registers: Sized + 'static {
    type Register<S: Simd>: Pod;
    /// Enough terms of 2ˣ for full precision on [−½, ½], highest power first.
    const EXP2_SERIES: &'static [Self];
    const EXPONENT_BIAS: Self;
    /// Adding this rounds a number to an integer, left in the low bits of the mantissa.
    const ROUNDER: Self;

    fn splat<S: Simd>(simd: S, value: Self) -> Self::Register<S>;
    fn total<S: Simd>(simd: S, register: Self::Register<S>) -> Self;
    fn low_bits_to_exponent<S: Simd>(register: Self::Register<S>) -> Self::Register<S>;
    /// From runs of four numbers to a register for each place in a run. The runs take the lanes in
    /// some fixed order.
    fn deinterleave<S: Simd>(simd: S, runs: [Self::Register<S>; 4]) -> [Self::Register<S>; 4];
    fn interleave<S: Simd>(simd: S, places: [Self::Register<S>; 4]) -> [Self::Register<S>; 4];
    register_operations! {
        plus(a, b); minus(a, b); times(a, b); larger(a, b); smaller(a, b);
        times_plus(a, b, c); less_product(a, b, c);
    }
}

macro_rules! real {
    ($float:ty, $bits:ty, $register:ident, $terms:literal,
     $resolution:literal, $threshold:literal, $limit:literal,
     $splat:ident $sum:ident $add:ident $sub:ident $mul:ident $max:ident $min:ident
     $mul_add:ident $mul_sub:ident $deinterleave:ident $interleave:ident) => {
        impl Real for $float {
            const RESOLUTION: Self = $resolution;
            const LEAST_THRESHOLD: Self = $threshold;
            const LIMIT: Self = $limit;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn from_count(count: usize) -> Self {
                count as u32 as Self
            }
            #[inline(always)]
            fn to_count(self) -> usize {
                self as u32 as usize
            }
        }

        impl Registers for $float {
            type Register<S: Simd> = S::$register;
            const EXP2_SERIES: &'static [Self] = &taylor_series!($float, $terms);
            const EXPONENT_BIAS: Self = (Self::MAX_EXP - 1) as Self;
            const ROUNDER: Self = 1.5 / Self::EPSILON;

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$register {
                simd.$splat(value)
            }
            #[inline(always)]
            fn total<S: Simd>(simd: S, register: S::$register) -> Self {
                simd.$sum(register)
            }
            #[inline(always)]
            fn low_bits_to_exponent<S: Simd>(mut register: S::$register) -> S::$register {
                for lane in bytemuck::cast_slice_mut::<_, $bits>(slice::from_mut(&mut register)) {
                    *lane <<= Self::MANTISSA_DIGITS - 1;
                }
                register
            }
            #[inline(always)]
            fn deinterleave<S: Simd>(simd: S, runs: [S::$register; 4]) -> [S::$register; 4] {
                simd.$deinterleave(runs)
            }
            #[inline(always)]
            fn interleave<S: Simd>(simd: S, places: [S::$register; 4]) -> [S::$register; 4] {
                simd.$interleave(places)
            }
            register_operations! {
                plus(a, b) = $add; minus(a, b) = $sub; times(a, b) = $mul;
                larger(a, b) = $max; smaller(a, b) = $min;
                times_plus(a, b, c) = $mul_add; less_product(a, b, c) = $mul_sub;
            }
        }
    };
}

real!(f32, u32, f32s, 7, 3e-5, 2e-3, 1e15,
    splat_f32s reduce_sum_f32s add_f32s sub_f32s mul_f32s max_f32s min_f32s
    mul_add_e_f32s negate_mul_add_e_f32s deinterleave_shfl_f32s interleave_shfl_f32s);
real!(f64, u64, f64s, 13, 1e-11, 1e-6, 1e150,
    splat_f64s reduce_sum_f64s add_f64s sub_f64s mul_f64s max_f64s min_f64s
    mul_add_e_f64s negate_mul_add_e_f64s deinterleave_shfl_f64s interleave_shfl_f64s);
