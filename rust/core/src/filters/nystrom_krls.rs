//! Nyström KRLS: (ΦᵀΦ + λK)α = Φᵀy, where Φ holds every sample's kernel values at the centres.
//!
//! The left side is kept as a Cholesky factor, which each sample joins by Givens rotations. The
//! batch layer chooses centres from a whole data set. Started on a stream, the filter admits them
//! by ALD, and earlier samples count as their projection on the centres of their time.
//!
//! Departure: `f32` cannot add one sample to many millions. So in both precisions, once it has
//! learned 2²⁰ samples one by one, the weight of the past halves after every 2¹⁹ more.
//!
//! At the budget, the centres stay and the weights go on adapting.

use super::{floors, prelude::*};
use crate::algebra::{Ridge, Triangle, ridge_words, triangle_words};
use crate::spec::MAX_OUTPUTS;

const LONGEST_MEMORY: usize = 1 << 20;

pub(super) const DEFINITION: Definition = Definition {
    settings: &[
        Regularization.setting(0.1, Positive),
        AldThreshold.setting(0.01, NonNegative),
        Seed.setting(0.0, Whole(0, u32::MAX)),
        FixedCenters.setting(0.0, Whole(0, 1)),
    ],
    state: |spec| layout(spec).into_iter().fold(0, usize::saturating_add),
    scratch: |spec| {
        if spec.count(FixedCenters) == 0 {
            2 * spec.budget()
        } else {
            0
        }
    },
    several_outputs: true,
    ..Definition::KERNEL
};

/// A flag, a count, the regression, and the factor of K that admission needs.
fn layout(spec: &Spec) -> [usize; 4] {
    let admission = if spec.count(FixedCenters) == 0 {
        triangle_words(spec.budget())
    } else {
        0
    };
    let others = spec.budget() * (spec.outputs() - 1);
    [
        1,
        1,
        ridge_words(spec.budget()).saturating_add(others),
        admission,
    ]
}

pub struct State<'a, T> {
    centers_given: &'a mut T,
    streamed: &'a mut T,
    /// The factor C of the left side, and C⁻¹Φᵀy.
    pub system: Ridge<'a, T>,
    /// The factor of K, while centres are still being admitted.
    pub admission: Option<Triangle<'a, T>>,
}

impl<'a, T: Real> State<'a, T> {
    pub fn of(filter: &'a mut Filter<T>) -> Self {
        Self::new(filter.state, filter.spec, &filter.dictionary)
    }

    fn new(memory: &'a mut [T], spec: &Spec, dictionary: &Dictionary<T>) -> Self {
        let [flag, count, system, admission] = carve(memory, layout(spec));
        let (budget, len, cpu) = (spec.budget(), dictionary.size(), dictionary.cpu);
        let admits = flag[0].is_zero() && len < budget && !admission.is_empty();
        Self {
            centers_given: &mut flag[0],
            streamed: &mut count[0],
            system: Ridge::new(system, budget, len, cpu),
            admission: admits.then(|| Triangle::new(admission, budget, len, cpu)),
        }
    }

    /// Admits no more centres.
    pub fn close(&mut self) {
        (*self.centers_given, self.admission) = (T::one(), None);
    }
}

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let x = sample.x;
    let (cpu, spec, dictionary) = (filter.cpu, filter.spec, &mut filter.dictionary);
    let State {
        streamed,
        mut system,
        admission,
        ..
    } = State::new(filter.state, spec, dictionary);
    let (kernel, len) = (&mut *filter.trace.kernel, dictionary.size());

    if let Some(mut factor) = admission {
        let [solved, row] = carve(filter.scratch, [len, len]);
        solved.copy_from_slice(&kernel[..len]);
        factor.solve(0, [&mut *solved]);
        let self_kernel = dictionary.expansion().self_kernel(x);
        let pivot = self_kernel - cpu.dot(solved, solved);
        let threshold = if len == 0 {
            T::LIMIT.recip()
        } else {
            floors::ald_threshold(spec)
        };
        if pivot > threshold.max(T::RESOLUTION * self_kernel) {
            // With a = K⁻¹k, the new row of C is Cᵀa, and the prior alone sets its diagonal.
            row.copy_from_slice(solved);
            let projection = row;
            factor.solve_transposed([&mut *projection]);
            factor.push(solved, pivot.sqrt());
            let row = solved;
            system.factor.strict_transpose_times(projection, row);
            (0..len).for_each(|j| row[j] += system.factor.get(j, j) * projection[j]);
            system
                .factor
                .push(row, (spec.get::<T>(Regularization) * pivot).sqrt());
            system.whitened[len..]
                .iter_mut()
                .step_by(spec.budget())
                .for_each(|entry| *entry = T::zero());
            kernel[dictionary.push(x)] = self_kernel;
        }
    }
    *streamed += T::one();
    if streamed.to_count() > LONGEST_MEMORY {
        *streamed = T::from_count(LONGEST_MEMORY / 2);
        system.halve();
    }
    let (root, mut targets) = (sample.weight.sqrt(), [T::zero(); MAX_OUTPUTS]);
    if root != T::one() {
        kernel.iter_mut().for_each(|value| *value *= root);
    }
    targets
        .iter_mut()
        .zip(sample.targets)
        .for_each(|(scaled, &y)| *scaled = root * y);
    system.absorb(kernel, &mut targets[..spec.outputs()]);
    system.all_weights(dictionary.weights, dictionary.stride);
}
