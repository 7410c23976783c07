//! Reads a model with its checksum mended, and then runs it.
//!
//! An input is a model file, followed by words that serve as readings and as saved state.
#![no_main]

use bytemuck::{cast_slice, pod_collect_to_vec};
use kafedge_core::format::{checksum, trim};
use kafedge_core::runtime::{Model, Part, Progress, Runtime};

/// What the simulated board could spare; a device refuses a model that needs more.
const MOST_WORDS: usize = 1 << 16;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut words: Vec<u32> = pod_collect_to_vec(input);
    let _ = Model::parse(&cast_slice(&words)[..input.len()]);

    let length = trim(cast_slice(&words)).len() / 4;
    let (file, script) = words.split_at_mut(length);
    mend(file);
    if let Ok(model) = Model::parse(cast_slice(file))
        && model.memory_words() <= MOST_WORDS
        && let Ok(mut runtime) = Runtime::new(model, &mut vec![0.0; model.memory_words()])
    {
        let _ = runtime.self_test();
        exercise(&mut runtime, cast_slice(script));
        for part in Part::ALL {
            restore_damaged(&mut runtime, part, script);
            exercise(&mut runtime, cast_slice(script));
        }
    }
});

fn mend(file: &mut [u32]) {
    let bytes = size_of_val(file) as u32;
    if let [_, _, length, ..] = file {
        *length = bytes;
    }
    if let [body @ .., stored] = file {
        *stored = checksum(cast_slice(body));
    }
}

/// Makes every call on every row. An answer that is given must be finite.
fn exercise(runtime: &mut Runtime<'_>, script: &[f32]) {
    let rows = script.chunks(runtime.model().columns().saturating_add(1));
    for (index, row) in rows.take(24).enumerate() {
        let (first, values) = (row[0], &row[1..]);
        // The other bits of the age come from the reading, in every second row.
        let fraction = values.last().map_or(0, |last| last.to_bits() >> 3) * (index as u32 % 2);
        let age = f64::from_bits(f64::from(first).to_bits() | u64::from(fraction));
        if let Ok(answer) = runtime.step_f64(age, values) {
            assert!(
                [answer.rul, answer.lower, answer.upper]
                    .iter()
                    .all(|life| life.is_finite())
            );
        }
        let risk = runtime.failure_probability(first);
        assert!(risk.map_or(true, |risk| (0.0..=1.0).contains(&risk)));
        assert!(runtime.predict(values).map_or(true, f32::is_finite));
        assert!(runtime.learn(values, first).map_or(true, f32::is_finite));
        let targets = &script[..runtime.model().outputs().min(script.len())];
        for y in [None, Some(targets)] {
            for [prediction, deviation, error] in runtime.stream(values, y).unwrap_or_default() {
                // A deviation is infinite until there have been errors to measure.
                assert!(prediction.is_finite() && error.is_finite());
                assert!(*deviation > 0.0, "{deviation}");
            }
        }
        runtime.progress();
        if index % 12 == 11 && runtime.unit_failed(first).is_err() {
            runtime.new_unit();
        }
    }
}

/// Saves a part, overwrites its words where the script's last pairs say, and restores it.
fn restore_damaged(runtime: &mut Runtime<'_>, part: Part, script: &[u32]) {
    let mut saved = Vec::new();
    runtime
        .save_state(part, |piece| saved.extend_from_slice(piece))
        .unwrap();
    assert_eq!(saved.len(), runtime.model().state_bytes(part));
    runtime.restore_state(&saved).unwrap();

    let mut words: Vec<u32> = pod_collect_to_vec(&saved);
    for &[place, value] in script.as_rchunks().1.iter().rev().take(4) {
        words[place as usize % (saved.len() / 4)] = value;
    }
    mend(&mut words);
    let _ = Progress::of_state(cast_slice(&words));
    let _ = runtime.restore_state(cast_slice(&words));
}
