//! What the words of a request mean, and why one may be refused.

use bytemuck::{cast_slice, must_cast};

use super::frame::Frame;
use crate::Error;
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

/// Why a request was not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Runtime(#[from] Error),
    #[error("the firmware has no such request")]
    UnknownRequest,
    #[error("no model is installed")]
    NoModel,
    #[error("the update has not begun, or has not the length that it announced")]
    OutOfOrder,
    #[error("it is larger than a slot of flash")]
    FlashTooSmall,
    #[error("the flash did not keep what was written")]
    FlashFailed,
    #[error("it was reset, and may have lost readings: ask for its progress")]
    WasReset,
}

impl Refusal {
    /// The status byte of the reply. Codes under 64 are the runtime's.
    pub fn code(self) -> u8 {
        match self {
            Self::Runtime(error) => error as u8,
            Self::UnknownRequest => 64,
            Self::NoModel => 65,
            Self::OutOfOrder => 66,
            Self::FlashTooSmall => 67,
            Self::FlashFailed => 68,
            Self::WasReset => 69,
        }
    }

    /// The refusal that a status byte stands for, if this release knows it.
    pub fn from_code(code: u8) -> Option<Self> {
        [
            Self::UnknownRequest,
            Self::NoModel,
            Self::OutOfOrder,
            Self::FlashTooSmall,
            Self::FlashFailed,
            Self::WasReset,
        ]
        .into_iter()
        .chain(bytemuck::checked::try_cast(code).map(Self::Runtime))
        .find(|refusal| refusal.code() == code)
    }
}
