//! IEEE 754 single precision in integers, rounding to the nearest and ties to even.
//!
//! Each function takes and gives the bits of `f32`s. The common case runs straight through, with no
//! 64-bit shift and no count of leading zeros, which the small cores lack.

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0xff << 23;
const NAN: u32 = INFINITY | 1 << 22;
/// The implicit bit of a significand, and one step of the exponent.
const ONE: u32 = 1 << 23;

/// It has no division, and multiplies only into 32 bits.
const IS_CORTEX_M0: bool = cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));

#[inline(always)]
fn exponent(x: u32) -> u32 {
    x << 1 >> 24
}

#[inline(always)]
fn is_normal(exponent: u32) -> bool {
    exponent.wrapping_sub(1) < 254
}

/// Of a normal number, with its implicit bit at the top of the word.
#[inline(always)]
fn significand(x: u32) -> u32 {
    x << 8 | SIGN
}

/// Rounds by the `rest` that was cut off, in which the top bit is half a step.
/// A carry runs on into the exponent, as it should.
#[inline(always)]
fn round(cut: u32, rest: u32) -> u32 {
    cut + u32::from(rest | cut & 1 > SIGN)
}

#[inline(always)]
pub fn add(a: u32, b: u32) -> u32 {
    if a << 1 < b << 1 {
        add_ordered(b, a)
    } else {
        add_ordered(a, b)
    }
}

/// `a` is the larger in size.
#[inline(always)]
fn add_ordered(a: u32, b: u32) -> u32 {
    let shift = exponent(a) - exponent(b);
    if shift > 25 {
        return a;
    } else if !(52..254).contains(&exponent(a)) {
        return add_extremes(a, b);
    }
    // The addend goes straight onto the bits of `a`, which is right if the exponent stays.
    let addend = significand(b) >> 8;
    let (addend, rest) = (addend >> shift, addend << 1 << (31 - shift));
    if (a ^ b) & SIGN == 0 {
        let sum = a + addend;
        if sum >> 23 == a >> 23 {
            return round(sum, rest);
        }
        let next = ((a >> 23) + 1) << 23;
        return round(next + ((sum - next) >> 1), sum << 31 | rest >> 1);
    }
    let (difference, rest) = (a - addend - u32::from(rest != 0), rest.wrapping_neg());
    if difference >> 23 == a >> 23 {
        return round(difference, rest);
    }
    let mut base = ((a >> 23) - 1) << 23;
    let mut difference = (difference - base) << 1 | rest >> 31;
    if difference >= ONE {
        return round(base - ONE + difference, rest << 1);
    } else if difference == 0 {
        return 0;
    }
    // So much cancels only if nothing was cut off.
    difference <<= 8;
    while difference < SIGN {
        (difference, base) = (difference << 1, base - ONE);
    }
    base - ONE + (difference >> 8)
}

/// Scales them to where nothing overflows or underflows, which is exact, and the sum back.
#[inline(never)]
fn add_extremes(a: u32, b: u32) -> u32 {
    let power = |exponent: i32| ((127 + exponent) as u32) << 23;
    let scale = match a & !SIGN {
        0 => return a & b,
        INFINITY.. => return if a ^ b == SIGN { NAN } else { a },
        size if size < power(0) => 80,
        _ => -2,
    };
    let (a, b) = (multiply_any(a, power(scale)), multiply_any(b, power(scale)));
    multiply_any(add_ordered(a, b), power(-scale))
}

/// The number with this biased `exponent`, whose significand starts at the top bit of `high`.
/// `low` is not zero if anything follows that word, and is under 2²⁴.
#[inline(always)]
fn pack(sign: u32, exponent: i32, high: u32, low: u32) -> u32 {
    if !is_normal(exponent as u32) {
        return pack_extreme(sign, exponent, high | u32::from(low != 0));
    }
    round(
        sign + ((exponent as u32 - 1) << 23) + (high >> 8),
        high << 24 | low,
    )
}

#[cold]
#[inline(never)]
fn pack_extreme(sign: u32, exponent: i32, high: u32) -> u32 {
    match exponent {
        1.. => sign | INFINITY,
        -22..=0 => round(sign | high >> (9 - exponent), high << (23 + exponent)),
        -23 => round(sign, high),
        _ => sign,
    }
}

