//! An age with all the digits of an `f64`, on processors that only have `f32` arithmetic.
//!
//! An `f32` stops growing after 2²⁴ ticks, which is 19 days at ten a second.

use bytemuck::{Pod, Zeroable};

/// An `f32` difference of ages is good to 11 bits while it is this share of them.
const COARSE: f32 = 1.0 / 4096.0;
const SIGN_AND_EXPONENT: u32 = 0xFF80_0000;
/// What an `f64` has beyond an `f32`: bits of fraction, and bias in the place of the exponent.
const EXTRA_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
const EXTRA_BIAS: u64 = (1023 - 127) << 23;

/// The age of a unit, from an `f32` or an `f64`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Age {
    /// The nearest `f32`.
    pub(crate) near: f32,
    /// The `f64`'s bits, less those of `near` as an `f64`.
    rest: i32,
}

impl From<f32> for Age {
    fn from(near: f32) -> Self {
        Self { near, rest: 0 }
    }
}

// By hand, since the compiler's conversions would cost a device 450 bytes more.
impl From<f64> for Age {
    fn from(age: f64) -> Self {
        let bits = age.abs().to_bits();
        // To the nearest, and a tie to the even one.
        let rounded = (bits + (1 << (EXTRA_BITS - 1)) - 1 + (bits >> EXTRA_BITS & 1)) >> EXTRA_BITS;
        let (size, rest) = match rounded.saturating_sub(EXTRA_BIAS) {
            ..0x80_0000 => (0, 0),
            size @ ..0x7F80_0000 => (size as u32, bits.wrapping_sub(rounded << EXTRA_BITS) as i32),
            _ => (f32::INFINITY.to_bits(), 0),
        };
        let near = f32::from_bits(size | u32::from(age.is_sign_negative()) << 31);
        Self { near, rest }
    }
}

impl From<Age> for f64 {
    fn from(Age { near, rest }: Age) -> Self {
        let size = match u64::from(near.abs().to_bits()) {
            0 => 0,
            size => ((size + EXTRA_BIAS) << EXTRA_BITS).wrapping_add_signed(rest.into()),
        };
        Self::from_bits(size | u64::from(near.is_sign_negative()) << 63)
    }
}

impl Age {
    /// The time from `earlier`. The further digits count only where they are needed, so that an
    /// `f32` age and an `f64` one give the same bits for as long as the `f32` serves.
    #[inline(never)]
    pub(super) fn since(self, earlier: Self) -> f32 {
        let coarse = self.near - earlier.near;
        match coarse.abs() > COARSE * self.near.abs() {
            true => coarse,
            false => coarse + (self.excess() - earlier.excess()),
        }
    }

    /// The age less `near`.
    fn excess(self) -> f32 {
        // An age that was rounded up to a power of two has the exponent below it.
        let inside = self.near.to_bits().wrapping_add_signed(self.rest >> 31);
        f32::from_bits(inside & SIGN_AND_EXPONENT) * (self.rest as f32 * f64::EPSILON as f32)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::Age;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..Default::default() })]

        #[test]
        fn rounds_as_the_processor_does(age in prop_oneof![any::<f64>(), any::<i32>().prop_map(f64::from)]) {
            let near = Age::from(age).near;
            prop_assert!(near == age as f32 || (near == 0.0 && (age as f32).is_subnormal()));
            prop_assert!(!near.is_normal() || f64::from(Age::from(age)) == age);
            prop_assert!(!Age::from(f64::NAN).near.is_finite());
        }

        #[test]
        fn keeps_every_bit_and_tells_ten_readings_a_second_apart_for_ten_years(
            // Around a power of two, an `f32`'s spacing changes.
            seconds in prop_oneof![1.0..3.2e8, (-20.0..20.0).prop_map(|off| 2f64.powi(28) + off)],
            unit in prop_oneof![Just(1.0), Just(3600.0), Just(-86_400.0)],
        ) {
            let (before, age): (f64, f64) = (seconds / unit, (seconds + 0.1) / unit);
            prop_assert_eq!(f64::from(Age::from(age)), age);
            let elapsed = f64::from(Age::from(age).since(before.into())) * unit;
            prop_assert!((elapsed - 0.1).abs() < 1e-4, "{elapsed}");
        }
    }
}
