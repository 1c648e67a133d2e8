//! Emission families. Each scores a block of observations under every state, and tallies the
//! statistics of its M-step.
//!
//! A missing value is summed out. A value that the family cannot have is impossible in every
//! state: the likelihood is then zero, and the caller can look for the cause.

mod categorical;
mod cholesky;
mod counts;
mod diagonal;
mod full;
mod given;
mod mixture;

pub use categorical::Categorical;
pub use counts::Counts;
pub use diagonal::DiagonalGaussian;
pub use full::FullGaussian;
pub use given::Given;
pub use mixture::Mixture;

use super::grids::Block;
use crate::simd::Level;

#[derive(Clone, Copy, PartialEq)]
pub enum Scores {
    /// In scaled arithmetic.
    Probabilities,
    LogProbabilities,
    /// Logarithms of any size, from which each step's largest is to be subtracted.
    LogDensities,
}

pub trait Emission: Send + Sync {
    fn n_states(&self) -> usize;

    fn n_columns(&self) -> usize;

    /// Fills a column of `scores` for each state, never with NaN. They are either as `wanted` or
    /// log-densities, and the result says which.
    fn evaluate(&self, level: Level, x: &Block, wanted: Scores, scores: &mut Block) -> Scores;

    /// The same number for each state, one state after another unless the family says otherwise.
    fn n_statistics(&self) -> usize;

    /// Adds the statistics of `x`, with a column of `weights` for each state.
    fn tally(&self, level: Level, x: &Block, weights: &Block, statistics: &mut [f64]);
}
