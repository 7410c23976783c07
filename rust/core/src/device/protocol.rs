//! What the words of a request mean.

use bytemuck::{cast_slice, must_cast};

use super::frame::Frame;
use crate::pipeline::Age;

/// Changes only if an existing command changes its meaning.
pub const VERSION: u32 = 1;

/// Every device takes a payload of this many words, with or without a model.
pub const LEAST_PAYLOAD: usize = 16;

/// A request, borrowed from its frame.
pub enum Request<'a> {
    Work(Work<'a>),
    Chore(Chore<'a>),
    Restore,
    CommitUpdate,
}

/// A request that leaves the runtime as it is.
pub enum Chore<'a> {
    Describe,
    Measure,
    Save,
    Progress,
    BeginUpdate { bytes: usize },
    ContinueUpdate { words: &'a [u32] },
}

/// A request that goes to the runtime.
pub enum Work<'a> {
    NewUnit,
    Reading {
        age: Age,
        values: &'a [f32],
        /// Whether it is refused until the host knows of a reset.
        waits: bool,
    },
    Predict {
        x: &'a [f32],
    },
    FailureProbability {
        time: f32,
    },
    #[cfg(feature = "learn")]
    Learn {
        y: f32,
        x: &'a [f32],
    },
    #[cfg(feature = "learn")]
    UnitFailed {
        age: f32,
    },
    /// A stream model's inputs, after its targets if there are any.
    #[cfg(feature = "learn")]
    Stream {
        values: &'a [f32],
    },
    #[cfg(feature = "learn")]
    Report {
        output: usize,
    },
}

impl<'a> Request<'a> {
    pub fn parse(frame: &Frame<'a>) -> Option<Self> {
        let words = frame.payload;
        // The command is the header's low byte; a request's status byte is zero.
        Some(match (frame.header as u16, cast_slice::<u32, f32>(words)) {
            (0x01, []) => Self::Chore(Chore::Describe),
            (0x02, []) => Self::Chore(Chore::Measure),
            (0x03, []) => Self::Chore(Chore::Save),
            (0x04, []) => Self::Restore,
            (0x05, []) => Self::Chore(Chore::Progress),
            (0x10, &[bytes]) => Self::Chore(Chore::BeginUpdate {
                bytes: bytes.to_bits() as usize,
            }),
            (0x11, _) => Self::Chore(Chore::ContinueUpdate { words }),
            (0x12, []) => Self::CommitUpdate,
            (0x20, []) => Self::Work(Work::NewUnit),
            (0x21, &[age, ref values @ ..]) => Self::Work(Work::Reading {
                age: age.into(),
                values,
                waits: false,
            }),
            (0x22, x) => Self::Work(Work::Predict { x }),
            #[cfg(feature = "learn")]
            (0x23, &[y, ref x @ ..]) => Self::Work(Work::Learn { y, x }),
            #[cfg(feature = "learn")]
            (0x24, &[age]) => Self::Work(Work::UnitFailed { age }),
            (0x25, &[time]) => Self::Work(Work::FailureProbability { time }),
            #[cfg(feature = "learn")]
            (0x26, values) => Self::Work(Work::Stream { values }),
            #[cfg(feature = "learn")]
            (0x27, &[output]) => Self::Work(Work::Report {
                output: output.to_bits() as usize,
            }),
            (0x28, &[low, high, ref values @ ..]) => Self::Work(Work::Reading {
                age: must_cast::<_, f64>([low, high]).into(),
                values,
                waits: true,
            }),
            _ => return None,
        })
    }
}
