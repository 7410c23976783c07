//! What the device needs of its hardware.

/// A blocking byte stream, such as a UART.
pub trait Line {
    /// The next byte, or `None` if the line has closed for good.
    fn receive(&mut self) -> Option<u8>;
    /// Sends one byte.
    fn send(&mut self, byte: u8);
}

/// The hardware, apart from flash.
pub trait Board: Line {
    /// A clock that counts up and wraps. Replies say how many ticks the runtime took.
    fn ticks(&self) -> u32;
    /// What the firmware occupies, apart from the banks and memory given to [`serve`](super::serve).
    fn footprint(&self) -> Footprint;
}

/// Sizes in bytes.
#[derive(Default)]
pub struct Footprint {
    /// The image in flash.
    pub firmware: u32,
    /// Static variables.
    pub statics: u32,
    /// The deepest the stack has been since reset.
    pub stack: u32,
}

/// A range of memory-mapped NOR flash that can be erased without touching any other.
pub trait Bank {
    /// Everything in the bank.
    fn words(&self) -> &[u32];
    /// Sets at least the first `count` words to all ones.
    fn erase(&mut self, count: usize);
    /// Writes a word. It is called at most once for each word between erasures.
    fn program(&mut self, index: usize, word: u32);
}

/// RAM in place of flash, for a board that has none. Writing can only clear bits.
pub struct RamBank<'a>(pub &'a mut [u32]);

impl Bank for RamBank<'_> {
    fn words(&self) -> &[u32] {
        self.0
    }

    fn erase(&mut self, count: usize) {
        self.0.iter_mut().take(count).for_each(|word| *word = !0);
    }

    fn program(&mut self, index: usize, word: u32) {
        if let Some(place) = self.0.get_mut(index) {
            *place &= word;
        }
    }
}
