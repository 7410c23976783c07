//! [`Term::lanes`] with AVX2, two groups at a time, for predicting millions of rows on a host.

use core::arch::x86_64::{__m128, __m128i, __m256i};

use bytemuck::cast;
use pulp::x86::V3;

use super::decay::{MOST_HALVINGS, POLYNOMIAL};
use super::grid::{GROUP, Term, Width};

/// Distances are taken for this many groups before any is used, so that the long chains of
/// multiplications in [`decay`] overlap.
const BLOCK: usize = 16;

pub(super) fn lanes(cpu: V3, term: &Term<'_>) -> [f32; GROUP] {
    match term.width {
        Width::Int8 => cpu.vectorize(
            #[inline(always)]
            || sum(cpu, term, |low, high| widen(cpu, low, high)),
        ),
        Width::Int16 => cpu.vectorize(
            #[inline(always)]
            || sum::<GROUP>(cpu, term, |low, high| cast([low, high])),
        ),
    }
}

#[inline(always)]
fn sum<const WORDS: usize>(
    cpu: V3,
    term: &Term<'_>,
    unpack: impl Fn([u32; WORDS], [u32; WORDS]) -> __m256i,
) -> [f32; GROUP] {
    let V3 { sse, avx, avx2, .. } = cpu;
    let mut groups = term
        .centers
        .as_chunks()
        .0
        .chunks_exact(term.pairs.len().max(1));
    let mut sums = sse._mm_setzero_ps();
    for weights in term.weights.chunks(BLOCK) {
        let mut block = [avx._mm256_setzero_si256(); BLOCK / 2];
        for distances in &mut block {
            let Some(low) = groups.next() else { break };
            let high = groups.next().unwrap_or(low);
            for ((&pair, &low), &high) in term.pairs.iter().zip(low).zip(high) {
                let x = avx._mm256_set1_epi32(pair as i32);
                let difference = avx2._mm256_subs_epi16(x, unpack(low, high));
                let squares = avx2._mm256_madd_epi16(difference, difference);
                *distances = avx2._mm256_add_epi32(*distances, squares);
            }
        }
        for values in block.iter_mut().take(weights.len().div_ceil(2)) {
            *values = decay(cpu, *values, term.rate);
        }
        for (values, &weights) in cast::<_, [__m128; BLOCK]>(block).into_iter().zip(weights) {
            sums = sse._mm_add_ps(sums, sse._mm_mul_ps(cast(weights), values));
        }
    }
    cast(sums)
}

#[inline(always)]
fn widen(V3 { ssse3, avx2, .. }: V3, low: [u32; 2], high: [u32; 2]) -> __m256i {
    const BY_CENTER: [u8; 16] = [0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15];
    let bytes: __m128i = ssse3._mm_shuffle_epi8(cast([low, high]), cast(BY_CENTER));
    avx2._mm256_slli_epi16::<5>(avx2._mm256_cvtepu8_epi16(bytes))
}

/// AVX2 widens only the even lanes when it multiplies, so the odd lanes take a pass of their own.
#[inline(always)]
fn decay(cpu: V3, distances: __m256i, rate: u32) -> __m256i {
    let even = decay_even_lanes(cpu, distances, rate);
    let odd = decay_even_lanes(cpu, cpu.avx2._mm256_srli_epi64::<32>(distances), rate);
    cpu.avx2
        ._mm256_blend_epi32::<0b1010_1010>(even, cpu.avx2._mm256_slli_epi64::<32>(odd))
}

#[inline(always)]
fn decay_even_lanes(V3 { avx, avx2, .. }: V3, distances: __m256i, rate: u32) -> __m256i {
    let t = avx2._mm256_mul_epu32(distances, avx._mm256_set1_epi32(rate as i32));
    let most = avx._mm256_set1_epi32(MOST_HALVINGS as i32);
    let halvings = avx2._mm256_min_epu32(avx2._mm256_srli_epi64::<32>(t), most);
    let fraction = avx2._mm256_srli_epi32::<1>(t);
    let [lower @ .., highest] = POLYNOMIAL;
    let mut bits = avx._mm256_set1_epi32(highest);
    for coefficient in lower.into_iter().rev() {
        let product = avx2._mm256_srli_epi64::<32>(avx2._mm256_mul_epi32(bits, fraction));
        bits = avx2._mm256_add_epi32(product, avx._mm256_set1_epi32(coefficient));
    }
    avx2._mm256_sub_epi32(bits, avx2._mm256_slli_epi32::<23>(halvings))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::grid::total;
    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn gives_the_portable_bits(
            width in prop_oneof![Just(Width::Int8), Just(Width::Int16)],
            pairs in vec(any::<u32>(), 1..10),
            weights in vec(proptest::array::uniform4(-100f32..100.0), 0..40),
            centers in vec(any::<u32>(), 9 * 40 * GROUP),
            rate in prop_oneof![0..30u32, 0..1u32 << 31],
        ) {
            let centers = &centers[..weights.len() * pairs.len() * width.words_per_pair()];
            // An input from inside the ball never saturates against a byte.
            let inside = if width == Width::Int8 { 0x3fff_3fff } else { u32::MAX };
            let pairs: Vec<u32> = pairs.iter().map(|pair| pair & inside).collect();
            let term = Term { width, pairs: &pairs, centers, weights: &weights, rate };
            prop_assert_eq!(term.sum().to_bits(), total(term.lanes()).to_bits());
        }
    }
}
