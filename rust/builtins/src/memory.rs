//! The Arm run-time ABI's copies and fills as plain loops. The runtime moves only small structs,
//! and the unrolled routines take over a kilobyte of flash.
#![allow(unsafe_code, reason = "the compiler's own calls")]

/// # Safety
/// As for C's `memcpy`, with both pointers aligned for `T`.
#[inline(always)]
unsafe fn copy<T: Copy>(to: *mut T, from: *const T, range: core::ops::Range<usize>) {
    for at in range {
        // SAFETY: promised by the caller.
        unsafe { *to.add(at) = *from.add(at) }
    }
}

/// # Safety
/// As for C's `memset`, with the pointer aligned for `T`.
#[inline(always)]
unsafe fn fill<T: Copy>(to: *mut T, value: T, range: core::ops::Range<usize>) {
    for at in range {
        // SAFETY: promised by the caller.
        unsafe { *to.add(at) = value }
    }
}

#[unsafe(no_mangle)]
unsafe extern "aapcs" fn __aeabi_memcpy(to: *mut u8, from: *const u8, bytes: usize) {
    // SAFETY: the ABI's contract.
    unsafe { copy(to, from, 0..bytes) }
}

#[unsafe(no_mangle)]
unsafe extern "aapcs" fn __aeabi_memcpy4(to: *mut u32, from: *const u32, bytes: usize) {
    // SAFETY: the ABI's contract, by which both are aligned to 4.
    unsafe {
        copy(to, from, 0..bytes / 4);
        copy::<u8>(to.cast(), from.cast(), bytes & !3..bytes);
    }
}

#[unsafe(no_mangle)]
unsafe extern "aapcs" fn __aeabi_memset4(to: *mut u32, bytes: usize, value: u32) {
    // SAFETY: the ABI's contract, by which it is aligned to 4.
    unsafe {
        fill(to, u32::from_ne_bytes([value as u8; 4]), 0..bytes / 4);
        fill(to.cast(), value as u8, bytes & !3..bytes);
    }
}

#[unsafe(no_mangle)]
unsafe extern "aapcs" fn __aeabi_memclr4(to: *mut u32, bytes: usize) {
    // SAFETY: the same contract.
    unsafe { __aeabi_memset4(to, bytes, 0) }
}
