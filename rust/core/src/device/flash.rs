//! What the device needs of its flash, and a stand-in for boards that have none.

/// A range of memory-mapped NOR flash that can be erased without touching any other.
pub trait Bank {
    /// Everything in the bank.
    fn words(&self) -> &[u32];
    /// Sets at least the first `count` words to all ones.
    fn erase(&mut self, count: usize);
    /// Writes a word. It is called at most once for each word between erasures.
    fn program(&mut self, index: usize, word: u32);
}

/// RAM that behaves as flash does: writing can only clear bits.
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
