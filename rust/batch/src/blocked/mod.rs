//! Fits that reorder a filter's linear algebra into matrix products. They follow the core's own
//! admission rules, and leave a state from which the core goes on.
//!
//! The algebra runs in `f64` whatever the filter's type, since normal equations square the
//! condition number.

mod ald;
mod basis;
mod dense;
mod kernels;
pub(crate) mod nystrom;
pub(crate) mod pivoting;
mod ridge;

use kafedge_core::filters::nystrom_krls;
use kafedge_core::{Filter, Kind, Real};

use crate::error::{FilterError, Stop};
use crate::samples::Samples;

type Fit<T> = fn(&mut Filter<T>, Samples<T>, Option<&[T]>, Stop) -> Result<(), FilterError>;

/// The blocked fit for this many rows, unless learning them one by one is as quick.
pub(crate) fn route<T: Real>(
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
    // A blocked fit factors a whole matrix, which costs what a fraction of `centers` rows do.
    if !weighted && rows < 32 + centers / 2 {
        return Ok(None);
    }
    Ok(match kind {
        Kind::NystromKrls if has_centers => Some(nystrom::fit),
        Kind::AldKrls | Kind::QaldKrls | Kind::AnsQkrls => {
            Some(|filter, samples, _, stop| ald::fit(filter, samples, stop))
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
