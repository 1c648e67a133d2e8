//! Poisson and multinomial counts. In both, ln p(x) is linear in x, plus a term that no state changes.
//!
//! A state's statistics are, column by column, the sums of w x and of w over the values present.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{Block, Emission, Level, Scores};
use crate::error::{Result, require};
use crate::hmm::chain::check_distributions;
use crate::simd::octet::{Octet, indices, ln};

/// Stands for ln 0, but gives zero when multiplied by a count of zero.
const LOG_ZERO: f64 = -1e290;

pub struct Counts {
    /// Rates or probabilities, with a row for each state.
    means: Vec<f64>,
    log_means: Vec<f64>,
    n_columns: usize,
    is_multinomial: bool,
}

impl Counts {
    pub fn poisson(rates: Vec<f64>, n_columns: usize) -> Result<Self> {
        let is_rate = |rate: &f64| (0.0..f64::INFINITY).contains(rate);
        require(
            n_columns > 0 && rates.iter().all(is_rate),
            "lambdas must be finite and not negative.",
        )?;
        Ok(Self::new(rates, n_columns, false))
    }

    pub fn multinomial(probabilities: Vec<f64>, n_columns: usize) -> Result<Self> {
        check_distributions("emissionprob", &probabilities, n_columns)?;
        Ok(Self::new(probabilities, n_columns, true))
    }

    fn new(means: Vec<f64>, n_columns: usize, is_multinomial: bool) -> Self {
        let log_means = means.iter().map(|mean| mean.ln().max(LOG_ZERO)).collect();
        Self {
            means,
            log_means,
            n_columns,
            is_multinomial,
        }
    }

    /// The counts with zero where one is missing, and then a column of ones and zeros for each,
    /// saying where. A multinomial row says nothing without its total, so it is missing whole.
    #[inline(always)]
    fn counts_and_presence<S: Simd>(&self, simd: S, x: &Block) -> Block {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let mut block = Block::new(x.rows(), self.statistics_per_state());
        for row in 0..x.rows() {
            let mut total = zero;
            if self.is_multinomial {
                for column in x.columns() {
                    total += column[row].load(simd).abs();
                }
            }
            for (i, column) in x.columns().enumerate() {
                let count = column[row].load(simd);
                let is_missing = count.is_nan() | total.is_nan();
                block.at_mut(row, i).store(is_missing.select(zero, count));
                if !self.is_multinomial {
                    block
                        .at_mut(row, x.width() + i)
                        .store(is_missing.select(zero, one));
                }
            }
        }
        block
    }

    fn statistics_per_state(&self) -> usize {
        self.n_columns * if self.is_multinomial { 1 } else { 2 }
    }

    /// The part of the log-probability that is the same in every state.
    #[inline(always)]
    fn base<S: Simd>(&self, simd: S, counts: &Block, row: usize) -> f64x8<S> {
        let table = &*LOG_FACTORIALS;
        let (mut base, mut total) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        for column in counts.columns().take(self.n_columns) {
            base -= log_factorials(table, column[row].load(simd));
            total += column[row].load(simd);
        }
        if self.is_multinomial {
            base + log_factorials(table, total).min(f64::MAX)
        } else {
            base
        }
    }
}

impl Emission for Counts {
    fn n_states(&self) -> usize {
        self.means.len() / self.n_columns
    }

    fn n_columns(&self) -> usize {
        self.n_columns
    }

    fn evaluate(&self, level: Level, x: &Block, _: Scores, scores: &mut Block) -> Scores {
        let d = self.n_columns;
        dispatch!(level, simd => {
            let counts = self.counts_and_presence(simd, x);
            let mut bases = vec![Octet::default(); x.rows()];
            for (row, base) in bases.iter_mut().enumerate() {
                base.store(self.base(simd, &counts, row));
            }
            let states = self.log_means.chunks_exact(d).zip(self.means.chunks_exact(d));
            for (scores, (log_means, means)) in scores.columns_mut().zip(states) {
                scores.copy_from_slice(&bases);
                let slopes = log_means.iter().copied().chain(means.iter().map(|mean| -mean));
                for (column, slope) in counts.columns().zip(slopes) {
                    for (score, count) in scores.iter_mut().zip(column) {
                        score.store(count.load(simd).mul_add(slope, score.load(simd)));
                    }
                }
                for score in scores {
                    let is_possible = score.load(simd).abs().simd_lt(-LOG_ZERO / 2.0);
                    score.store(is_possible.select(score.load(simd), f64x8::splat(simd, f64::NEG_INFINITY)));
                }
            }
        });
        Scores::LogDensities
    }

    fn n_statistics(&self) -> usize {
        self.n_states() * self.statistics_per_state()
    }

    fn tally(&self, level: Level, x: &Block, weights: &Block, statistics: &mut [f64]) {
        let counts = dispatch!(level, simd => self.counts_and_presence(simd, x));
        weights.products(level, &counts, |state, i, dot| {
            statistics[state * counts.width() + i] += dot
        });
    }
}

const TABULATED: usize = 128;
static LOG_FACTORIALS: LazyLock<[f64; TABULATED]> = LazyLock::new(|| {
    std::array::from_fn(|n| (1..=n).map(|factor| factor as f64).product::<f64>().ln())
});

/// ln n!, by Stirling's series beyond the table. Infinite for anything that is not a count.
#[inline(always)]
fn log_factorials<S: Simd>(table: &[f64; TABULATED], n: f64x8<S>) -> f64x8<S> {
    let indices = indices(n);
    let mut logs = f64x8::from_fn(n.simd, |lane| table[indices[lane] as usize % TABULATED]);
    let is_large = n.simd_ge(TABULATED as f64);
    if is_large.any_true() {
        let inverse = n.recip();
        let square = inverse * inverse;
        let series = square
            .mul_add(1.0 / 1260.0, -1.0 / 360.0)
            .mul_add(square, 1.0 / 12.0)
            * inverse;
        logs = is_large.select((n + 0.5).mul_add(ln(n), series + 0.5 * TAU.ln() - n), logs);
    }
    let is_count = n.simd_ge(0.0) & (n - n.floor()).simd_eq(0.0);
    is_count.select(logs, f64x8::splat(n.simd, f64::INFINITY))
}
