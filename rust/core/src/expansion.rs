//! The function that a filter has learned, Σ αⱼ κ(x, cⱼ), and how it is evaluated.

use core::{array, ops::Range};

use pulp::Simd;

use crate::dictionary::Nearest;
use crate::kernel::Kernel;
use crate::simd::{Cpu, Real, Vectors, dispatch, unrolled};

/// Centres are stored in tiles of this many: first all their first inputs, then their second, ….
/// Each vector lane then follows one centre, whatever the number of inputs.
pub const TILE: usize = 16;
/// The groups of registers in a run.
const RUN: usize = 2;

/// A read-only view of centres and weights. Unused places in the last tile have weight 0.
#[derive(Clone, Copy)]
pub struct Expansion<'a, T> {
    pub(crate) kernel: &'a Kernel<T>,
    pub(crate) cpu: Cpu,
    pub(crate) inputs: usize,
    pub(crate) len: usize,
    pub(crate) bands: usize,
    /// The distance from one bandwidth's weights, or kernel values, to the next one's.
    pub(crate) stride: usize,
    pub(crate) tiles: &'a [T],
    pub(crate) weights: &'a [T],
}

/// Where to keep what an evaluation finds on the way. Each slice covers whole tiles, or is empty.
pub struct Trace<'a, T> {
    pub kernel: &'a mut [T],
    pub square_distances: &'a mut [T],
}

impl<'a, T> Trace<'a, T> {
    pub fn of_kernel(kernel: &'a mut [T]) -> Self {
        Self {
            kernel,
            square_distances: &mut [],
        }
    }
}

impl<T> Default for Trace<'_, T> {
    fn default() -> Self {
        Self {
            kernel: &mut [],
            square_distances: &mut [],
        }
    }
}

impl<'a, T: Real> Expansion<'a, T> {
    /// The number of centres.
    pub fn size(&self) -> usize {
        self.len
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    pub fn center(&self, index: usize) -> impl Iterator<Item = T> + use<'a, T> {
        let lines = &self.tiles.as_chunks::<TILE>().0[lines_of(self.inputs, index)];
        lines.iter().map(move |line| line[index % TILE])
    }

    pub(crate) fn copy_center(&self, index: usize, to: &mut [T]) {
        to.iter_mut()
            .zip(self.center(index))
            .for_each(|(to, from)| *to = from);
    }

