//! Turns C's pointers into references, and Rust's errors into codes.

use core::ffi::c_int;
use core::mem::MaybeUninit;

use kafedge_core::Error;
use kafedge_core::runtime::Runtime;

use crate::{Handle, OK};

/// What a [`Handle`] really holds.
#[repr(C)]
struct Slot {
    /// Its own address once `runtime` is valid, so that a copy of the handle is refused too.
    ready: *const Slot,
    runtime: MaybeUninit<Runtime<'static>>,
}

// In a build of the whole workspace, another crate turns on the core's `learn` and so enlarges the slot.
#[cfg(any(feature = "learn", target_os = "none", target_family = "wasm"))]
const _: () =
    assert!(size_of::<Slot>() <= size_of::<Handle>() && align_of::<Slot>() <= align_of::<Handle>());

pub fn code(call: impl FnOnce() -> Result<(), Error>) -> c_int {
    call().map_or_else(|error| error as c_int, |()| OK)
}

fn check<T>(pointer: *const T, count: usize) -> Result<(), Error> {
    if pointer.is_null() || count > isize::MAX as usize / size_of::<T>() {
        Err(Error::InvalidArgument)
    } else if !pointer.is_aligned() {
        Err(Error::Misaligned)
    } else {
        Ok(())
    }
}

/// # Safety
/// A pointer that is not null points to `count` values that do not change during `'a`.
pub unsafe fn slice<'a, T>(pointer: *const T, count: usize) -> Result<&'a [T], Error> {
    check(pointer, count)?;
    // SAFETY: checked above, or promised by the caller.
    Ok(unsafe { core::slice::from_raw_parts(pointer, count) })
}

/// The first `count` values of a buffer, set to zero.
///
/// # Safety
/// A pointer that is not null points to `capacity` values that nothing else touches during `'a`.
/// All zeros is a valid `T`.
pub unsafe fn cleared<'a, T>(
    pointer: *mut T,
    capacity: usize,
    count: usize,
) -> Result<&'a mut [T], Error> {
    check(pointer, count)?;
    if capacity < count {
        return Err(Error::TooLittleMemory);
    }
    // SAFETY: checked above, or promised by the caller. C's memory may be uninitialised, which
    // a slice may not be, so it is cleared first.
    unsafe {
        pointer.write_bytes(0, count);
        Ok(core::slice::from_raw_parts_mut(pointer, count))
    }
}

/// # Safety
/// A pointer that is not null points to room for a `T` that nothing else touches during `'a`.
pub unsafe fn output<'a, T>(pointer: *mut T) -> Result<&'a mut MaybeUninit<T>, Error> {
    check(pointer, 1)?;
    // SAFETY: checked above, or promised by the caller.
    Ok(unsafe { &mut *pointer.cast() })
}

/// Puts a new runtime in `handle`, if it starts and passes its known-answer test.
///
/// # Safety
/// As for [`output`].
pub unsafe fn install(
    handle: *mut Handle,
    handle_bytes: usize,
    start: impl FnOnce() -> Result<Runtime<'static>, Error>,
) -> Result<(), Error> {
    if handle_bytes < size_of::<Slot>() {
        return Err(Error::TooLittleMemory);
    }
    // SAFETY: the caller's promise, and a slot fits in the handle.
    let slot = unsafe { output(handle.cast::<Slot>()) }?.write(Slot {
        ready: core::ptr::null(),
        runtime: MaybeUninit::uninit(),
    });
    slot.runtime.write(start()?).self_test()?;
    slot.ready = slot;
    Ok(())
}

/// # Safety
/// As for [`output`], and the handle is zeroed or has been through [`install`].
pub unsafe fn runtime_in<'a>(handle: *mut Handle) -> Result<&'a mut Runtime<'static>, Error> {
    let pointer = handle.cast::<Slot>();
    check(pointer, 1)?;
    // SAFETY: the caller's promise; all zeros is a valid slot.
    let slot = unsafe { &mut *pointer };
    if slot.ready != pointer {
        return Err(Error::InvalidArgument);
    }
    // SAFETY: `install` sets `ready` only after it has written the runtime.
    Ok(unsafe { slot.runtime.assume_init_mut() })
}
