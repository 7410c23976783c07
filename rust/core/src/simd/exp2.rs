//! The exponential of the Gaussian kernel: one polynomial, with no branch and no table.

use pulp::Simd;

use super::{Real, Vectors, unrolled};

/// The coefficients (ln 2)ⁿ/n!, highest power first.
macro_rules! taylor_series {
    ($float:ty, $terms:literal) => {{
        let mut series = [0.0; $terms];
        let (mut power, mut term) = (0, 1.0);
        while power < $terms {
            series[$terms - 1 - power] = term as $float;
            power += 1;
            term *= core::f64::consts::LN_2 / power as f64;
        }
        series
    }};
}
pub(super) use taylor_series;

impl<T: Real, S: Simd> Vectors<T, S> {
    /// Replaces each x ≤ 0 by 2ˣ, which is exactly 0 below the normal range.
    ///
    /// The registers advance together, so that their chains of multiply-adds overlap.
    #[inline(always)]
    pub fn exp2<const R: usize, const N: usize>(self, rows: &mut [[T::Register<S>; N]; R]) {
        let simd = self.simd;
        let rounder = self.splat(T::ROUNDER + T::EXPONENT_BIAS);
        let (mut scales, mut fractions) = (*rows, *rows);
        for r in 0..R {
            unrolled!(n < N, {
                let x = T::larger(simd, rows[r][n], self.splat(-T::EXPONENT_BIAS));
                let rounded = T::plus(simd, x, rounder);
                scales[r][n] = T::low_bits_to_exponent::<S>(rounded);
                fractions[r][n] = T::minus(simd, x, T::minus(simd, rounded, rounder));
                rows[r][n] = self.splat(T::EXP2_SERIES[0]);
            });
        }
        for &coefficient in &T::EXP2_SERIES[1..] {
            let coefficient = self.splat(coefficient);
            for (row, fractions) in rows.iter_mut().zip(&fractions) {
                unrolled!(
                    n < N,
                    row[n] = T::times_plus(simd, row[n], fractions[n], coefficient)
                );
            }
        }
        for (row, scales) in rows.iter_mut().zip(&scales) {
            unrolled!(n < N, row[n] = T::times(simd, row[n], scales[n]));
        }
    }
}

/// 2ˣ for x ≤ 0, with the same bits on every processor.
pub(crate) fn exp2<T: Real>(x: T) -> T {
    let mut register = [[bytemuck::cast(x)]];
    Vectors::<T, _>::new(pulp::Scalar).exp2(&mut register);
    bytemuck::cast(register)
}

/// eˣ for x ≤ 0.
pub(crate) fn exp<T: Real>(x: T) -> T {
    exp2(x * T::of(core::f64::consts::LOG2_E))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_within_a_few_units_in_the_last_place() {
        for step in 0..=100_000 {
            let x = -0.00125 * step as f32;
            let exact = f64::from(x).exp2();
            assert!((exp2(f64::from(x)) / exact - 1.0).abs() < 3.0 * f64::EPSILON);
            assert!((exp2(x).wide() / exact - 1.0).abs() < 3.0 * f32::EPSILON.wide());
        }
    }

    #[test]
    fn is_exact_at_both_ends() {
        assert_eq!([0.0, -200.0, f32::NEG_INFINITY].map(exp2), [1.0, 0.0, 0.0]);
        assert_eq!([0.0, -2e3, f64::NEG_INFINITY].map(exp2), [1.0, 0.0, 0.0]);
    }
}
