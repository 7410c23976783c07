//! [`Term::sum`] with the Cortex-M4F's dual 16-bit multiply-accumulate.
//!
//! Stable Rust has no intrinsics for the DSP extension, and the loop needs all 14 registers.
#![allow(unsafe_code)]

use core::arch::naked_asm;
use core::mem::offset_of;

use super::decay::{MOST_HALVINGS, POLYNOMIAL};
use super::grid::{GROUP, QUANTUM_MASK, Term, Width};

/// What the loop reloads for each group. Fields that one `ldm` loads are in its registers' order.
#[repr(C)]
struct Job {
    pairs: *const u32,
    is_int8: u32,
    mask: u32,
    pairs_end: *const u32,
    rate: u32,
    polynomial: [i32; 6],
    weights_end: *const [f32; GROUP],
}

pub(super) fn sum(term: &Term<'_>) -> f32 {
    let (pairs, weights) = (term.pairs.as_ptr_range(), term.weights.as_ptr_range());
    let job = Job {
        pairs: pairs.start,
        is_int8: u32::from(term.width == Width::Int8),
        mask: QUANTUM_MASK,
        pairs_end: pairs.end,
        rate: term.rate,
        polynomial: POLYNOMIAL,
        weights_end: weights.end,
    };
    let words = term.group_words().saturating_mul(term.weights.len());
    if !(1..=term.centers.len()).contains(&words) {
        return 0.0;
    }
    // SAFETY: there is at least one pair and one group, so each loop meets its end pointer,
    // and by then it has read `words` words of centres, which the slice holds.
    unsafe { run(&job, term.centers.as_ptr(), weights.start) }
}

/// The squared distances of one group, in r4 to r7. `$load` takes one pair of coordinates of four
/// centres from r1. Each centre's `$subtract` then leaves their `$gap` from the input's pair in lr,
/// whose squares go to `$sum`.
#[rustfmt::skip]
macro_rules! distances {
    ($load:literal, $($($subtract:literal),+ => $gap:literal $sum:literal;)+) => {
        concat!(
            // The first pair of coordinates starts the sums, which saves clearing them.
            $load, "\n",
            $($($subtract, "\n",)+ "smuad ", $sum, ", ", $gap, ", ", $gap, "\n",)+
            "cmp r3, r12\n",
            "beq 3f\n",
            "2:\n",
            "ldr lr, [r3], #4\n",
            $load, "\n",
            $($($subtract, "\n",)+ "smlad ", $sum, ", ", $gap, ", ", $gap, ", ", $sum, "\n",)+
            "cmp r3, r12\n",
            "bne 2b",
        )
    };
}

// SAFETY: it keeps to the C calling convention, restoring r4–r11 and leaving s16–s31 alone.
#[unsafe(naked)]
unsafe extern "C" fn run(job: &Job, centers: *const u32, weights: *const [f32; GROUP]) -> f32 {
    naked_asm!(
        ".cpu cortex-m4",
        ".fpu fpv4-sp-d16",
        "push {{r4-r11, lr}}",
        "movs r3, #0",
        "vmov s0, s1, r3, r3",
        "vmov s2, s3, r3, r3",
        "adds r0, #{rate}",
        "1:", // Each group.
        "ldmdb r0, {{r3, r4, r11, r12}}",
        "ldr lr, [r3], #4",
        "cbnz r4, 8f",
        distances!(
            "ldm r1!, {{r8-r11}}",
            "qsub16 r8, lr, r8" => "r8" "r4";
            "qsub16 r9, lr, r9" => "r9" "r5";
            "qsub16 r10, lr, r10" => "r10" "r6";
            "qsub16 r11, lr, r11" => "r11" "r7";
        ),
        "b 3f",
        "8:",
        distances!(
            "ldrd r8, r9, [r1], #8",
            "and r10, r11, r8, lsl #5", "qsub16 r10, lr, r10" => "r10" "r4";
            "and r10, r11, r8, lsr #3", "qsub16 r10, lr, r10" => "r10" "r5";
            "and r10, r11, r9, lsl #5", "qsub16 r10, lr, r10" => "r10" "r6";
            "and r10, r11, r9, lsr #3", "qsub16 r10, lr, r10" => "r10" "r7";
        ),
        "3:",
        // Turn each squared distance into the bits of its kernel value, as `decay` does.
        "push {{r1, r2}}",
        "ldm r0, {{r3, r8-r12, lr}}",
        ".irp value, r4, r5, r6, r7",
        "umull r1, \\value, \\value, r3",
        "usat \\value, #{halving_bits}, \\value",
        "lsrs r1, r1, #1",
        "smmla r2, lr, r1, r12",
        "smmla r2, r2, r1, r11",
        "smmla r2, r2, r1, r10",
        "smmla r2, r2, r1, r9",
        "smmla r2, r2, r1, r8",
        "sub \\value, r2, \\value, lsl #23",
        ".endr",
        "pop {{r1, r2}}",
        "vmov s4, s5, r4, r5",
        "vmov s6, s7, r6, r7",
        "vldmia r2!, {{s8-s11}}",
        // Unlike vfma, vmla rounds the product before it adds, as the portable code does.
        "vmla.f32 s0, s4, s8",
        "vmla.f32 s1, s5, s9",
        "vmla.f32 s2, s6, s10",
        "vmla.f32 s3, s7, s11",
        "ldr r3, [r0, #{weights_end} - {rate}]",
        "cmp r2, r3",
        "bne 1b",
        "vadd.f32 s0, s0, s1",
        "vadd.f32 s2, s2, s3",
        "vadd.f32 s0, s0, s2",
        "pop {{r4-r11, pc}}",
        rate = const offset_of!(Job, rate),
        weights_end = const offset_of!(Job, weights_end),
        halving_bits = const MOST_HALVINGS.count_ones(),
    )
}
