//! [`Term::lanes`] with the Cortex-M4F's dual 16-bit multiply-accumulate.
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
    rate: u32,
    polynomial: [i32; 6],
    pairs: *const u32,
    mask: u32,
    pairs_end: *const u32,
    weights_end: *const [f32; GROUP],
    sums: [f32; GROUP],
}

pub(super) fn lanes(term: &Term<'_>) -> [f32; GROUP] {
    let (pairs, weights) = (term.pairs.as_ptr_range(), term.weights.as_ptr_range());
    let mut job = Job {
        rate: term.rate,
        polynomial: POLYNOMIAL,
        pairs: pairs.start,
        mask: QUANTUM_MASK,
        pairs_end: pairs.end,
        weights_end: weights.end,
        sums: [0.0; GROUP],
    };
    let words = term.group_words().saturating_mul(term.weights.len());
    if (1..=term.centers.len()).contains(&words) {
        let run = match term.width {
            Width::Int8 => sum_int8,
            Width::Int16 => sum_int16,
        };
        // SAFETY: there is at least one pair and one group, so each loop meets its end pointer,
        // and by then it has read `words` words of centres, which the slice holds.
        unsafe { run(&mut job, term.centers.as_ptr(), weights.start) };
    }
    job.sums
}

/// Defines the loop. `$load` takes one pair of coordinates of four centres from r1. Each centre's
/// `$subtract` then leaves their `$gap` from the input's pair in lr, whose squares go to `$sum`.
macro_rules! kernel_sum {
    ($name:ident, $load:literal, $($($subtract:literal),+ => $gap:literal $sum:literal;)+) => {
        // SAFETY: it keeps to the C calling convention, restoring r4–r11 and leaving s16–s31 alone.
        #[unsafe(naked)]
        unsafe extern "C" fn $name(job: &mut Job, centers: *const u32, weights: *const [f32; GROUP]) {
            naked_asm!(
                ".cpu cortex-m4",
                ".fpu fpv4-sp-d16",
                "push {{r4-r11, lr}}",
                "add r3, r0, #{sums}",
                "vldmia r3, {{s0-s3}}",
                "1:", // Each group.
                "add r3, r0, #{pairs}",
                "ldm r3, {{r3, r11, r12}}",
                // The first pair of coordinates starts the sums, which saves clearing them.
                "ldr lr, [r3], #4",
                $load,
                $($($subtract,)+ concat!("smuad ", $sum, ", ", $gap, ", ", $gap),)+
                "cmp r3, r12",
                "beq 3f",
                "2:", // Each further pair.
                "ldr lr, [r3], #4",
                $load,
                $($($subtract,)+ concat!("smlad ", $sum, ", ", $gap, ", ", $gap, ", ", $sum),)+
                "cmp r3, r12",
                "bne 2b",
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
                "ldr r3, [r0, #{weights_end}]",
                "cmp r2, r3",
                "bne 1b",
                "adds r0, #{sums}",
                "vstmia r0, {{s0-s3}}",
                "pop {{r4-r11, pc}}",
                pairs = const offset_of!(Job, pairs),
                weights_end = const offset_of!(Job, weights_end),
                sums = const offset_of!(Job, sums),
                halving_bits = const MOST_HALVINGS.count_ones(),
            )
        }
    };
}

kernel_sum!(
    sum_int16,
    "ldm r1!, {{r8-r11}}",
    "qsub16 r8, lr, r8" => "r8" "r4";
    "qsub16 r9, lr, r9" => "r9" "r5";
    "qsub16 r10, lr, r10" => "r10" "r6";
    "qsub16 r11, lr, r11" => "r11" "r7";
);

kernel_sum!(
    sum_int8,
    "ldrd r8, r9, [r1], #8",
    "and r10, r11, r8, lsl #5", "qsub16 r10, lr, r10" => "r10" "r4";
    "and r10, r11, r8, lsr #3", "qsub16 r10, lr, r10" => "r10" "r5";
    "and r10, r11, r9, lsl #5", "qsub16 r10, lr, r10" => "r10" "r6";
    "and r10, r11, r9, lsr #3", "qsub16 r10, lr, r10" => "r10" "r7";
);
