//! The statistics from which Dirichlet priors are learned.
//!
//! Under a prior `a`, `n` tokens of a topic hold `a (ψ(n + a) - ψ(a))` fresh draws from the prior,
//! and the rest repeat earlier ones. This is the numerator of Minka's fixed point ("Estimating a
//! Dirichlet distribution", 2000). The formula is meant for whole counts: on the many small
//! expected counts it overstates, and the priors grow without end. So a count below one is read
//! as the chance of a single token, which is always a fresh draw.

use fearless_simd::{dispatch, prelude::*};

use super::table::{Layout, ROWS_PER_TASK, Table, add_up};
use crate::error::Result;
use crate::parallel::Workers;
use crate::simd::{as_vectors, digamma, gamma_remainder, lanes_of};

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

/// For each column λ of `table`: the sum of ψ(λ); and the sum of ln Γ(λ) - λψ(λ) + λ, plus the
/// pseudo-counts times ψ(λ). The variational bound needs nothing else of λ but its total.
pub fn bound_terms(
    workers: Workers,
    table: &Table,
    pseudo_counts: Option<&Table>,
) -> Result<[Vec<f64>; 2]> {
    let (layout, n_rows) = (table.layout, table.n_rows());
    let parts = workers.for_steps(8 * table.cells.len()).map((0..n_rows).step_by(ROWS_PER_TASK), |first| {
        let mut sums = [vec![0.0; layout.width], vec![0.0; layout.width]];
        for first in (first..n_rows.min(first + ROWS_PER_TASK)).step_by(ROWS_AT_A_TIME) {
            let rows = first..n_rows.min(first + ROWS_AT_A_TIME);
            let pseudo_counts = pseudo_counts.map_or(&[][..], |table| table.rows(rows.clone()));
            dispatch!(layout.level, simd => add_bound_terms(simd, layout, table.rows(rows), pseudo_counts, &mut sums));
        }
        sums
    })?;
    Ok([0, 1].map(|term| add_up(layout.n_topics, parts.iter().map(|sums| &sums[term]))))
}

#[inline(always)]
fn add_bound_terms<S: Simd>(
    simd: S,
    layout: Layout,
    lambda: &[f32],
    pseudo_counts: &[f32],
    totals: &mut [Vec<f64>; 2],
) {
    let (zero, vectors) = (S::f32s::splat(simd, 0.0), layout.vectors::<S>());
    let pseudo_counts = if pseudo_counts.is_empty() {
        &[]
    } else {
        as_vectors(simd, pseudo_counts)
    };
    let mut sums = [vec![zero; vectors], vec![zero; vectors]];
    for (index, row) in as_vectors(simd, lambda).chunks_exact(vectors).enumerate() {
        for (v, &lambda) in row.iter().enumerate() {
            let (log, pseudo_count) =
                (digamma::<S>(lambda), pseudo_counts.get(index * vectors + v));
            sums[0][v] += log;
            sums[1][v] += log.mul_add(*pseudo_count.unwrap_or(&zero), gamma_remainder::<S>(lambda));
        }
    }
    for (totals, sums) in totals.iter_mut().zip(&sums) {
        totals
            .iter_mut()
            .zip(lanes_of::<S>(sums))
            .for_each(|(total, sum)| *total += sum);
    }
}
