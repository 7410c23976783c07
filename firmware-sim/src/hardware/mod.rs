//! The MPS2's peripherals and memory map. Nothing else in this crate is `unsafe`.

mod mailbox;
mod memory;
mod peripherals;

pub use mailbox::Mailbox;
pub use memory::{Memory, footprint};
pub use peripherals::{Timer, Uart};

/// A value at a fixed address that something other than this program reads or writes.
#[derive(Clone, Copy)]
struct Register<T = u32>(*mut T);

impl<T> Register<T> {
    /// # Safety
    /// `address` must be mapped and aligned, and no Rust reference may point there.
    const unsafe fn at(address: usize) -> Self {
        Self(address as *mut T)
    }

    fn read(self) -> T {
        // SAFETY: promised to `at`.
        unsafe { self.0.read_volatile() }
    }

    fn write(self, value: T) {
        // SAFETY: promised to `at`.
        unsafe { self.0.write_volatile(value) }
    }
}

/// No interrupt is ever taken, so the table has one entry in place of the architecture's 240.
// SAFETY: cortex-m-rt leaves this symbol and this section to the device, and nothing else has them.
#[unsafe(link_section = ".vector_table.interrupts")]
#[unsafe(no_mangle)]
static __INTERRUPTS: [usize; 1] = [0];
