//! The kafedge runtime for C. cbindgen turns this file into `include/kafedge.h`.
//!
//! Pointers are checked for null and alignment. That they point to as much memory as the caller
//! says is the caller's promise, which each function's comment states.
#![cfg_attr(any(target_os = "none", target_family = "wasm"), no_std)]
#![allow(unsafe_code)]

mod boundary;
pub mod flash;
mod panic;

use core::ffi::{c_int, c_void};

use boundary::{cleared, code, output, runtime_in, slice};
#[cfg(feature = "sealed")]
use kafedge_builtins as _;
use kafedge_core::Error;
use kafedge_core::format::trim;
use kafedge_core::runtime::{Age, Answer, Model, Part, Progress, Runtime};

/// What every function returns on success. Anything else is a `KAFEDGE_ERROR`.
pub const OK: c_int = 0;

/// The room in a `kafedge_runtime`, in pointers.
#[cfg(not(feature = "learn"))]
pub const RUNTIME_POINTERS: usize = 40;
/// A runtime that can learn also holds its filter's parameters.
#[cfg(feature = "learn")]
pub const RUNTIME_POINTERS: usize = 116;

/// A running model. Its contents are private, and it must not be copied.
#[repr(C, align(8))]
pub struct Handle {
    alignment: u64,
    opaque: [usize; RUNTIME_POINTERS],
}

/// What a model is, and what it needs.
#[repr(C)]
pub struct Info {
    /// The file's checksum.
    pub id: u32,
    /// The values in each reading.
    pub columns: usize,
    /// The floats of working memory that `kafedge_init` needs.
    pub memory_words: usize,
    /// What `kafedge_save_state` writes for each `KAFEDGE_PART`.
    pub state_bytes: [usize; 2],
    /// True if it takes `kafedge_step`; false for a plain filter, which takes `kafedge_predict`.
    pub has_life: bool,
    pub learns: bool,
}

/// Checks a model without running it. `model_bytes` may be the size of the flash slot that holds it.
///
/// # Safety
/// `model` points to `model_bytes` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_inspect(
    model: *const c_void,
    model_bytes: usize,
    info: *mut Info,
) -> c_int {
    code(|| {
        // SAFETY: the caller's promise.
        let (model, info) = unsafe { (slice(model.cast(), model_bytes)?, output(info)?) };
        let model = Model::parse(trim(model))?;
        info.write(Info {
            id: model.id(),
            columns: model.columns(),
            memory_words: model.memory_words(),
            state_bytes: Part::ALL.map(|part| model.state_bytes(part)),
            has_life: model.has_life(),
            learns: model.learns(),
        });
        Ok(())
    })
}

/// Checks a model, runs its known-answer test, and starts on a new unit.
/// `runtime_bytes` is `sizeof *runtime`, which catches a library that learns used without
/// `KAFEDGE_LEARN`. After a failure, `runtime` refuses every call until this succeeds.
///
/// # Safety
/// `model` points to `model_bytes` bytes that stay unchanged while `runtime` is in use, and
/// `memory` to `memory_words` floats that nothing else touches for as long.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_init(
    runtime: *mut Handle,
    runtime_bytes: usize,
    model: *const c_void,
    model_bytes: usize,
    memory: *mut f32,
    memory_words: usize,
) -> c_int {
    let start = || {
        // SAFETY: the caller's promise, which lasts as long as the handle is used.
        let model = Model::parse(trim(unsafe { slice(model.cast(), model_bytes) }?))?;
        // SAFETY: the same.
        Runtime::new(model, unsafe {
            cleared(memory, memory_words, model.memory_words())
        }?)
    };
    // SAFETY: the caller's promise.
    code(|| unsafe { boundary::install(runtime, runtime_bytes, start) })
}

/// As `kafedge_step_f64`. A float age stops growing after 2^24 ticks; the readings until it moves
/// on are given the last answer.
///
/// # Safety
/// `reading` points to `columns` floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_step(
    runtime: *mut Handle,
    age: f32,
    reading: *const f32,
    columns: usize,
    answer: *mut Answer,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { step(runtime, age.into(), reading, columns, answer) }
}

/// Takes the unit's next raw reading, with NAN for a missing value, and gives its remaining life.
///
/// # Safety
/// `reading` points to `columns` floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_step_f64(
    runtime: *mut Handle,
    age: f64,
    reading: *const f32,
    columns: usize,
    answer: *mut Answer,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { step(runtime, age.into(), reading, columns, answer) }
}

unsafe fn step(
    runtime: *mut Handle,
    age: Age,
    reading: *const f32,
    columns: usize,
    answer: *mut Answer,
) -> c_int {
    code(|| {
        // SAFETY: the caller's promise.
        let (runtime, reading, answer) = unsafe {
            (
                runtime_in(runtime)?,
                slice(reading, columns)?,
                output(answer)?,
            )
        };
        answer.write(runtime.step_at(age, reading)?);
        Ok(())
    })
}

/// Gives the probability that the unit fails within `time` of its last reading.
/// `time` is from 0 to the model's cap. One less this is the survival curve.
///
/// # Safety
/// `probability` points to a float.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_failure_probability(
    runtime: *mut Handle,
    time: f32,
    probability: *mut f32,
) -> c_int {
    code(|| {
        // SAFETY: the caller's promise.
        let (runtime, probability) = unsafe { (runtime_in(runtime)?, output(probability)?) };
        probability.write(runtime.failure_probability(time)?);
        Ok(())
    })
}

/// Forgets the unit's history, or a plain filter's previous output. What was learned stays.
///
/// # Safety
/// `runtime` is zeroed or has been through `kafedge_init`, here as in every later call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_new_unit(runtime: *mut Handle) -> c_int {
    // SAFETY: the caller's promise.
    code(|| unsafe { runtime_in(runtime) }.map(Runtime::new_unit))
}