/// The exponent and the significand of a finite number that is not zero.
fn unpack(x: u32) -> (i32, u32) {
    let (mut exponent, mut high) = (exponent(x) as i32, significand(x));
    if exponent == 0 {
        (exponent, high) = (1, x << 8);
        while high < SIGN {
            (exponent, high) = (exponent - 1, high << 1);
        }
    }
    (exponent, high)
}

#[inline(always)]
pub fn multiply(a: u32, b: u32) -> u32 {
    // Of two numbers from 2⁻³⁹ to 2²⁵, the product is normal. Their signs add as they should.
    let (first, second) = ((a >> 23).wrapping_sub(88), (b >> 23).wrapping_sub(88));
    if (first | second) & 0xc0 != 0 {
        return multiply_any(a, b);
    }
    let base = (first + second + 2 * 88 - 127) << 23;
    let (fraction, rest) = match IS_CORTEX_M0 {
        true => short_product(a, b),
        false => long_product(a, b),
    };
    match fraction < ONE {
        true => round(base + fraction, rest),
        false => round(base + ((fraction + ONE) >> 1), fraction << 31 | rest >> 1),
    }
}

/// The product of two significands, less one, and the bits beyond its last place.
#[inline(always)]
fn long_product(a: u32, b: u32) -> (u32, u32) {
    let (a, b) = (a << 9, b << 9 >> 9);
    let product = u64::from(a) * u64::from(b);
    ((product >> 32) as u32 + (a >> 9) + b, product as u32)
}

/// The same from two products of 32 bits: one has the low word, and the other is so near the whole
/// that the low word tells what it lacks.
#[inline(always)]
fn short_product(a: u32, b: u32) -> (u32, u32) {
    let (a, b) = (a << 9 >> 9, b << 9 >> 9);
    let (low, near) = (a.wrapping_mul(b), (a >> 7) * (b >> 7));
    let high = near + (low.wrapping_sub(near << 14) >> 14);
    ((high >> 9) + a + b, low << 9)
}

#[inline(never)]
fn multiply_any(a: u32, b: u32) -> u32 {
    let sign = (a ^ b) & SIGN;
    match ((a & !SIGN).min(b & !SIGN), (a & !SIGN).max(b & !SIGN)) {
        (0, ..INFINITY) => sign,
        (1.., INFINITY) => sign | INFINITY,
        (_, INFINITY..) => NAN,
        _ => {
            let ((first, a), (second, b)) = (unpack(a), unpack(b));
            let product = u64::from(a) * u64::from(b);
            let (high, low) = ((product >> 32) as u32, product as u32 >> 8);
            let is_less = u32::from(high < SIGN);
            pack(
                sign,
                first + second - 126 - is_less as i32,
                high << is_less,
                low,
            )
        }
    }
}

#[inline(always)]
pub fn divide(a: u32, b: u32) -> u32 {
    let (sign, first, second) = ((a ^ b) & SIGN, exponent(a), exponent(b));
    if !is_normal(first) || !is_normal(second) {
        return divide_any(a, b);
    }
    quotient(
        sign,
        (first as i32, significand(a)),
        (second as i32, significand(b)),
    )
}

#[inline(never)]
fn divide_any(a: u32, b: u32) -> u32 {
    let sign = (a ^ b) & SIGN;
    match (a & !SIGN, b & !SIGN) {
        (1..INFINITY, 1..INFINITY) => quotient(sign, unpack(a), unpack(b)),
        (0, 1..=INFINITY) | (..INFINITY, INFINITY) => sign,
        (1..=INFINITY, ..INFINITY) => sign | INFINITY,
        _ => NAN,
    }
}

#[inline(always)]
fn quotient(sign: u32, (first, a): (i32, u32), (second, b): (i32, u32)) -> u32 {
    let is_less = u32::from(a < b);
    let (quotient, remainder) = long_division(a >> 8 << is_less, b >> 8, IS_CORTEX_M0);
    pack(
        sign,
        first - second + 127 - is_less as i32,
        quotient << 7,
        remainder,
    )
}