    pub fn weights(&self, band: usize) -> &'a [T] {
        &self.weights[band * self.stride..][..self.len]
    }

    pub fn self_kernel(&self, x: &[T]) -> T {
        self.kernel.of_itself(self.cpu, 0, x)
    }

    /// The same centres with the weights of another output.
    #[inline]
    pub fn of_output(self, output: usize) -> Self {
        Self {
            weights: &self.weights[output * self.stride..],
            ..self
        }
    }

    /// The same centres under the first `bands` bandwidths. With none, only distances are found.
    pub fn with_bands(self, bands: usize) -> Self {
        Self { bands, ..self }
    }

    /// The tiles that hold these centres, for the sake of their trace.
    pub fn covering(self, centers: Range<usize>) -> Self {
        let first = centers.start / TILE * TILE;
        Self {
            len: centers.end - first,
            tiles: &self.tiles[first * self.inputs..],
            weights: &self.weights[first..],
            ..self
        }
    }

    /// The largest cosine between `x` and a centre in feature space, over all bandwidths.
    pub fn coherence(&self, x: &[T], trace: &Trace<T>) -> T {
        self.coherence_given(
            x,
            trace,
            self.cpu.least(&trace.square_distances[..self.len]),
        )
    }

    pub(crate) fn coherence_given(&self, x: &[T], trace: &Trace<T>, nearest: Nearest<T>) -> T {
        if self.kernel.gaussian {
            let Some((nearest, _)) = nearest else {
                return T::zero();
            };
            let values = trace.kernel[nearest..]
                .iter()
                .step_by(self.stride)
                .take(self.bands);
            return values.fold(T::zero(), |largest, &value| largest.max(value));
        }
        let mut largest = T::zero();
        for band in 0..self.bands {
            let own = self.kernel.of_itself(self.cpu, band, x).sqrt();
            for (j, value) in trace.kernel[band * self.stride..][..self.len]
                .iter()
                .enumerate()
            {
                let square_length = || self.center(j).fold(T::zero(), |sum, c| sum + c * c);
                largest = largest
                    .max(value.abs() / (own * self.kernel.diagonal(band, square_length).sqrt()));
            }
        }
        largest
    }

    /// The value at `x`. The trace changes no bit of it.
    pub fn evaluate(&self, x: &[T], trace: &mut Trace<T>) -> T {
        let [value] = self.evaluate_rows([x], array::from_mut(trace));
        value
    }

    /// The values at four inputs, which share each load of a centre. The bits are `evaluate`'s.
    ///
    /// The traces all keep the same things.
    pub fn evaluate_four(&self, rows: [&[T]; 4], traces: &mut [Trace<T>; 4]) -> [T; 4] {
        if self.cpu.has_avx512() {
            return self.evaluate_rows(rows, traces);
        }
        // Sixteen registers have room for only two rows.
        let ([a, b, c, d], pairs) = (rows, traces.as_chunks_mut().0);
        let [a, b] = self.evaluate_rows([a, b], &mut pairs[0]);
        let [c, d] = self.evaluate_rows([c, d], &mut pairs[1]);
        [a, b, c, d]
    }

    fn evaluate_rows<const R: usize>(&self, rows: [&[T]; R], traces: &mut [Trace<T>; R]) -> [T; R] {
        dispatch!(widest self.cpu, |v| self.sum_by_tiles(v, rows, traces))
    }

    /// Four registers at a time hide the latency of the multiply-add. Where they would reach past
    /// the last tile, the rest goes a tile at a time.
    #[inline(always)]
    fn sum_by_tiles<S: Simd, const R: usize>(
        &self,
        v: Vectors<T, S>,
        rows: [&[T]; R],
        traces: &mut [Trace<T>; R],
    ) -> [T; R] {
        let width = 4 * Vectors::<T, S>::LANES;
        let whole = self.len.next_multiple_of(TILE) / width * width;
        let (mut sums, whole) = ([v.splat(T::zero()); R], whole.min(self.len));
        self.add::<S, R, 4>(v, 0..whole, rows, traces, &mut sums);
        if const { Vectors::<T, S>::LANES == TILE } {
            self.add::<S, R, 1>(v, whole..self.len, rows, traces, &mut sums);
        } else if const { Vectors::<T, S>::LANES == TILE / 2 } {
            self.add::<S, R, 2>(v, whole..self.len, rows, traces, &mut sums);
        }
        let mut totals = [T::zero(); R];
        for (total, sum) in totals.iter_mut().zip(sums) {
            *total = T::total(v.simd, sum);
        }
        totals
    }

    /// Takes the centres a run at a time, in two tight loops, which keeps each within the registers.
    #[inline(always)]
    fn add<S: Simd, const R: usize, const N: usize>(
        &self,
        v: Vectors<T, S>,
        centers: Range<usize>,
        rows: [&[T]; R],
        traces: &mut [Trace<T>; R],
        sums: &mut [T::Register<S>; R],
    ) {
        if centers.is_empty() {
            return;
        }
        let (kernel, width) = (self.kernel, N * Vectors::<T, S>::LANES);
        let mut measures = [[[v.splat(T::zero()); N]; R]; RUN];
        for first in centers.clone().step_by(RUN * width) {
            let groups = (centers.end - first).div_ceil(width).min(RUN);
            let covered = groups * width;
            let wants_distances = !traces[0].square_distances.is_empty();
            if kernel.gaussian || wants_distances {
                self.measure::<S, R, N, true>(v, rows, first, groups, &mut measures);
            }
            if wants_distances {
                for (r, trace) in traces.iter_mut().enumerate() {
                    let distances = v.view_mut(&mut trace.square_distances[first..][..covered]);
                    for (to, from) in distances.as_chunks_mut().0.iter_mut().zip(&measures) {
                        *to = from[r];
                    }
                }
            }
            if !kernel.gaussian && self.bands > 0 {
                self.measure::<S, R, N, false>(v, rows, first, groups, &mut measures);
            }
            for band in 0..self.bands {
                let start = band * self.stride + first;
                let weights = v.view(&self.weights[start..][..covered]).as_chunks::<N>().0;
                let mut kept: [&mut [_]; R] = array::from_fn(|_| Default::default());
                for (kept, trace) in kept.iter_mut().zip(&mut *traces) {
                    let values = trace.kernel.get_mut(start..start + covered);
                    *kept = v.view_mut(values.unwrap_or_default()).as_chunks_mut().0;
                }
                for (group, (&measures, weights)) in measures.iter().zip(weights).enumerate() {
                    let values = apply(v, kernel, band, measures);
                    for (sum, values) in sums.iter_mut().zip(&values) {
                        for (&value, &weight) in values.iter().zip(weights) {
                            *sum = T::times_plus(v.simd, value, weight, *sum);
                        }
                    }
                    for (kept, values) in kept.iter_mut().zip(values) {
                        if let Some(kept) = kept.get_mut(group) {
                            *kept = values;
                        }
                    }
                }
            }
        }
    }

    /// Squared distances, or else dot products, between the rows and groups of `N` registers.
    #[inline(always)]
    fn measure<S: Simd, const R: usize, const N: usize, const DISTANCE: bool>(
        &self,
        v: Vectors<T, S>,
        rows: [&[T]; R],
        first: usize,
        groups: usize,
        measures: &mut [[[T::Register<S>; N]; R]; RUN],
    ) {
        let (lanes, inputs) = (Vectors::<T, S>::LANES, self.inputs);
        let lines = self.tiles.as_chunks::<TILE>().0;
        // With their length known, the loops need no bounds checks.
        let rows = rows.map(|row| &row[..inputs]);
        for (group, measures) in measures[..groups].iter_mut().enumerate() {
            let center = first + group * N * lanes;
            let lane = if N * lanes >= TILE { 0 } else { center % TILE };
            let mut tiles = [&lines[..0]; N];
            unrolled!(
                n < N,
                tiles[n] = &lines[(center / TILE + n * lanes / TILE) * inputs..][..inputs]
            );
            let mut sums = [[v.splat(T::zero()); N]; R];
            for input in 0..inputs {
                // Row by row: in the other order the compiler keeps every difference, and spills.
                let mut centers = sums[0];
                unrolled!(n < N, {
                    centers[n] = v.view(&tiles[n][input][lane + n * lanes % TILE..][..lanes])[0];
                });
                unrolled!(r < R, {
                    let x = v.splat(rows[r][input]);
                    unrolled!(n < N, {
                        let difference = T::minus(v.simd, x, centers[n]);
                        let (a, b) = if DISTANCE {
                            (difference, difference)
                        } else {
                            (x, centers[n])
                        };
                        sums[r][n] = T::times_plus(v.simd, a, b, sums[r][n]);
                    });
                });
            }
            *measures = sums;
        }
    }
}

/// The lines of a centre's tile.
#[inline]
pub(crate) fn lines_of(inputs: usize, index: usize) -> Range<usize> {
    index / TILE * inputs..(index / TILE + 1) * inputs
}

#[inline(always)]
fn apply<T: Real, S: Simd, const R: usize, const N: usize>(
    v: Vectors<T, S>,
    kernel: &Kernel<T>,
    band: usize,
    mut values: [[T::Register<S>; N]; R],
) -> [[T::Register<S>; N]; R] {
    for value in values.as_flattened_mut() {
        *value = T::times_plus(
            v.simd,
            *value,
            v.splat(kernel.scales[band]),
            v.splat(kernel.offset),
        );
    }
    if kernel.gaussian {
        v.exp2(&mut values);
    } else {
        let bases = values;
        for _ in 1..kernel.degree {
            for (value, &base) in values
                .as_flattened_mut()
                .iter_mut()
                .zip(bases.as_flattened())
            {
                *value = T::times(v.simd, *value, base);
            }
        }
    }
    values
}
