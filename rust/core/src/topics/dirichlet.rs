//! The statistic from which a Dirichlet prior is learned.
//!
//! Under a prior `a`, `n` tokens of a topic hold `a (ψ(n + a) - ψ(a))` fresh draws from the prior,
//! and the rest repeat earlier ones. This is the numerator of Minka's fixed point ("Estimating a
//! Dirichlet distribution", 2000). The formula is meant for whole counts: on the many small
//! expected counts it overstates, and the priors grow without end. So a count below one is read
//! as the chance of a single token, which is always a fresh draw.

use fearless_simd::{dispatch, prelude::*};

use super::table::Layout;
use crate::simd::{as_vectors, digamma};

/// Few enough to stay in the first-level cache, and to be summed accurately in `f32`.
const ROWS_AT_A_TIME: usize = 64;

/// The expected number of draws from `prior` in each column of `counts`.
pub fn prior_draws(layout: Layout, counts: &[f32], prior: &[f32]) -> Vec<f64> {
    let mut totals = vec![0.0; layout.width];
    for rows in counts.chunks(ROWS_AT_A_TIME * layout.width) {
        dispatch!(layout.level, simd => add_draws(simd, rows, prior, &mut totals));
    }
    totals
}

#[inline(always)]
fn add_draws<S: Simd>(simd: S, counts: &[f32], prior: &[f32], totals: &mut [f64]) {
    let (counts, prior) = (as_vectors(simd, counts), as_vectors(simd, prior));
    for (v, totals) in totals.chunks_exact_mut(S::f32s::LEN).enumerate() {
        let (prior, column) = (prior[v], counts[v..].iter().step_by(prior.len()));
        let at_one = digamma::<S>(prior + 1.0);
        let mut draws = S::f32s::splat(simd, 0.0);
        for &count in column {
            let repeats = digamma::<S>(count.max(1.0) + prior) - at_one;
            draws += repeats.mul_add(prior, count.max(0.0).min(1.0));
        }
        for (total, &draws) in totals.iter_mut().zip(draws.as_slice()) {
            *total += f64::from(draws);
        }
    }
}
