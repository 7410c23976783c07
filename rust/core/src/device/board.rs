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
