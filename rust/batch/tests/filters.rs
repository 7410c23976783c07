//! What holds for every filter and cannot be seen from Python.

use std::iter::zip;

use kafedge_batch::AdaptiveFilter;
use kafedge_core::{Cpu, Filter, FilterError, Form, KernelKind, Kind, Param, Real, Spec};

const INPUTS: usize = 5;
const SAMPLES: usize = 150;
/// Not a whole number of tiles or panels, and soon reached.
const BUDGET: usize = 37;

fn specs() -> impl Iterator<Item = Spec> {
    Kind::ALL.iter().flat_map(|&kind| {
        let spec = Spec::new(kind, INPUTS, &[], &[]).unwrap();
        if kind.form() == Form::Linear {
            return vec![spec];
        }
        let budget = if spec.keeps_every_sample() {
            SAMPLES
        } else {
            BUDGET
        };
        let spec = spec.with(Param::Budget, budget as f64).unwrap();
        (0..KernelKind::ALL.len())
            .map(|code| spec.with(Param::Kernel, code as f64).unwrap())
            .collect()
    })
}

fn samples<T: Real>() -> Vec<([T; INPUTS], T)> {
    let mut random = fastrand::Rng::with_seed(1);
    let sample = |_| {
        let x = [(); INPUTS].map(|()| 2.0 * random.f64() - 1.0);
        (
            x.map(T::of),
            T::of((2.0 * x[0]).sin() + x[1] * x[2] + 0.1 * random.f64()),
        )
    };
    (0..SAMPLES).map(sample).collect()
}

fn run<T: Real>(spec: &Spec, memory: &mut [T], cpu: Cpu) -> Vec<T> {
    let mut filter = Filter::new(spec, memory, cpu).unwrap();
    samples()
        .iter()
        .map(|(x, y)| filter.learn(x, *y).unwrap())
        .collect()
}

#[test]
fn learning_and_predicting_a_sample_allocate_nothing() {
    let samples = samples::<f32>();
    for spec in specs() {
        let mut filter = AdaptiveFilter::new(spec).unwrap();
        let counts = allocation_counter::measure(|| {
            for (x, y) in &samples {
                filter.predict_one(x, &mut [0.0]).unwrap();
                filter.learn_one(x, &[*y], 1.0, &mut [0.0]).unwrap();
            }
        });
        assert_eq!(counts.count_total, 0, "{spec:?}");
    }
}

#[test]
fn a_filter_takes_the_memory_that_it_states_and_one_cache_line_to_align_it() {
    for spec in specs() {
        let counts = allocation_counter::measure(|| drop(AdaptiveFilter::<f64>::new(spec)));
        assert_eq!(
            counts.bytes_total as usize,
            8 * spec.words() + 64,
            "{spec:?}"
        );
        let mut short = vec![0.0f64; spec.words() - 1];
        assert_eq!(
            Filter::new(&spec, &mut short, Cpu::PORTABLE).err(),
            Some(FilterError::Memory)
        );
    }
}

fn vector_paths() -> [Cpu; 2] {
    [Cpu::detect(), Cpu::detect().up_to_avx2()]
}

#[test]
fn the_vector_paths_agree_with_the_portable_one() {
    for spec in specs() {
        let outputs = |cpu| run(&spec, &mut vec![0.0f64; spec.words()], cpu);
        let portable = outputs(Cpu::PORTABLE);
        for cpu in vector_paths() {
            let gaps = zip(outputs(cpu), &portable).map(|(a, b)| (a - b).abs());
            let worst = gaps.fold(0.0, f64::max);
            assert!(worst < 1e-6, "{worst} apart for {spec:?}");
        }
    }
}

/// KLMS gains a centre with every sample, so it passes every way of splitting tiles into registers.
#[test]
fn single_precision_sums_agree_at_every_size() {
    let spec = Spec::new(Kind::Klms, INPUTS, &[], &[]).unwrap();
    let spec = spec.with(Param::Budget, SAMPLES as f64).unwrap();
    let expected = run(&spec, &mut vec![0.0f64; spec.words()], Cpu::PORTABLE);
    for cpu in vector_paths() {
        let outputs = run(&spec, &mut vec![0.0f32; spec.words()], cpu);
        for (output, expected) in zip(outputs, &expected) {
            assert!((output.wide() - expected).abs() < 1e-5, "{cpu:?}");
        }
    }
}

#[test]
fn scratch_carries_nothing_between_samples() {
    for spec in specs() {
        let expected = run(&spec, &mut vec![0.0f32; spec.words()], Cpu::detect());
        let mut memory = vec![0.0f32; spec.words()];
        for ((x, y), expected) in samples().iter().zip(expected) {
            memory[spec.state_words()..].fill(f32::NAN);
            let prediction = Filter::new(&spec, &mut memory, Cpu::detect())
                .unwrap()
                .learn(x, *y);
            assert_eq!(prediction, Ok(expected), "{spec:?}");
        }
    }
}

#[test]
fn damaged_state_never_panics_or_gives_nan() {
    const DAMAGE: [f32; 8] = [f32::NAN, f32::INFINITY, -1.0, 0.0, 0.5, 3.0, 1e9, 1e38];
    let (mut random, samples) = (fastrand::Rng::with_seed(2), samples::<f32>());
    for spec in specs() {
        let mut learned = vec![0.0f32; spec.words()];
        run(&spec, &mut learned, Cpu::PORTABLE);
        for _ in 0..50 {
            let mut memory = learned.clone();
            // Counters lie in the header, and just after the weights.
            let weights_end = spec.state_words().min(spec.stride() * (INPUTS + 1) + 8);
            for range in [
                0..4,
                weights_end.saturating_sub(4)..weights_end,
                0..spec.state_words(),
            ] {
                memory[random.usize(range)] = DAMAGE[random.usize(..DAMAGE.len())];
            }
            let Ok(mut filter) = Filter::new(&spec, &mut memory, Cpu::PORTABLE) else {
                continue;
            };
            for (x, y) in &samples[..10] {
                assert!(!filter.learn(x, *y).is_ok_and(f32::is_nan), "{spec:?}");
            }
        }
    }
}

#[test]
fn an_infinite_output_is_refused_whatever_the_largest_target() {
    let spec = Spec::new(Kind::Lms, 1, &[], &[]).unwrap();
    let mut memory = vec![0.0f32; spec.words()];
    let mut filter = Filter::new(&spec, &mut memory, Cpu::PORTABLE).unwrap();
    filter.note_target(f32::MAX);
    filter.dictionary.weights[0] = f32::MAX;
    assert_eq!(filter.learn(&[2.0], 0.0), Err(FilterError::Diverged));
}

#[test]
fn a_spec_survives_its_bytes_and_refuses_absurd_sizes() {
    for spec in specs() {
        assert_eq!(
            Spec::from_bytes(&spec.to_bytes()).unwrap().to_bytes(),
            spec.to_bytes()
        );
    }
    let mut bytes = Spec::new(Kind::AldKrls, 3, &[], &[]).unwrap().to_bytes();
    assert_eq!(bytes[..8], [10, 0, 1, 0, 3, 0, 0, 0]);
    assert_eq!(bytes[40..48], 512f64.to_le_bytes());
    bytes[40..48].copy_from_slice(&1e6f64.to_le_bytes());
    assert!(Spec::from_bytes(&bytes).is_err());
}
