//! The recursion behind ALD-KRLS, QALD-KRLS and ANS-QKRLS.
//!
//! The papers keep K⁻¹ and work on a = K⁻¹k, which fails in single precision. Here LLᵀ = K + λI,
//! and the regression runs on v = L⁻¹k, with weights w = Lᵀα and their covariance as UDUᵀ.
//! As in the published tables, the first centre's diagonal entry has no λ.

use super::{Kind, floors, prelude::*};
use crate::algebra::{Triangle, triangle_words};
use crate::simd::Cpu;

pub(super) const FAMILY: Definition = Definition {
    state: |spec| {
        triangle_words(spec.budget())
            .saturating_mul(2)
            .saturating_add(spec.budget() * spec.outputs())
    },
    scratch: Spec::budget,
    several_outputs: true,
    ..Definition::KERNEL
};

pub struct State<'a, T> {
    /// A run of `budget` for each output.
    pub weights: &'a mut [T],
    pub factor: Triangle<'a, T>,
    pub covariance: Triangle<'a, T>,
}

impl<'a, T: Real> State<'a, T> {
    pub fn of(filter: &'a mut Filter<T>) -> Self {
        Self::new(filter.state, &filter.dictionary)
    }

    fn new(memory: &'a mut [T], dictionary: &Dictionary<T>) -> Self {
        let (budget, words) = (dictionary.budget, triangle_words(dictionary.budget));
        let lengths = memory.len() - 2 * words;
        let [weights, factor, covariance] = carve(memory, [lengths, words, words]);
        let triangle = |memory| Triangle::new(memory, budget, dictionary.size(), dictionary.cpu);
        Self {
            weights,
            factor: triangle(factor),
            covariance: triangle(covariance),
        }
    }
}

/// A sample as the admission rules see it.
#[derive(Clone, Copy)]
pub struct Candidate<T> {
    /// The number of centres when it arrives.
    pub centers: usize,
    pub self_kernel: T,
    /// κ(x,x) − ‖v‖²: the part of it that the centres cannot express.
    pub residual: T,
    /// Found only if the rules need it.
    pub nearest: Nearest<T>,
}

/// All that tells the three filters apart. The blocked fit follows the same rules.
#[derive(Clone, Copy)]
pub struct Rules<T> {
    budget: usize,
    regularization: T,
    threshold: T,
    square_radius: Option<T>,
    coherence: Option<T>,
    damping: Option<T>,
}

impl<T: Real> Rules<T> {
    pub fn new(spec: &Spec) -> Self {
        let (radius, normalizes) = (spec.get::<T>(Radius), spec.kind() == Kind::AnsQkrls);
        Self {
            budget: spec.budget(),
            regularization: spec.get(Regularization),
            threshold: floors::ald_threshold(spec),
            square_radius: spec.definition().distances.then_some(radius * radius),
            coherence: normalizes.then(|| spec.get(Coherence)),
            damping: normalizes.then(|| spec.get(Damping)),
        }
    }

    /// Whether the weights are plain least squares on v, whatever the order of the samples.
    pub fn is_least_squares(&self) -> bool {
        self.square_radius.is_none()
    }

    /// δ, if the sample should become a centre.
    pub fn admit(&self, candidate: &Candidate<T>, coherence: impl FnOnce() -> T) -> Option<T> {
        if candidate.centers == 0 {
            return (candidate.self_kernel > T::min_positive_value())
                .then_some(candidate.self_kernel);
        }
        let pivot = self.regularization + candidate.residual;
        let novel = pivot > self.threshold.max(T::RESOLUTION * candidate.self_kernel)
            && self.stand_in(candidate.nearest).is_none()
            && self.coherence.is_none_or(|most| coherence() <= most);
        novel.then_some(pivot)
    }

    /// The centre that the sample is quantized to.
    pub fn stand_in(&self, nearest: Nearest<T>) -> Option<usize> {
        let (center, square) = nearest?;
        (square <= self.square_radius?).then_some(center)
    }

    /// What multiplies the error of a sample that is not admitted.
    pub fn error_scale(&self, cpu: Cpu, nearest: Nearest<T>, kernel: &[T]) -> T {
        let Some(damping) = self.damping.filter(|_| self.stand_in(nearest).is_none()) else {
            return T::one();
        };
        let scale = (damping + cpu.dot(kernel, kernel).sqrt()).recip();
        if kernel.len() < self.budget {
            scale
        } else {
            scale.min(T::one())
        }
    }
}

/// Leaves v in the scratch.
pub(super) fn project<T: Real>(filter: &mut Filter<T>, sums: &mut [T]) {
    let mut state = State::new(filter.state, &filter.dictionary);
    let solved = &mut filter.scratch[..state.factor.size()];
    solved.copy_from_slice(&filter.trace.kernel[..solved.len()]);
    state.factor.solve(0, [&mut *solved]);
    for (output, sum) in sums.iter_mut().enumerate() {
        *sum = filter
            .cpu
            .dot(solved, &state.weights[output * filter.dictionary.budget..]);
    }
}

pub(super) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
    let x = sample.x;
    let (cpu, len, rules) = (
        filter.cpu,
        filter.dictionary.size(),
        Rules::<T>::new(filter.spec),
    );
    let nearest = rules.square_radius.and_then(|_| filter.nearest());
    let dictionary = &mut filter.dictionary;
    let State {
        weights,
        mut factor,
        mut covariance,
    } = State::new(filter.state, dictionary);

    let solved = &mut filter.scratch[..len];
    let expansion = dictionary.expansion();
    let self_kernel = expansion.self_kernel(x);
    let candidate = Candidate {
        centers: len,
        self_kernel,
        residual: self_kernel - cpu.dot(solved, solved),
        nearest,
    };

    let admit = || rules.admit(&candidate, || expansion.coherence(x, &filter.trace));
    if let Some(pivot) = (dictionary.room() > 0).then(admit).flatten() {
        let root = pivot.sqrt();
        sample.each_error(|output, error| {
            weights[output * dictionary.budget + len] = error / root;
        });
        covariance.push_determined(solved, root, sample.weight, filter.trace.kernel);
        factor.push(solved, root);
        dictionary.push(x);
    } else {
        let kernel = &mut filter.trace.kernel[..len];
        let scale = rules.error_scale(cpu, nearest, kernel);
        if let Some(center) = rules.stand_in(nearest) {
            solved.fill(T::zero());
            (0..=center).for_each(|j| solved[j] = factor.get(center, j));
        }
        let gain = kernel;
        let variance = covariance.condition(solved, sample.weight.recip(), gain);
        sample.each_error(|output, error| {
            let weights = &mut weights[output * dictionary.budget..][..len];
            cpu.add_scaled(weights, error * scale / variance, gain);
        });
    }
}

pub(super) fn settle<T: Real>(filter: &mut Filter<T>) {
    let mut state = State::new(filter.state, &filter.dictionary);
    let Dictionary {
        weights,
        stride,
        budget,
        ..
    } = &mut filter.dictionary;
    for (whitened, weights) in state
        .weights
        .chunks(*budget)
        .zip(weights.chunks_mut(*stride))
    {
        state.factor.weights(whitened, weights);
    }
}
