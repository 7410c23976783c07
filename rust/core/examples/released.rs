//! Programs written to release 0.1.0, which tests/export/field/test_field.py runs.
//!
//! With no argument it is a port of the whole device, whose serial line is the standard streams.
//! With a `model.bin`, it is that manual's example: it takes rows of an age and a reading.

use std::io::{self, Read, Write};

use kafedge_core::device::{self, Bank, Board, Footprint, Line};
use kafedge_core::runtime::{Model, Part, Runtime};
use kafedge_core::{Error, format::trim};

/// `slot` is the flash that holds model.bin, from a multiple of 4 bytes.
fn boot<'a>(slot: &'a [u8], saved: &[u8], memory: &'a mut [f32]) -> Result<Runtime<'a>, Error> {
    let mut runtime = Runtime::new(Model::parse(trim(slot))?, memory)?;
    runtime.self_test()?;
    // Blank flash, or another model's state, leaves a new unit.
    let _ = runtime.restore_state(trim(saved));
    Ok(runtime)
}

fn needs_service(
    runtime: &mut Runtime,
    age: f32,
    reading: &[f32],
    write_to_flash: impl FnMut(&[u8]),
) -> Result<bool, Error> {
    let answer = runtime.step(age, reading)?;
    runtime.save_state(Part::Unit, write_to_flash)?;
    Ok(answer.lower < 20.0)
}

struct Streams;

impl Line for Streams {
    fn receive(&mut self) -> Option<u8> {
        let mut byte = [0];
        io::stdout().flush().ok()?;
        io::stdin().read_exact(&mut byte).ok().map(|()| byte[0])
    }

    fn send(&mut self, byte: u8) {
        io::stdout().write_all(&[byte]).unwrap();
    }
}

impl Board for Streams {
    fn ticks(&self) -> u32 {
        0
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            firmware: 0,
            statics: 0,
            stack: 0,
        }
    }
}

struct Words {
    words: Vec<u32>,
    is_erased: Vec<bool>,
}

impl Bank for Words {
    fn words(&self) -> &[u32] {
        &self.words
    }

    fn erase(&mut self, count: usize) {
        self.words[..count].fill(!0);
        self.is_erased[..count].fill(true);
    }

    fn program(&mut self, index: usize, word: u32) {
        assert!(std::mem::take(&mut self.is_erased[index]));
        self.words[index] = word;
    }
}

fn numbers<T: bytemuck::Pod>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(path) = std::env::args().nth(1) else {
        let banks = || {
            [(); 2].map(|()| Words {
                words: vec![0; 4099],
                is_erased: vec![false; 4099],
            })
        };
        device::serve(&mut Streams, &mut banks(), &mut banks(), &mut [0; 4096]);
        return Ok(());
    };
    let (slot, mut input) = (numbers::<u32>(&std::fs::read(path)?), Vec::new());
    io::stdin().read_to_end(&mut input)?;
    let (slot, mut saved, mut memory) = (bytemuck::cast_slice(&slot), Vec::new(), [0.0; 4096]);
    for row in numbers(&input).chunks(1 + Model::parse(slot)?.columns()) {
        let mut runtime = boot(slot, &std::mem::take(&mut saved), &mut memory)?;
        let is_due = needs_service(&mut runtime, row[0], &row[1..], |piece| saved.extend(piece))?;
        Streams.send(is_due.into());
    }
    Ok(())
}