/// ⌊2²⁴ · a / b⌋ and the remainder, for a significand `b` of 24 bits and `a` from b up to 2b.
#[inline(always)]
fn long_division(a: u32, b: u32, by_reciprocal: bool) -> (u32, u32) {
    // A line and two of Newton's steps give 2³⁸ / b to 12 bits, and never too much.
    let top = (b >> 8) + 1;
    let newton = |guess: u32| (guess * (((1 << 31) - top * guess) >> 15)) >> 15;
    let reciprocal = newton(newton(46_261 - ((top * 30_840) >> 16)));
    let step = |(quotient, remainder): (u32, u32), bits: u32| {
        // By the reciprocal, a digit may be one too small. The next then makes up for it.
        let digit = match by_reciprocal {
            true => ((remainder >> 9) * reciprocal) >> (29 - bits),
            false => (remainder << bits).checked_div(b).unwrap_or(0),
        };
        (
            (quotient << bits) + digit,
            (remainder << bits).wrapping_sub(digit.wrapping_mul(b)),
        )
    };
    let (quotient, remainder) = step(step(step((1, a - b), 8), 8), 8);
    match by_reciprocal && remainder >= b {
        true => (quotient + 1, remainder - b),
        false => (quotient, remainder),
    }
}

#[inline(always)]
pub fn is_unordered(a: u32, b: u32) -> bool {
    a << 1 > INFINITY << 1 || b << 1 > INFINITY << 1
}

#[inline(always)]
pub fn is_equal(a: u32, b: u32) -> bool {
    if a == b {
        a << 1 <= INFINITY << 1
    } else {
        (a | b) << 1 == 0
    }
}

#[inline(always)]
pub fn is_less(a: u32, b: u32) -> bool {
    if a < SIGN {
        a < b && b <= INFINITY
    } else if b < SIGN {
        a <= SIGN | INFINITY && b <= INFINITY && (a | b) != SIGN
    } else {
        b < a && a <= SIGN | INFINITY
    }
}

#[inline(always)]
pub fn is_at_most(a: u32, b: u32) -> bool {
    if a < SIGN {
        (a <= b && b <= INFINITY) || (a == 0 && b == SIGN)
    } else {
        a <= SIGN | INFINITY && (b <= INFINITY || (SIGN..=a).contains(&b))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agrees_with_the_hardware(a: u32, b: u32) {
        let (x, y) = (f32::from_bits(a), f32::from_bits(b));
        for (found, expected) in [
            (add(a, b), x + y),
            (multiply(a, b), x * y),
            (divide(a, b), x / y),
        ] {
            let are_nan = expected.is_nan() && f32::from_bits(found).is_nan();
            assert!(
                found == expected.to_bits() || are_nan,
                "{a:#x} {b:#x}: {found:#x} for {expected:e}"
            );
        }
        assert_eq!(short_product(a, b), long_product(a, b));
        let found = [
            is_less(a, b),
            is_at_most(a, b),
            is_equal(a, b),
            is_unordered(a, b),
        ];
        assert_eq!(
            found,
            [x < y, x <= y, x == y, x.is_nan() || y.is_nan()],
            "{a:#x} {b:#x}"
        );
    }

    #[test]
    fn every_pair_of_exponents_with_the_fractions_at_which_rounding_turns() {
        let fractions = [0, 1, 3, ONE / 2, ONE / 2 + 1, ONE - 2, ONE - 1];
        let numbers = || (0..512).flat_map(|top| fractions.map(|fraction| top << 23 | fraction));
        numbers().for_each(|a| numbers().for_each(|b| agrees_with_the_hardware(a, b)));
    }

    #[test]
    fn random_numbers_far_apart_and_near() {
        let mut state = 1u64;
        for round in 0..1 << 22 {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            let (a, noise) = ((state >> 32) as u32, (state >> 11) as u32);
            agrees_with_the_hardware(a, a ^ noise >> (round % 32) ^ noise << 31);
        }
    }

    #[test]
    fn long_division_is_exact_for_every_divisor() {
        for b in ONE..2 * ONE {
            let a = [b, 2 * b - 1, b + b / 3][b as usize % 3];
            let (quotient, remainder) = long_division(a, b, true);
            assert!(remainder < b);
            assert_eq!(
                u64::from(quotient) * u64::from(b) + u64::from(remainder),
                u64::from(a) << 24
            );
        }
    }
}