/// Gives a plain filter's output.
///
/// # Safety
/// `x` points to `columns` floats, and `prediction` to a float outside them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_predict(
    runtime: *mut Handle,
    x: *const f32,
    columns: usize,
    prediction: *mut f32,
) -> c_int {
    code(|| {
        // SAFETY: the caller's promise.
        let (runtime, x, prediction) = unsafe {
            (
                runtime_in(runtime)?,
                slice(x, columns)?,
                output(prediction)?,
            )
        };
        prediction.write(runtime.predict(x)?);
        Ok(())
    })
}

/// Teaches a plain filter one sample, and gives what it predicted beforehand.
///
/// # Safety
/// `x` points to `columns` floats, and `prediction` to a float outside them.
#[cfg(feature = "learn")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_learn(
    runtime: *mut Handle,
    x: *const f32,
    columns: usize,
    y: f32,
    prediction: *mut f32,
) -> c_int {
    code(|| {
        // SAFETY: the caller's promise.
        let (runtime, x, prediction) = unsafe {
            (
                runtime_in(runtime)?,
                slice(x, columns)?,
                output(prediction)?,
            )
        };
        prediction.write(runtime.learn(x, y)?);
        Ok(())
    })
}

/// What a stream model says of one output.
#[cfg(feature = "learn")]
#[repr(C)]
pub struct Report {
    pub prediction: f32,
    /// The 90% interval is the prediction ± 1.645 of this.
    pub deviation: f32,
    /// The target's error in deviations, or 0 if there was no target.
    pub standardized_error: f32,
}

/// Predicts a stream model's next row, and then learns it. NaN marks a missing input or target.
/// If `y` is null it only predicts, and nothing changes.
///
/// # Safety
/// `x` points to `columns` floats, `y` to `outputs` floats, and `reports` to `outputs` reports
/// outside them.
#[cfg(feature = "learn")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_stream(
    runtime: *mut Handle,
    x: *const f32,
    columns: usize,
    y: *const f32,
    outputs: usize,
    reports: *mut Report,
) -> c_int {
    code(|| {
        // SAFETY: the caller's promise, and all zeros is a valid report.
        let (runtime, x, y, reports) = unsafe {
            (
                runtime_in(runtime)?,
                if columns == 0 {
                    &[]
                } else {
                    slice(x, columns)?
                },
                if y.is_null() {
                    None
                } else {
                    Some(slice(y, outputs)?)
                },
                cleared(reports, outputs, outputs)?,
            )
        };
        if outputs != runtime.model().outputs() {
            return Err(Error::WrongWidth);
        }
        for (report, &[prediction, deviation, standardized_error]) in
            reports.iter_mut().zip(runtime.stream(x, y)?)
        {
            *report = Report {
                prediction,
                deviation,
                standardized_error,
            };
        }
        Ok(())
    })
}

/// Learns from the unit, now that it has failed at `age`, and starts a new unit.
///
/// # Safety
/// As for `kafedge_new_unit`.
#[cfg(feature = "learn")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_unit_failed(runtime: *mut Handle, age: f32) -> c_int {
    // SAFETY: the caller's promise.
    code(|| unsafe { runtime_in(runtime) }?.unit_failed(age))
}

/// Writes a `KAFEDGE_PART` of the state, with a checksum, to the start of `buffer`.
///
/// # Safety
/// `buffer` points to `buffer_bytes` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_save_state(
    runtime: *mut Handle,
    part: c_int,
    buffer: *mut c_void,
    buffer_bytes: usize,
) -> c_int {
    code(|| {
        // SAFETY: the caller's promise.
        let runtime = unsafe { runtime_in(runtime) }?;
        let part = *Part::ALL.get(part as usize).ok_or(Error::InvalidArgument)?;
        // SAFETY: the same.
        let mut rest = unsafe {
            cleared(
                buffer.cast(),
                buffer_bytes,
                runtime.model().state_bytes(part),
            )
        }?;
        runtime.save_state(part, |piece| {
            if let Some(space) = rest.split_off_mut(..piece.len()) {
                space.copy_from_slice(piece);
            }
        })
    })
}

/// Takes back either part of the state. A refusal changes nothing.
///
/// # Safety
/// `buffer` points to `buffer_bytes` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_restore_state(
    runtime: *mut Handle,
    buffer: *const c_void,
    buffer_bytes: usize,
) -> c_int {
    // SAFETY: the caller's promise.
    code(|| unsafe {
        runtime_in(runtime)?.restore_state(trim(slice(buffer.cast(), buffer_bytes)?))
    })
}

/// Says where the unit's history ends, as after a reset.
///
/// # Safety
/// `progress` points to a `kafedge_progress`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_get_progress(
    runtime: *mut Handle,
    progress: *mut Progress,
) -> c_int {
    code(|| {
        // SAFETY: the caller's promise.
        let (runtime, progress) = unsafe { (runtime_in(runtime)?, output(progress)?) };
        progress.write(runtime.progress());
        Ok(())
    })
}

/// Checks what `kafedge_save_state` wrote, and says how far it had got.
///
/// # Safety
/// `buffer` points to `buffer_bytes` bytes, and `progress` to a `kafedge_progress`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_inspect_state(
    buffer: *const c_void,
    buffer_bytes: usize,
    progress: *mut Progress,
) -> c_int {
    code(|| {
        // SAFETY: the caller's promise.
        let (state, progress) = unsafe { (slice(buffer.cast(), buffer_bytes)?, output(progress)?) };
        progress.write(Progress::of_state(trim(state))?);
        Ok(())
    })
}
