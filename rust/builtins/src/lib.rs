//! Stands in for parts of `compiler_builtins`. Link it with `use kafedge_builtins as _`.
//!
//! It defines names that a C library has too, so it belongs only in a whole firmware image, or in
//! a library whose symbols are made local.
#![no_std]
// Keeps the compiler from turning a loop here into a call to itself, and LTO from dropping it.
#![no_builtins]

#[cfg(any(test, all(target_os = "none", not(target_abi = "eabihf"))))]
mod float;
#[cfg(all(target_arch = "arm", target_os = "none"))]
mod memory;
#[cfg(all(target_os = "none", not(target_abi = "eabihf")))]
mod symbols;
