//! A mixture of components for each state. The statistics are those of the components.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{Block, Emission, Level, Scores};
use crate::error::{Result, require};
use crate::hmm::arithmetic::{Arithmetic::Scaled, FLOOR};
use crate::hmm::chain::check_distributions;
use crate::simd::octet::{exp, ln};

pub struct Mixture {
    /// A family whose "states" are all components of the first state, then of the second, …
    components: Box<dyn Emission>,
    log_weights: Vec<f64>,
    n_mix: usize,
}

impl Mixture {
    pub fn new(components: Box<dyn Emission>, weights: &[f64], n_mix: usize) -> Result<Self> {
        check_distributions("weights", weights, n_mix)?;
        require(
            weights.len() == components.n_states(),
            "weights does not match means in shape.",
        )?;
        Ok(Self {
            components,
            log_weights: weights.iter().map(|weight| weight.ln()).collect(),
            n_mix,
        })
    }

    fn component_scores(&self, level: Level, x: &Block) -> Block {
        let mut scores = Block::new(x.rows(), self.log_weights.len());
        self.components
            .evaluate(level, x, Scores::LogDensities, &mut scores);
        scores
    }

    /// Turns a state's log-scores in `row` into multiples of the largest. Returns that and their sum.
    #[inline(always)]
    fn exponentiate<S: Simd>(
        &self,
        simd: S,
        parts: &mut Block,
        row: usize,
        state: usize,
    ) -> [f64x8<S>; 2] {
        let components = state * self.n_mix..(state + 1) * self.n_mix;
        let (mut largest, mut total) = (f64x8::splat(simd, f64::MIN), f64x8::splat(simd, 0.0));
        for k in components.clone() {
            largest = largest.max(parts.at(row, k).load(simd) + self.log_weights[k]);
        }
        for k in components {
            let part = exp(parts.at(row, k).load(simd) + self.log_weights[k] - largest);
            parts.at_mut(row, k).store(part);
            total += part;
        }
        [largest, total]
    }
}

impl Emission for Mixture {
    fn n_states(&self) -> usize {
        self.log_weights.len() / self.n_mix
    }

    fn n_columns(&self) -> usize {
        self.components.n_columns()
    }

    fn evaluate(&self, level: Level, x: &Block, _: Scores, scores: &mut Block) -> Scores {
        let mut parts = self.component_scores(level, x);
        dispatch!(level, simd => for (state, scores) in scores.columns_mut().enumerate() {
            for (row, score) in scores.iter_mut().enumerate() {
                let [largest, total] = self.exponentiate(simd, &mut parts, row, state);
                score.store(largest + ln(total));
            }
        });
        Scores::LogDensities
    }

    fn n_statistics(&self) -> usize {
        self.components.n_statistics()
    }

    fn tally(&self, level: Level, x: &Block, weights: &Block, statistics: &mut [f64]) {
        let mut parts = self.component_scores(level, x);
        dispatch!(level, simd => for (state, weights) in weights.columns().enumerate() {
            for (row, weight) in weights.iter().enumerate() {
                let [_, total] = self.exponentiate(simd, &mut parts, row, state);
                // The total is at least one, unless every part is zero.
                let share = weight.load(simd) / total.max(1.0);
                for k in state * self.n_mix..(state + 1) * self.n_mix {
                    let part = parts.at_mut(row, k);
                    part.store(Scaled.probability(part.load(simd).max(FLOOR) * share));
                }
            }
        });
        self.components.tally(level, x, &parts, statistics);
    }
}
