//! The parameters that filters take, and the values that they allow.

use core::fmt;

use crate::kernel::KernelKind;

macro_rules! params {
    ($($(#[$doc:meta])* $param:ident = $name:literal,)+) => {
        /// Saved filters hold their values in this order: add new ones at the end. A filter saved
        /// before it took a parameter has 0 there, so 0 must mean what it did until then.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Param { $($(#[$doc])* $param,)+ }

        impl Param {
            pub fn name(self) -> &'static str {
                match self { $(Self::$param => $name,)+ }
            }
        }
    };
}

params! {
    /// An index into `KernelKind::ALL`.
    Kernel = "kernel",
    Bandwidth = "bandwidth",
    Degree = "degree",
    Offset = "offset",
    Budget = "budget",
    StepSize = "step_size",
    Regularization = "regularization",
    AldThreshold = "ald_threshold",
    Coherence = "coherence",
    Damping = "damping",
    Radius = "radius",
    Forgetting = "forgetting",
    Window = "window",
    FeedbackStepSize = "feedback_step_size",
    DeadZone = "dead_zone",
    StateDecay = "state_decay",
    ProcessNoise = "process_noise",
    Seed = "seed",
    /// 1 if the filter has no memory for admitting centres.
    FixedCenters = "fixed_centers",
    Loss = "loss",
    /// 0 follows the errors.
    LossScale = "loss_scale",
    Criterion = "criterion",
    FirstThreshold = "thresholds",
    SecondThreshold = "thresholds",
}

/// Stands for a value that is worked out from the others, or from the data.
pub const AUTOMATIC: f64 = f64::NAN;

/// Squares and reciprocals of parameters must fit in an `f32`.
const SMALLEST: f64 = 1e-15;
const LARGEST: f64 = 1e15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowed {
    Positive,
    NonNegative,
    /// Above 0, up to 1.
    Fraction,
    /// From 0 to 1.
    UnitInterval,
    Whole(u32, u32),
    /// Anything but NaN.
    Number,
    /// An index into these names.
    OneOf(&'static [&'static str]),
}

impl Allowed {
    pub(super) fn contains(self, value: f64) -> bool {
        match self {
            Self::Positive => (SMALLEST..=LARGEST).contains(&value),
            Self::NonNegative => (0.0..=LARGEST).contains(&value),
            Self::Fraction => (SMALLEST..=1.0).contains(&value),
            Self::UnitInterval => (0.0..=1.0).contains(&value),
            Self::Whole(least, most) => f64::from((value as u32).max(least).min(most)) == value,
            Self::Number => !value.is_nan(),
            Self::OneOf(names) => Self::Whole(0, names.len() as u32 - 1).contains(value),
        }
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Positive => write!(f, "positive (from {SMALLEST:e} to {LARGEST:e})"),
            Self::NonNegative => write!(f, "from 0 to {LARGEST:e}"),
            Self::Fraction => write!(f, "above 0 and at most 1"),
            Self::UnitInterval => write!(f, "from 0 to 1"),
            Self::Whole(least, most) => write!(f, "a whole number from {least} to {most}"),
            Self::Number => write!(f, "numbers"),
            Self::OneOf(names) => {
                write!(f, "one of {}", names[0])?;
                names[1..].iter().try_for_each(|name| write!(f, ", {name}"))
            }
        }
    }
}

/// A parameter as one filter takes it.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub param: Param,
    pub default: f64,
    pub allowed: Allowed,
}

impl Param {
    pub(crate) const fn setting(self, default: f64, allowed: Allowed) -> Setting {
        Setting {
            param: self,
            default,
            allowed,
        }
    }
}

/// What every kernel filter takes.
pub(super) const KERNEL_SETTINGS: &[Setting] = &[
    Param::Kernel.setting(0.0, Allowed::OneOf(KernelKind::NAMES)),
    Param::Bandwidth.setting(AUTOMATIC, Allowed::Positive),
    Param::Degree.setting(3.0, Allowed::Whole(1, 16)),
    Param::Offset.setting(1.0, Allowed::NonNegative),
    Param::Budget.setting(512.0, Allowed::Whole(1, 1 << 20)),
];
