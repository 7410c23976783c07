//! The errors of the runtime, of flash and of the protocol, under one set of codes.

use crate::Error;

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
