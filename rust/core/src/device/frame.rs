//! Frames on a serial line: little-endian words and their CRC-32, delimited by SLIP (RFC 1055).

use bytemuck::{cast_slice, cast_slice_mut};

use super::Line;
use crate::format::checksum;

const END: u8 = 0xC0;
const ESCAPE: u8 = 0xDB;
const ESCAPED_END: u8 = 0xDC;
const ESCAPED_ESCAPE: u8 = 0xDD;

/// A frame that passed its checksum.
#[derive(Debug, PartialEq)]
pub struct Frame<'a> {
    /// The first word.
    pub header: u32,
    /// The words between the header and the checksum.
    pub payload: &'a [u32],
    /// The last word: the CRC-32 of the others.
    pub checksum: u32,
}

impl<'a> Frame<'a> {
    /// The words a frame adds to its payload.
    pub const OVERHEAD: usize = 2;

    /// Waits for the next sound frame that fits `buffer`, and skips everything else.
    #[inline(never)]
    pub fn receive(line: &mut impl Line, buffer: &'a mut [u32]) -> Option<Self> {
        loop {
            let length = read_packet(line, cast_slice_mut(buffer))?;
            if length % 4 == 0 && buffer.get(..length / 4).and_then(Frame::check).is_some() {
                return buffer.get(..length / 4).and_then(Frame::split);
            }
        }
    }

    fn check(words: &[u32]) -> Option<()> {
        let (&expected, body) = words.split_last()?;
        (!body.is_empty() && checksum(cast_slice(body)) == expected).then_some(())
    }

    fn split(words: &'a [u32]) -> Option<Self> {
        match *words {
            [header, ref payload @ .., checksum] => Some(Self {
                header,
                payload,
                checksum,
            }),
            _ => None,
        }
    }
}

/// Unescapes bytes up to the next delimiter. Returns their number, which may exceed the buffer's.
fn read_packet(line: &mut impl Line, buffer: &mut [u8]) -> Option<usize> {
    let mut length = 0_usize;
    let mut escaped = false;
    loop {
        let byte = match (line.receive()?, escaped) {
            (END, _) => return Some(length),
            (ESCAPE, _) => {
                escaped = true;
                continue;
            }
            (ESCAPED_END, true) => END,
            (ESCAPED_ESCAPE, true) => ESCAPE,
            (byte, _) => byte,
        };
        escaped = false;
        if let Some(place) = buffer.get_mut(length) {
            *place = byte;
        }
        length = length.saturating_add(1);
    }
}

/// Sends `words`, a header and its payload, as one frame.
#[inline(never)]
pub fn send(line: &mut impl Line, words: &[u32]) {
    let body: &[u8] = cast_slice(words);
    // The leading delimiter ends whatever noise came before.
    line.send(END);
    for &byte in body.iter().chain(&checksum(body).to_le_bytes()) {
        if byte == END || byte == ESCAPE {
            line.send(ESCAPE);
            line.send(if byte == END {
                ESCAPED_END
            } else {
                ESCAPED_ESCAPE
            });
        } else {
            line.send(byte);
        }
    }
    line.send(END);
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::collections::VecDeque;

    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    impl Line for VecDeque<u8> {
        fn receive(&mut self) -> Option<u8> {
            self.pop_front()
        }
        fn send(&mut self, byte: u8) {
            self.push_back(byte);
        }
    }

    fn framed(words: &[u32]) -> VecDeque<u8> {
        let mut line = VecDeque::new();
        send(&mut line, words);
        line
    }

    #[test]
    fn a_frame_has_the_documented_bytes() {
        let expected = [
            0xC0, 1, 0, 0xDB, 0xDC, 0xDB, 0xDD, 0x6B, 0x64, 0x03, 0x43, 0xC0,
        ];
        assert_eq!(framed(&[0xDBC0_0001]), expected);
    }

    #[test]
    fn every_flipped_bit_loses_the_frame() {
        let line = framed(&[7, 0xC0DB_DCDD, 0]);
        for bit in 0..line.len() * 8 {
            let mut damaged = line.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(Frame::receive(&mut damaged, &mut [0; 8]), None, "bit {bit}");
        }
    }

    #[test]
    fn a_frame_longer_than_the_buffer_is_skipped() {
        let mut line = framed(&[1; 8]);
        send(&mut line, &[2; 7]);
        assert_eq!(Frame::receive(&mut line, &mut [0; 8]).unwrap().header, 2);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..Default::default() })]

        #[test]
        fn the_first_frame_after_garbage_arrives(
            garbage in vec(prop_oneof![any::<u8>(), Just(END), Just(ESCAPE)], 0..200),
            words in vec(any::<u32>(), 1..16),
        ) {
            let mut line = VecDeque::from(garbage);
            send(&mut line, &words);
            let mut buffer = [0; 16];
            let frame = Frame::receive(&mut line, &mut buffer).unwrap();
            prop_assert_eq!((frame.header, frame.payload), (words[0], &words[1..]));
        }
    }
}
