//! Centres by randomly pivoted Cholesky (Chen, Epperly, Tropp and Webber): each is drawn with
//! probability in proportion to what the earlier ones leave unexplained of it.
//!
//! Residuals only fall, so a stale one bounds the true one. Rows are proposed by their bounds and
//! accepted by rejection, which gives the same distribution without updating every row.

use kafedge_core::{Param, Spec};

use super::basis::Basis;
use super::dense::Number;
use crate::adaptive::AdaptiveFilter;
use crate::error::{FilterError, Stop, poll};
use crate::samples::Samples;

const MOST_ROWS: usize = 20_000;
const PROPOSALS: usize = 256;

/// At most `budget` rows. It stops sooner once every residual is down to rounding.
pub fn choose<T: Number>(
    spec: Spec,
    samples: Samples<T>,
    stop: Stop,
) -> Result<Vec<usize>, FilterError> {
    let mut random = fastrand::Rng::with_seed(spec.count(Param::Seed) as u64);
    let rows = random.choose_multiple(0..samples.len(), MOST_ROWS.min(samples.len()));
    let mut scratch = AdaptiveFilter::<T>::new(spec.dictionary_only(0))?;
    let mut dictionary = scratch.view().dictionary;

    let self_kernel = |&row: &usize| dictionary.expansion().self_kernel(samples.row(row)).wide();
    let mut bounds: Vec<_> = rows.iter().map(self_kernel).collect();
    // The normal equations square the pivots, so only half the digits count.
    let floors: Vec<_> = bounds
        .iter()
        .map(|bound| bound * T::epsilon().wide().sqrt())
        .collect();
    let (mut basis, mut chosen) = (Basis::exhaustive(), Vec::new());

    while dictionary.room() > 0 {
        poll(stop)?;
        let totals: Vec<_> = (bounds.iter())
            .scan(0.0, |total, bound| {
                *total += bound;
                Some(*total)
            })
            .collect();
        let Some(&total) = totals.last().filter(|total| total.is_normal()) else {
            break;
        };
        let mut propose = |_| {
            let point = random.f64() * total;
            let place = totals
                .partition_point(|&sum| sum <= point)
                .min(rows.len() - 1);
            (
                place,
                T::of((random.f64() * bounds[place]).max(floors[place])),
            )
        };
        let proposals: Vec<_> = (0..PROPOSALS.min(rows.len())).map(&mut propose).collect();
        let x = proposals.iter().map(|&(place, _)| samples.row(rows[place]));
        let (arrivals, _) = basis.offer(&mut dictionary, x, |index, candidate, _| {
            (candidate.residual > proposals[index].1).then_some(candidate.residual)
        });
        for (&(place, _), arrival) in proposals.iter().zip(arrivals) {
            let residual = arrival.candidate.residual.wide();
            let spent = arrival.admitted || residual.is_nan() || residual <= floors[place];
            bounds[place] = if spent {
                0.0
            } else {
                residual.min(bounds[place])
            };
            chosen.extend(arrival.admitted.then_some(rows[place]));
        }
    }
    Ok(chosen)
}
