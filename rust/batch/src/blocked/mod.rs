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

type Fit<T> = fn(&mut Filter<T>, Samples<T>, Option<&[T]>, Stop) -> Result<(), FilterError>;

/// The blocked fit for this many rows, unless learning them one by one is as quick.
pub(crate) fn route<T: Number>(
    filter: &mut Filter<T>,
    rows: usize,
    weighted: bool,
) -> Result<Option<Fit<T>>, FilterError> {
    let (kind, centers) = (filter.spec.kind(), filter.dictionary.size());
    let has_centers = kind == Kind::NystromKrls
        && centers > 0
        && nystrom_krls::State::of(filter).admission.is_none();
    if weighted && !has_centers {
        return Err(FilterError::NotApplicable(
            "only a nystrom-krls with its centres set takes weights",
        ));
    }
    // A blocked fit factors whole matrices, which costs what a fraction of `centers` rows do.
    let rows_per_center = match kind {
        Kind::AldKrls | Kind::QaldKrls | Kind::AnsQkrls | Kind::FbKrls => 0.5,
        _ => 0.2,
    };
    if !weighted && (rows as f64) < 32.0 + rows_per_center * centers as f64 {
        return Ok(None);
    }
    Ok(match kind {
        Kind::NystromKrls if has_centers => Some(nystrom::fit),
        Kind::AldKrls | Kind::QaldKrls | Kind::AnsQkrls => {
            Some(|filter, samples, _, stop| ald::fit(filter, samples, stop))
        }
        Kind::FbKrls if pruning::suits(filter.spec) => {
            Some(|filter, samples, _, stop| pruning::fit(filter, samples, stop))
        }
        Kind::Krls | Kind::SwKrls => {
            Some(|filter, samples, _, stop| ridge::fit_window(filter, samples, stop))
        }
        Kind::ExKrls if centers == 0 => {
            Some(|filter, samples, _, stop| ridge::fit_tracking(filter, samples, stop))
        }
        Kind::Qkrls => Some(|filter, samples, _, stop| ridge::fit_quantized(filter, samples, stop)),
        _ => None,
    })
}
