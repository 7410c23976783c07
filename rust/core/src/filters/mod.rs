//! The filters, one a file, and their registry.
//!
//! Each has a [`Definition`] and a `learn` function. By the time `learn` runs, the sample is
//! checked, its error is known, and the filter's trace holds its kernel vector k.
//!
//! A filter marked `factored` needs no weights α in order to learn, which saves a pass over its
//! factor. It has two more functions: `project` runs first and predicts from L⁻¹k, changing only
//! the trace and the scratch; `settle` solves for α when somebody wants it.

pub mod ald;
mod coherent;
pub(crate) mod criteria;
pub(crate) mod feedback;
pub mod floors;
pub(crate) mod loss;
pub(crate) mod replacement;
mod step;

use self::replacement::Replaces;
use crate::filter::{Filter, Sample};
use crate::simd::Real;
use crate::spec::{Setting, Spec};

/// What every filter's file needs.
mod prelude {
    pub(super) use super::{Definition, Form, Replaces};
    pub(super) use crate::dictionary::{Dictionary, Nearest};
    pub(super) use crate::filter::{Filter, Sample, carve};
    pub(super) use crate::simd::Real;
    pub(super) use crate::spec::{AUTOMATIC, Allowed::*, Param::*, Spec};
}

/// The shape of the function that a filter learns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// w·x
    Linear,
    /// Σ αⱼ κ(x, cⱼ)
    Kernel,
    /// One kernel sum for each bandwidth, over the same centres.
    Multikernel,
    /// A kernel sum, plus a multiple of the previous output.
    Feedback,
}

pub(crate) struct Definition {
    pub form: Form,
    /// Its parameters, beyond those of the kernel and the budget.
    pub settings: &'static [Setting],
    /// The automatic bandwidth, as a multiple of the root of the number of inputs.
    pub width: f64,
    /// The words that it keeps besides centres and weights, and the words that it works in.
    pub state: fn(&Spec) -> usize,
    pub scratch: fn(&Spec) -> usize,
    /// Whether it reads the sample's distances to the centres.
    pub distances: bool,
    /// Whether it refuses samples once its budget is spent.
    pub keeps_every_sample: bool,
    /// What it does with a novel sample at its budget, under a Gaussian kernel.
    pub replaces: Replaces,
    /// Whether it takes the criteria of novelty, surprise and Babel.
    pub takes_criterion: bool,
    /// Whether several outputs can share its centres and factors.
    pub several_outputs: bool,
}

impl Definition {
    const KERNEL: Self = Self {
        form: Form::Kernel,
        settings: &[],
        width: 1.0,
        state: |_| 0,
        scratch: |_| 0,
        distances: false,
        keeps_every_sample: false,
        replaces: Replaces::Never,
        takes_criterion: false,
        several_outputs: false,
    };
    const LINEAR: Self = Self {
        form: Form::Linear,
        several_outputs: true,
        ..Self::KERNEL
    };
}

macro_rules! registry {
    (@project $filter:ident $sums:ident $module:ident) => { () };
    (@project $filter:ident $sums:ident $module:ident factored) => { $module::project($filter, $sums) };
    (@settle $filter:ident $module:ident) => { () };
    (@settle $filter:ident $module:ident factored) => { $module::settle($filter) };
    ($($kind:ident = $name:literal in $module:ident $(: $mark:ident)?,)+) => {
        /// Saved filters hold their place in this list: add new ones at the end.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind { $($kind,)+ }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind,)+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)+ }
            }

            #[inline]
            pub(crate) fn definition(self) -> &'static Definition {
                match self { $(Self::$kind => &$module::DEFINITION,)+ }
            }
        }

        #[inline]
        pub(crate) fn project<T: Real>(filter: &mut Filter<T>, sums: &mut [T]) {
            match filter.spec.kind() {
                $(Kind::$kind => registry!(@project filter sums $module $($mark)?),)+
            }
        }

        pub(crate) fn settle<T: Real>(filter: &mut Filter<T>) {
            match filter.spec.kind() {
                $(Kind::$kind => registry!(@settle filter $module $($mark)?),)+
            }
        }

        pub(crate) fn learn<T: Real>(filter: &mut Filter<T>, sample: &Sample<T>) {
            match filter.spec.kind() { $(Kind::$kind => $module::learn(filter, sample),)+ }
        }
    };
}

// Declared outside the macro, where rustfmt finds them.
mod ald_krls;
mod ans_qkrls;
pub mod ex_krls;
pub mod fb_krls;
mod kapa;
mod klms;
mod knlms;
pub mod krls;
pub mod krls_t;
mod lms;
mod mknlms;
mod nlms;
mod norma;
pub mod nystrom_krls;
mod qald_krls;
mod qklms;
pub mod qkrls;
mod rls;
mod sf_klms;
mod sf_vlrkaf;
mod sw_krls;

registry! {
    Lms = "lms" in lms,
    Nlms = "nlms" in nlms,
    Rls = "rls" in rls,
    Klms = "klms" in klms,
    Qklms = "qklms" in qklms,
    Knlms = "knlms" in knlms,
    Kapa = "kapa" in kapa,
    Norma = "norma" in norma,
    Mknlms = "mknlms" in mknlms,
    Krls = "krls" in krls: factored,
    AldKrls = "ald-krls" in ald_krls: factored,
    SwKrls = "sw-krls" in sw_krls: factored,
    FbKrls = "fb-krls" in fb_krls: factored,
    Qkrls = "qkrls" in qkrls: factored,
    QaldKrls = "qald-krls" in qald_krls: factored,
    AnsQkrls = "ans-qkrls" in ans_qkrls: factored,
    ExKrls = "ex-krls" in ex_krls: factored,
    KrlsT = "krls-t" in krls_t: factored,
    NystromKrls = "nystrom-krls" in nystrom_krls,
    SfKlms = "sf-klms" in sf_klms,
    SfVlrkaf = "sf-vlrkaf" in sf_vlrkaf,
}

impl Kind {
    /// Looks a filter up, whatever the letter case and hyphens.
    pub fn named(name: &str) -> Option<Self> {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes()
                .filter(|byte| !b"-_".contains(byte))
                .map(|byte| byte.to_ascii_lowercase())
        }
        Self::ALL
            .iter()
            .copied()
            .find(|kind| letters(kind.name()).eq(letters(name)))
    }

    pub fn form(self) -> Form {
        self.definition().form
    }
}
