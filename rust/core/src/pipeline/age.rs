//! An age with all the digits of an `f64`, on processors that only have `f32` arithmetic.
//!
//! An `f32` stops growing after 2²⁴ ticks, which is 19 days at ten a second.

use bytemuck::{Pod, Zeroable};

/// An `f32` difference of ages is good to 11 bits while it is this share of them.
const COARSE: f32 = 1.0 / 4096.0;
const SIGN_AND_EXPONENT: u32 = 0xFF80_0000;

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

impl From<f64> for Age {
    fn from(age: f64) -> Self {
        let near = age as f32;
        let rest = match near.is_normal() {
            true => age.to_bits().wrapping_sub(f64::from(near).to_bits()) as i32,
            false => 0,
        };
        Self { near, rest }
    }
}

impl From<Age> for f64 {
    fn from(age: Age) -> Self {
        let near = Self::from(age.near).to_bits();
        Self::from_bits(near.wrapping_add_signed(age.rest.into()))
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
