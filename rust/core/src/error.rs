//! Why a file, a saved state or a reading is refused.

/// The numbers are the C library's and the serial protocol's error codes, and never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, bytemuck::CheckedBitPattern)]
#[repr(u8)]
pub enum Error {
    /// The bytes do not start as a kafedge file does.
    #[error("it is not a kafedge file")]
    NotKafedge = 1,
    /// The file is shorter than its header says.
    #[error("it is cut off")]
    CutOff = 2,
    /// The checksum does not match.
    #[error("it is damaged: its checksum does not match")]
    Damaged = 3,
    /// The file needs a later release.
    #[error("it needs a later release of kafedge")]
    Unsupported = 4,
    /// The file is of another kind, such as `model.kaf` in place of `model.bin`.
    #[error("it is another kind of kafedge file")]
    WrongKind = 5,
    /// The checksum matches, but the contents contradict themselves.
    #[error("its contents are not valid")]
    Malformed = 6,
    /// The file or the memory that it asks for is past the format's limits.
    #[error("it is too large: a file holds at most 4 GiB, and a device model may ask for 256 MiB")]
    TooLarge = 7,
    /// The model or the memory does not start on a multiple of 4 bytes.
    #[error("it does not start on a multiple of 4 bytes")]
    Misaligned = 8,
    /// The memory or buffer is smaller than the model needs.
    #[error("the memory is smaller than the model needs")]
    TooLittleMemory = 9,
    /// The model learns, and this build only predicts.
    #[error("it learns, and this build only predicts")]
    NeedsLearning = 10,
    /// The model does not give the answers that were recorded at export.
    #[error("it fails its known-answer test")]
    SelfTestFailed = 11,
    /// The call does not apply to this model, such as learning in one that only predicts.
    #[error("the call does not apply to this model")]
    NotApplicable = 12,
    /// The reading has too many or too few values.
    #[error("the number of values is not the model's")]
    WrongWidth = 13,
    /// An input is NaN or infinite, or so large that the answer would be.
    #[error("a value is not finite, or is so large that the answer would not be")]
    NotFinite = 14,
    /// The reading is no older than the one before it.
    #[error("the age did not increase")]
    AgeDidNotIncrease = 15,
    /// The state was saved by another model.
    #[error("it was saved by another model")]
    OtherModel = 16,
    /// The filter has diverged.
    #[error("the filter has diverged")]
    Diverged = 17,
    /// The filter keeps every sample, and has no room for more.
    #[error("the filter keeps every sample, and has no room for more")]
    Full = 18,
    /// A C caller passed a null pointer, an unknown part or a runtime that is not initialised,
    /// or a time is not from 0 to the cap.
    #[error("an argument is not valid")]
    InvalidArgument = 19,
    /// The file is in an earlier format. `kafedge convert` on the host brings it up to date.
    #[error("it is in an earlier format: convert it with kafedge on the host")]
    Outdated = 20,
}
