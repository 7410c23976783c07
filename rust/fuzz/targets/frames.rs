//! Sends a whole device noise, and well-checksummed frames of any content.
//!
//! An input is a model file to upload, followed by records: a word that holds a length and whether
//! to frame, then that many words.
#![no_main]

use std::collections::VecDeque;

use bytemuck::{cast_slice, pod_collect_to_vec};
use kafedge_core::device::frame::{Frame, send};
use kafedge_core::device::{Board, Footprint, Line, RamBank, serve};
use kafedge_core::format::trim;

const DESCRIBE: u32 = 0x01;
const BEGIN_UPDATE: u32 = 0x10;
const CONTINUE_UPDATE: u32 = 0x11;
const COMMIT_UPDATE: u32 = 0x12;
const REPLY: u32 = 0x80;
const BANK_WORDS: usize = 2048;

/// One end of a serial line.
#[derive(Default)]
struct End {
    incoming: VecDeque<u8>,
    outgoing: VecDeque<u8>,
}

impl End {
    fn opposite(self) -> Self {
        Self {
            incoming: self.outgoing,
            outgoing: self.incoming,
        }
    }
}

impl Line for End {
    fn receive(&mut self) -> Option<u8> {
        self.incoming.pop_front()
    }

    fn send(&mut self, byte: u8) {
        self.outgoing.push_back(byte);
    }
}

impl Board for End {
    fn ticks(&self) -> u32 {
        0
    }

    fn footprint(&self) -> Footprint {
        Footprint::default()
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let words: Vec<u32> = pod_collect_to_vec(input);
    let (model, mut script) = words.split_at(trim(cast_slice(&words)).len() / 4);

    let mut host = End::default();
    send(&mut host, &[BEGIN_UPDATE, size_of_val(model) as u32]);
    for (sequence, piece) in (1..).zip(model.chunks(16)) {
        send(
            &mut host,
            &[&[CONTINUE_UPDATE | sequence << 16], piece].concat(),
        );
    }
    send(&mut host, &[COMMIT_UPDATE]);
    while let Some(&control) = script.split_off_first()
        && let Some(record) = script.split_off(..control as usize % 32)
    {
        match control & 32 {
            0 => send(&mut host, record),
            _ => host.outgoing.extend(cast_slice::<u32, u8>(record)),
        }
    }
    let last_request = DESCRIBE | 0xABCD << 16;
    send(&mut host, &[last_request]);

    let mut device = host.opposite();
    let mut flash = [[0; BANK_WORDS]; 4];
    let [a, b, c, d] = flash.each_mut().map(|bank| RamBank(bank));
    serve(&mut device, &mut [a, b], &mut [c, d], &mut [0; BANK_WORDS]);

    // Whatever came before, the device still answers.
    let (mut host, mut last_reply) = (device.opposite(), None);
    while let Some(reply) = Frame::receive(&mut host, &mut [0; 32]) {
        last_reply = Some(reply.header);
    }
    assert_eq!(last_reply, Some(last_request | REPLY));
});
