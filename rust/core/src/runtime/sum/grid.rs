//! Gaussian sums over centres on an integer grid.
//!
//! Distances are exact integers in *quanta*. An input is rounded to quanta and compared with four
//! centres at a time, two coordinates to an instruction. Every centre lies at least
//! [`MARGIN`] bandwidths inside a ball of [`RADIUS`] quanta. So a squared distance from inside the
//! ball fits 32 bits, and an input outside it is too far from every centre to count.

use super::decay::{decay, halvings};

/// The largest norm of an input, in quanta. It leaves room in an `i16` for [`Width::bias`].
pub const RADIUS: f32 = 28_000.0;
/// At this many bandwidths a Gaussian is 1.5·10⁻⁸, below what an `f32` sum can show.
pub const MARGIN: f32 = 6.0;
/// Centres are stored in groups of this many.
pub const GROUP: usize = 4;

/// How a centre's coordinates are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// A byte that holds the coordinate plus 128.
    Int8,
    Int16,
}

impl Width {
    /// Inputs are rounded to quanta, which for `Int8` are much finer than the centres' steps.
    pub const fn quanta_per_step(self) -> i16 {
        match self {
            Self::Int8 => 32,
            Self::Int16 => 1,
        }
    }

    /// What the stored form adds to a coordinate, in quanta.
    pub const fn bias(self) -> i16 {
        match self {
            Self::Int8 => 128 * self.quanta_per_step(),
            Self::Int16 => 0,
        }
    }

    /// The words that hold two coordinates of a whole group.
    pub const fn words_per_pair(self) -> usize {
        match self {
            Self::Int8 => GROUP / 2,
            Self::Int16 => GROUP,
        }
    }
}

/// Rounds `x` to quanta, padding with a zero. Returns false if it lies outside the ball.
pub(super) fn quantize(
    width: Width,
    x: &[f32],
    origin: &[f32],
    scale: f32,
    quanta: &mut [i16],
) -> bool {
    // Adding 1.5·2²³ rounds to the nearest integer, and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    if let Some(padding) = quanta.last_mut() {
        *padding = width.bias();
    }
    let mut norm = 0.0;
    for ((quantum, x), origin) in quanta.iter_mut().zip(x).zip(origin) {
        let scaled = (x - origin) * scale;
        norm += scaled * scaled;
        *quantum = ((scaled + ROUNDER).to_bits() as i16).wrapping_add(width.bias());
    }
    norm <= RADIUS * RADIUS
}

/// One bandwidth's share of a sum. `centres` holds `weights.len()` groups of `pairs.len()` pairs.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    pub width: Width,
    /// The input in quanta, two coordinates to a word.
    pub pairs: &'a [u32],
    pub centers: &'a [u32],
    pub weights: &'a [[f32; GROUP]],
    /// Halvings of the kernel per squared quantum, with 32 fractional bits. Below 2³¹.
    pub rate: u32,
}

impl Term<'_> {
    /// Σ weight · 2^(−rate · distance²), with the same bits on every processor.
    pub fn sum(&self) -> f32 {
        #[cfg(cortex_m4f)]
        return super::cortex_m4f::sum(self);
        #[cfg(all(feature = "simd", target_arch = "x86_64"))]
        if let Some(cpu) = pulp::x86::V3::try_new() {
            return total(super::avx2::lanes(cpu, self));
        }
        #[cfg(not(cortex_m4f))]
        total(self.lanes())
    }

    /// The words of centres in one group.
    pub fn group_words(&self) -> usize {
        self.pairs.len() * self.width.words_per_pair()
    }

    /// The sums over the first, second, third and fourth centre of each group.
    /// This defines the result: the other versions only get there sooner.
    #[cfg_attr(cortex_m4f, expect(dead_code))]
    pub fn lanes(&self) -> [f32; GROUP] {
        let mut sums = [0.0; GROUP];
        let mut centers = self.centers;
        for weights in self.weights {
            let Some(group) = centers.split_off(..self.group_words()) else {
                break;
            };
            let mut values = [0; GROUP];
            match self.width {
                Width::Int8 => int8_distances(self.pairs, group, &mut values),
                Width::Int16 => int16_distances(self.pairs, group, &mut values),
            }
            kernels(&mut values, self.rate);
            let [a, b, c, d] = values.map(f32::from_bits);
            sums[0] += weights[0] * a;
            sums[1] += weights[1] * b;
            sums[2] += weights[2] * c;
            sums[3] += weights[3] * d;
        }
        sums
    }
}

// These three are apart, since an Arm core has the registers for only one at a time.
#[cfg_attr(all(target_arch = "arm", target_os = "none"), inline(never))]
fn kernels(values: &mut [u32; GROUP], rate: u32) {
    let kernel = |at: usize| decay(halvings(values[at], rate)).to_bits();
    *values = [kernel(0), kernel(1), kernel(2), kernel(3)];
}

#[cfg_attr(all(target_arch = "arm", target_os = "none"), inline(never))]
fn int16_distances(pairs: &[u32], group: &[u32], distances: &mut [u32; GROUP]) {
    let square = |x: i16, c: i16| i32::from(x.saturating_sub(c)).pow(2) as u32;
    let pairs: &[[i16; 2]] = bytemuck::must_cast_slice(pairs);
    let group: &[[[i16; 2]; GROUP]] = bytemuck::must_cast_slice(group.as_chunks::<GROUP>().0);
    for (&[x0, x1], centers) in pairs.iter().zip(group) {
        for (distance, &[c0, c1]) in distances.iter_mut().zip(centers) {
            *distance = distance.wrapping_add(square(x0, c0) + square(x1, c1));
        }
    }
}

/// A word holds one centre in its even bytes and the next in its odd bytes.
/// From inside the ball no difference is beyond an `i16`, so none saturates.
#[cfg_attr(all(target_arch = "arm", target_os = "none"), inline(never))]
fn int8_distances(pairs: &[u32], group: &[u32], distances: &mut [u32; GROUP]) {
    let pairs: &[[i16; 2]] = bytemuck::must_cast_slice(pairs);
    let group: &[[[u8; 4]; 2]] = bytemuck::must_cast_slice(group.as_chunks::<2>().0);
    let square = |x: i16, c: u8| (i32::from(x) - 32 * i32::from(c)).pow(2) as u32;
    let mut sums = [0u32; GROUP];
    for (&[x0, x1], [ab, cd]) in pairs.iter().zip(group) {
        let add = |sum: u32, c0: u8, c1: u8| {
            sum.wrapping_add(square(x0, c0))
                .wrapping_add(square(x1, c1))
        };
        sums = [
            add(sums[0], ab[0], ab[2]),
            add(sums[1], ab[1], ab[3]),
            add(sums[2], cd[0], cd[2]),
            add(sums[3], cd[1], cd[3]),
        ];
    }
    *distances = sums;
}

#[cfg(not(cortex_m4f))]
pub(super) fn total([a, b, c, d]: [f32; GROUP]) -> f32 {
    (a + b) + (c + d)
}

/// Where two bytes of a word land once they are multiplied up to quanta.
#[cfg(cortex_m4f)]
pub(super) const QUANTUM_MASK: u32 = 0x00ff_00ff * Width::Int8.quanta_per_step() as u32;
