//! Damages the flash of a journal, and then searches it, restores from it and adds to it.
//!
//! An input is a model file, followed by pairs of words: a place in the flash, and what to put
//! there. An odd place tears its block instead. Between the pairs, the runtime saves.
#![no_main]

use bytemuck::{cast_slice, pod_collect_to_vec};
use kafedge_core::format::trim;
use kafedge_core::runtime::{Model, Runtime};
use kafedge_core::store::{BLOCK_BYTES, Block, Flash, Update, find_model};

const BANK_BLOCKS: usize = 256;

/// A block that is torn is `None`.
struct Blocks(Vec<Option<Block>>);

impl Flash for Blocks {
    fn bank_bytes(&self) -> usize {
        BANK_BLOCKS * BLOCK_BYTES
    }

    fn read(&mut self, offset: usize, block: &mut Block) -> bool {
        self.0[offset / BLOCK_BYTES]
            .map(|stored| *block = stored)
            .is_some()
    }

    fn write(&mut self, offset: usize, block: &Block) -> bool {
        let stored = &mut self.0[offset / BLOCK_BYTES];
        *stored = (*stored == Some([!0; 8])).then_some(*block);
        true
    }

    fn erase(&mut self, offset: usize, bytes: usize) -> bool {
        assert!(offset.is_multiple_of(self.bank_bytes()) && bytes <= self.bank_bytes());
        self.0[offset / BLOCK_BYTES..][..bytes.div_ceil(BLOCK_BYTES)].fill(Some([!0; 8]));
        true
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let words: Vec<u32> = pod_collect_to_vec(input);
    let (file, script) = words.split_at(trim(cast_slice(&words)).len() / 4);
    let (file, mut memory) = (cast_slice(file), [0.0; BANK_BLOCKS * 4]);
    let Ok(mut runtime) = Model::parse(file).and_then(|model| Runtime::new(model, &mut memory))
    else {
        return;
    };
    let mut flash = Blocks(vec![Some([0; 8]); 2 * BANK_BLOCKS]);
    for &[place, word] in script.as_chunks().0.iter().take(64) {
        let index = place as usize / 2 % (2 * BANK_BLOCKS * 8);
        match &mut flash.0[index / 8] {
            Some(block) if place % 2 == 0 => block[index % 8] = word,
            block => *block = None,
        }
        let _ = runtime.restore(&mut flash);

        // Whatever the flash held, a save succeeds and is the one that is found.
        runtime.new_unit();
        let changes = runtime.progress().changes;
        runtime.save(&mut flash).unwrap();
        runtime.new_unit();
        runtime.restore(&mut flash).unwrap();
        assert_eq!(runtime.progress().changes, changes);
    }
    if let Ok(mut update) = Update::begin(&mut flash, file.len()) {
        update.write(&mut flash, file).unwrap();
        let place = update.model().unwrap();
        if update.commit(&mut flash, &mut runtime).is_ok() {
            assert_eq!(find_model(&mut flash), Ok(place));
        }
    }
});
