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
    let fraction = i64::from(t as u32 >> 1);
    let horner =
        |sum: i32, coefficient: i32| coefficient + ((i64::from(sum) * fraction) >> 32) as i32;
    let [c0, c1, c2, c3, c4, c5] = POLYNOMIAL;
    let bits = horner(horner(horner(horner(horner(c5, c4), c3), c2), c1), c0);
    f32::from_bits(bits as u32 - (halvings << 23))
}

#[cfg(test)]
mod tests {
    use super::decay;

    #[test]
    fn matches_exp2_over_its_whole_range() {
        for t in (0..64 << 32).step_by(999_983) {
            let exact = num_traits::Float::exp2(-(t as f64) / 4_294_967_296.0);
            assert!((f64::from(decay(t)) / exact - 1.0).abs() < 2.1e-7, "{t}");
        }
    }

    #[test]
    fn stays_negligible_past_its_range() {
        assert!((0.0..1.1e-19).contains(&decay(u64::MAX)));
    }
}
