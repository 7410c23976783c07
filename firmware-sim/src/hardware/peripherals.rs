//! UART 0 and timer 0, both from Arm's Cortex-M System Design Kit (DDI 0479).

use super::Register;

// SAFETY: the AN386 memory map puts UART 0 at 0x4000_4000.
const UART: [Register; 5] = unsafe { block(0x4000_4000) };
// SAFETY: the AN386 memory map puts timer 0 at 0x4000_0000.
const TIMER: [Register; 3] = unsafe { block(0x4000_0000) };
// SAFETY: the NVIC's first set-enable register, on every Cortex-M.
const ENABLE_INTERRUPT: Register = unsafe { Register::at(0xE000_E100) };
// SAFETY: the NVIC's first clear-pending register, on every Cortex-M.
const CLEAR_PENDING: Register = unsafe { Register::at(0xE000_E280) };

const CLOCK_HZ: u32 = 25_000_000;
const BAUD: u32 = 115_200;

/// # Safety
/// As for [`Register::at`], for `N` words from `base`.
const unsafe fn block<const N: usize>(base: usize) -> [Register; N] {
    let mut registers = [Register(core::ptr::null_mut()); N];
    let mut index = 0;
    while index < N {
        // SAFETY: promised by the caller.
        registers[index] = unsafe { Register::at(base + 4 * index) };
        index += 1;
    }
    registers
}

pub struct Uart(());

impl Uart {
    const DATA: Register = UART[0];
    const STATE: Register = UART[1];
    const CONTROL: Register = UART[2];
    const CLEAR_INTERRUPT: Register = UART[3];
    const BAUD_DIVIDER: Register = UART[4];

    // Bits of STATE, CONTROL and CLEAR_INTERRUPT.
    const TRANSMIT: u32 = 1 << 0;
    const RECEIVE: u32 = 1 << 1;
    const RECEIVE_INTERRUPT: u32 = 1 << 3;
    /// The receive interrupt's bit in the NVIC.
    const IRQ: u32 = 1 << 0;

    pub fn open() -> Self {
        // Masked, the interrupt still wakes the core, and needs no handler.
        cortex_m::interrupt::disable();
        ENABLE_INTERRUPT.write(Self::IRQ);
        Self::BAUD_DIVIDER.write(CLOCK_HZ / BAUD);
        Self::CONTROL.write(Self::TRANSMIT | Self::RECEIVE | Self::RECEIVE_INTERRUPT);
        // QEMU delivers bytes that were sent before reset only once DATA has been read.
        Self::DATA.read();
        Self(())
    }

    pub fn receive(&mut self) -> u8 {
        while Self::STATE.read() & Self::RECEIVE == 0 {
            cortex_m::asm::wfi();
            Self::CLEAR_INTERRUPT.write(Self::RECEIVE);
            CLEAR_PENDING.write(Self::IRQ);
        }
        Self::DATA.read() as u8
    }

    pub fn send(&mut self, byte: u8) {
        while Self::STATE.read() & Self::TRANSMIT != 0 {}
        Self::DATA.write(byte.into());
    }
}

pub struct Timer(());

impl Timer {
    const CONTROL: Register = TIMER[0];
    const VALUE: Register = TIMER[1];
    const RELOAD: Register = TIMER[2];

    pub fn start() -> Self {
        Self::RELOAD.write(u32::MAX);
        Self::VALUE.write(u32::MAX);
        Self::CONTROL.write(1);
        Self(())
    }

    /// Clock cycles since `start`. Unicorn has no clock, and counts from one call to the next.
    #[inline(never)]
    pub fn ticks(&self) -> u32 {
        !Self::VALUE.read()
    }
}
