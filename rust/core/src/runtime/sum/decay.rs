//! 2⁻ᵗ in integers: nine one-cycle instructions on a Cortex-M4, and the same bits everywhere.

/// The minimax polynomial for 2⁻ᶠ on [0, 1), lowest power first. Coefficient k is scaled by 2²⁴⁺ᵏ,
/// and the first also carries the exponent bias, so that the sum is the bits of an `f32`.
pub(super) const POLYNOMIAL: [i32; 6] = [
    16_777_215 + (125 << 23),
    -23_257_994,
    16_117_683,
    -7_419_518,
    2_466_550,
    -504_008,
];

/// Results stay above 2⁻⁶⁴: negligible, yet far from the subnormals that slow a host down.
pub(super) const MOST_HALVINGS: u32 = 63;

/// 2⁻ᵗ for `t` with 32 fractional bits, within 2.1 parts in 10⁷.
#[inline(always)]
pub(super) fn decay(t: u64) -> f32 {
    let halvings = ((t >> 32) as u32).min(MOST_HALVINGS);
    let horner = |sum: i32, coefficient: i32| coefficient + high_product(sum, t as u32 >> 1);
    let [c0, c1, c2, c3, c4, c5] = POLYNOMIAL;
    let bits = horner(horner(horner(horner(horner(c5, c4), c3), c2), c1), c0);
    f32::from_bits(bits as u32 - (halvings << 23))
}

/// A Cortex-M0 multiplies only into 32 bits, and the compiler's way round that is a slow call.
const HAS_LONG_MULTIPLY: bool = !cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));

#[inline(always)]
fn high_product(sum: i32, fraction: u32) -> i32 {
    match HAS_LONG_MULTIPLY {
        true => ((i64::from(sum) * i64::from(fraction as i32)) >> 32) as i32,
        false => high_product_by_halves(sum, fraction),
    }
}

/// For a `sum` within ±2²⁵, and a `fraction` under 2³¹.
#[inline(always)]
fn high_product_by_halves(sum: i32, fraction: u32) -> i32 {
    let (high, low) = (sum >> 16, sum as u32 & 0xffff);
    let (upper, lower) = (fraction >> 16, fraction & 0xffff);
    let middle = low * upper + ((low * lower) >> 16);
    // Moved down by 2³⁰, the sum of the middle products fits an `i32`.
    let middle = middle.wrapping_sub(1 << 30) as i32 + high * lower as i32;
    high * upper as i32 + (middle >> 16) + (1 << 14)
}

/// The `t` of [`decay`] for a squared distance.
#[inline(always)]
pub(super) fn halvings(distance: u32, rate: u32) -> u64 {
    match !HAS_LONG_MULTIPLY && rate < 1 << 16 {
        true => product_by_halves(distance, rate),
        false => u64::from(distance) * u64::from(rate),
    }
}

/// For a `rate` under 2¹⁶.
#[inline(always)]
fn product_by_halves(distance: u32, rate: u32) -> u64 {
    let high = ((distance >> 16) * rate + (((distance & 0xffff) * rate) >> 16)) >> 16;
    u64::from(high) << 32 | u64::from(distance.wrapping_mul(rate))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_exp2_over_its_whole_range() {
        for t in (0..64 << 32).step_by(999_983) {
            let exact = num_traits::Float::exp2(-(t as f64) / 4_294_967_296.0);
            assert!((f64::from(decay(t)) / exact - 1.0).abs() < 2.1e-7, "{t}");
        }
    }

    #[test]
    fn products_by_halves_are_exact() {
        let scattered = (1..1000u32).map(|at| at.wrapping_mul(0x9e37_79b9));
        let words = || {
            scattered
                .clone()
                .chain([0, 1 << 31, u32::MAX >> 1, u32::MAX])
        };
        for (a, b) in words().flat_map(|a| words().map(move |b| (a, b))) {
            let (sum, fraction) = (a as i32 >> 6, b >> 1);
            assert_eq!(
                high_product_by_halves(sum, fraction),
                high_product(sum, fraction)
            );
            assert_eq!(product_by_halves(a, b >> 16), halvings(a, b >> 16));
        }
    }

    #[test]
    fn stays_negligible_past_its_range() {
        assert!((0.0..1.1e-19).contains(&decay(u64::MAX)));
    }
}
