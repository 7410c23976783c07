//! The regions of `memory.x`, and how much of them the firmware uses.

use core::sync::atomic::{AtomicBool, Ordering};
use core::{ptr, slice};

use cortex_m_rt::STACK_PAINT_VALUE;
use kafedge_core::device::{Footprint, RamBank};

/// The address of a symbol from the linker script.
macro_rules! address {
    ($symbol:ident) => {{
        // SAFETY: only the address is taken.
        unsafe extern "C" {
            static $symbol: u32;
        }
        (&raw const $symbol).addr()
    }};
}

pub struct Memory {
    pub models: [RamBank<'static>; 2],
    pub states: [RamBank<'static>; 2],
    /// All RAM above the static variables.
    pub free: &'static mut [u32],
}

impl Memory {
    /// The memory, on the first call only.
    pub fn take() -> Option<Self> {
        static TAKEN: AtomicBool = AtomicBool::new(false);
        if TAKEN.swap(true, Ordering::Relaxed) {
            return None;
        }
        let words = |start: usize, end: usize| {
            // SAFETY: the regions below are aligned RAM, apart from each other and from every
            // section, and are handed out once. Any bits are a valid `u32`.
            unsafe { slice::from_raw_parts_mut(start as *mut u32, (end - start) / 4) }
        };
        let banks = words(address!(_banks_start), address!(_banks_end));
        let (models, states) = halves(banks);
        let pair = |(first, second)| [RamBank(first), RamBank(second)];
        Some(Self {
            models: pair(halves(models)),
            states: pair(halves(states)),
            free: words(address!(__sheap), address!(_ram_end)),
        })
    }
}

fn halves(words: &mut [u32]) -> (&mut [u32], &mut [u32]) {
    words.split_at_mut(words.len() / 2)
}

pub fn footprint() -> Footprint {
    // The reset handler paints the stack, so the lowest word without paint is the deepest used.
    let top = address!(_stack_start);
    let deepest = (address!(_stack_end)..top).step_by(4).find(|&address| {
        // SAFETY: an aligned word of the stack, at most one past the part that was never used.
        unsafe { ptr::read_volatile(address as *const u32) != STACK_PAINT_VALUE }
    });
    // The image starts at address zero, and ends with the initial values of the static variables.
    let firmware = address!(__sidata) + address!(__edata) - address!(__sdata);
    Footprint {
        firmware: firmware as u32,
        statics: (address!(__sheap) - address!(__sdata)) as u32,
        stack: (top - deepest.unwrap_or(top)) as u32,
    }
}
