//! A serial line through shared RAM, for a host that can reach the memory of a sleeping core.
//!
//! It carries the UART's bytes, but a simulator moves thousands of them in one copy. The host
//! fills the inbox, wakes the core, and empties the outbox when the core sleeps again.

use super::Register;

/// In the board's code SRAM, above the image.
const BASE: usize = 0x0020_0000;
const BOX_BYTES: usize = 0x1_0000;
const INBOX: usize = BASE + BOX_BYTES;
const OUTBOX: usize = INBOX + BOX_BYTES;

// SAFETY: mapped SRAM that `memory.x` gives to no section.
const SIGNATURE: Register = unsafe { Register::at(BASE) };
// SAFETY: as above.
const INBOX_LENGTH: Register<usize> = unsafe { Register::at(BASE + 4) };
// SAFETY: as above.
const OUTBOX_LENGTH: Register<usize> = unsafe { Register::at(BASE + 8) };

#[derive(Default)]
pub struct Mailbox {
    received: u16,
    sent: u16,
}

impl Mailbox {
    /// The mailbox, if the host signed it before reset.
    pub fn find() -> Option<Self> {
        (SIGNATURE.read() == u32::from_le_bytes(*b"MAIL")).then(Self::default)
    }

    pub fn receive(&mut self) -> u8 {
        while usize::from(self.received) >= INBOX_LENGTH.read() {
            self.hand_over();
            INBOX_LENGTH.write(0);
            self.received = 0;
            cortex_m::asm::wfi();
        }
        self.received = self.received.wrapping_add(1);
        byte(INBOX, self.received.wrapping_sub(1)).read()
    }

    pub fn send(&mut self, value: u8) {
        if self.sent == u16::MAX {
            self.hand_over();
            cortex_m::asm::wfi();
        }
        byte(OUTBOX, self.sent).write(value);
        self.sent += 1;
    }

    fn hand_over(&mut self) {
        OUTBOX_LENGTH.write(core::mem::take(&mut self.sent).into());
    }
}

fn byte(base: usize, index: u16) -> Register<u8> {
    // SAFETY: `base` is one of the boxes, and each has a byte for every `u16`.
    unsafe { Register::at(base + usize::from(index)) }
}
