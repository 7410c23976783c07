//! Fits that reorder a filter's linear algebra into matrix products. They follow the core's own
//! admission rules, and leave a state from which the core goes on.
//!
//! Normal equations square the condition number, so they are summed in `f64` whatever the
//! filter's type.

mod ald;
mod basis;
mod dense;
pub(crate) mod kernels;
pub(crate) mod nystrom;
pub(crate) mod pivoting;
mod pruning;
mod ridge;

use kafedge_core::filters::nystrom_krls;
use kafedge_core::{Filter, Kind};

pub use self::dense::Number;
use crate::error::{FilterError, Stop};
use crate::samples::Samples;

type Fit<T> = fn(&mut Filter<T>, Samples<T>, Stop) -> Result<(), FilterError>;

/// The blocked fit for this many rows, unless learning them one by one is as quick.
pub(crate) fn route<T: Number>(filter: &mut Filter<T>, samples: Samples<T>) -> Option<Fit<T>> {
    let (kind, centers) = (filter.spec.kind(), filter.dictionary.size());
    let has_centers = kind == Kind::NystromKrls
        && centers > 0
        && nystrom_krls::State::of(filter).admission.is_none();
    let weighted = !samples.weights.is_empty();
    if !filter.spec.is_plain() || weighted && !has_centers {
        return None;
    }
    // A blocked fit factors whole matrices, which costs what a fraction of `centers` rows do.
    let rows_per_center = match kind {
        Kind::AldKrls | Kind::QaldKrls | Kind::AnsQkrls | Kind::FbKrls => 0.5,
        _ => 0.2,
    };
    if !weighted && (samples.len() as f64) < 32.0 + rows_per_center * centers as f64 {
        return None;
    }
    match kind {
        Kind::NystromKrls if has_centers => Some(nystrom::fit),
        Kind::AldKrls | Kind::QaldKrls | Kind::AnsQkrls => Some(ald::fit),
        Kind::FbKrls if pruning::suits(filter.spec) && !ridge::holds_weights(filter) => {
            Some(pruning::fit)
        }
        Kind::Krls | Kind::SwKrls if !ridge::holds_weights(filter) => Some(ridge::fit_window),
        Kind::ExKrls if centers == 0 => Some(ridge::fit_tracking),
        Kind::Qkrls => Some(ridge::fit_quantized),
        _ => None,
    }
}
