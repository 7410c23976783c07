//! Requests and replies over frames. A request that is sent again is carried out only once.

use super::frame::{self, Frame};
use super::{Line, Refusal};

/// Set in the header of every reply, so that an echo is never taken for an answer.
const REPLY: u32 = 0x80;
/// A header and the longest payload.
const REPLY_WORDS: usize = 6;

/// The latest exchange.
#[derive(Default)]
pub struct Link {
    /// The checksum of the request, which covers its sequence number.
    request: Option<u32>,
    reply: [u32; REPLY_WORDS],
    length: u8,
    /// Whether the host has learned, since the reset, where the unit's history ends.
    pub is_known: bool,
}

impl Link {
    /// Whether `frame` is a new request. If so, its reply starts empty.
    pub fn accept(&mut self, frame: &Frame) -> bool {
        let new = self.request.replace(frame.checksum) != Some(frame.checksum);
        if new {
            self.reply[0] = frame.header & !0xFF00 | REPLY;
            self.length = 1;
        }
        new
    }

    /// Adds words to the reply.
    pub fn extend(&mut self, words: &[u32]) {
        for (place, &word) in self.reply.iter_mut().skip(self.length.into()).zip(words) {
            *place = word;
            self.length += 1;
        }
    }

    /// Turns the reply into a refusal.
    pub fn refuse(&mut self, refusal: Refusal) {
        self.reply[0] |= u32::from(refusal.code()) << 8;
        self.length = 1;
    }

    /// Sends the reply to the latest request, if there has been one.
    pub fn answer(&self, line: &mut impl Line) {
        if let Some(reply @ [_, ..]) = self.reply.get(..self.length.into()) {
            frame::send(line, reply);
        }
    }
}
