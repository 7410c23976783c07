//! [`float`](crate::float) under the names by which the compiler calls it.
#![allow(unsafe_code, reason = "the compiler's own calls")]

use crate::float::{add, divide, is_at_most, is_equal, is_less, is_unordered, multiply};

/// Gives each routine its name in the Arm run-time ABI and in libgcc, and its result in each.
macro_rules! routines {
    ($($arm:ident, $gnu:ident: |$a:ident, $b:ident| $result:expr $(=> $gnu_result:expr)?;)*) => {$(
        #[cfg(target_arch = "arm")]
        #[unsafe(no_mangle)]
        extern "aapcs" fn $arm($a: u32, $b: u32) -> u32 {
            u32::from($result)
        }

        #[cfg(not(target_arch = "arm"))]
        #[unsafe(no_mangle)]
        #[inline(never)]
        extern "C" fn $gnu($a: u32, $b: u32) -> u32 {
            let result = u32::from($result);
            $(let result = ($gnu_result)(result);)?
            result
        }
    )*};
}

routines! {
    __aeabi_fadd, __addsf3: |a, b| add(a, b);
    __aeabi_fsub, __subsf3: |a, b| add(a, b ^ 1 << 31);
    __aeabi_fmul, __mulsf3: |a, b| multiply(a, b);
    __aeabi_fdiv, __divsf3: |a, b| divide(a, b);
    __aeabi_fcmpun, __unordsf2: |a, b| is_unordered(a, b);
    // libgcc's result stands to zero as `a` does to `b`, if the comparison holds.
    __aeabi_fcmpeq, __eqsf2: |a, b| is_equal(a, b) => |holds| holds ^ 1;
    __aeabi_fcmpne, __nesf2: |a, b| !is_equal(a, b);
    __aeabi_fcmplt, __ltsf2: |a, b| is_less(a, b) => u32::wrapping_neg;
    __aeabi_fcmple, __lesf2: |a, b| is_at_most(a, b) => |holds| holds ^ 1;
    __aeabi_fcmpgt, __gtsf2: |a, b| is_less(b, a);
    __aeabi_fcmpge, __gesf2: |a, b| is_at_most(b, a) => |holds: u32| holds.wrapping_sub(1);
}
