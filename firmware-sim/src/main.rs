//! Firmware for a Cortex-M4F. All the logic is in `kafedge_core::device`; this crate is the board.
#![no_std]
#![no_main]

#[allow(unsafe_code, reason = "hardware access")]
mod hardware;

use hardware::{Mailbox, Memory, Timer, Uart};
use kafedge_builtins as _;
use kafedge_core::device::{self, Board, Footprint, Line};

struct Mps2 {
    uart: Uart,
    /// Takes the UART's place if the host has set it up.
    mailbox: Option<Mailbox>,
    timer: Timer,
}

impl Line for Mps2 {
    fn receive(&mut self) -> Option<u8> {
        Some(match &mut self.mailbox {
            Some(mailbox) => mailbox.receive(),
            None => self.uart.receive(),
        })
    }

    fn send(&mut self, byte: u8) {
        match &mut self.mailbox {
            Some(mailbox) => mailbox.send(byte),
            None => self.uart.send(byte),
        }
    }
}

impl Board for Mps2 {
    fn ticks(&self) -> u32 {
        self.timer.ticks()
    }

    fn footprint(&self) -> Footprint {
        hardware::footprint()
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let Memory {
        mut models,
        mut states,
        free,
    } = Memory::take().unwrap();
    let mut board = Mps2 {
        uart: Uart::open(),
        mailbox: Mailbox::find(),
        timer: Timer::start(),
    };
    loop {
        device::serve(&mut board, &mut models, &mut states, free);
    }
}

/// Stops in the fault handler, where a debugger or a simulator sees it.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    cortex_m::asm::udf()
}
