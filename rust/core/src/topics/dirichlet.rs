//! The statistic from which a Dirichlet prior is learned.
//!
//! Under a prior `a`, `n` tokens of a topic hold `a (ψ(n + a) - ψ(a))` fresh draws from the prior,
//! and the rest repeat earlier ones. This is the numerator of Minka's fixed point ("Estimating a
//! Dirichlet distribution", 2000). The formula is meant for whole counts: on the many small
//! expected counts it overstates, and the priors grow without end. So a count below one is read
//! as the chance of a single token, which is always a fresh draw.

use fearless_simd::{dispatch, prelude::*};

use super::table::Table;
use crate::error::Result;
use crate::parallel::Workers;
use crate::simd::{as_vectors, digamma};

/// The expected number of draws from `prior` in each column of `counts`.
pub fn prior_draws(workers: Workers, counts: &Table, prior: &[f64]) -> Result<Vec<f64>> {
    let prior = Table::from_rows(&[prior], counts.layout)?;
    counts.sum_by_topic(workers, |cells, totals| {
        dispatch!(counts.layout.level, simd => add_draws(simd, cells, &prior.cells, totals));
    })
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
