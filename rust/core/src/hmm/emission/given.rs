//! Emissions of the user's own: the data are the log-likelihoods, a column for each state.

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};

use super::{Block, Emission, Level, Scores};

pub struct Given {
    pub n_states: usize,
}

impl Emission for Given {
    fn n_states(&self) -> usize {
        self.n_states
    }

    fn n_columns(&self) -> usize {
        self.n_states
    }

    fn evaluate(&self, level: Level, x: &Block, _: Scores, scores: &mut Block) -> Scores {
        dispatch!(level, simd => for row in 0..x.rows() {
            let mut is_valid = mask64x8::splat(simd, true);
            for column in x.columns() {
                is_valid &= column[row].load(simd).simd_lt(f64::INFINITY);
            }
            let impossible = f64x8::splat(simd, f64::NEG_INFINITY);
            for (scores, column) in scores.columns_mut().zip(x.columns()) {
                scores[row].store(is_valid.select(column[row].load(simd), impossible));
            }
        });
        Scores::LogDensities
    }

    fn n_statistics(&self) -> usize {
        0
    }

    fn tally(&self, _: Level, _: &Block, _: &Block, _: &mut [f64]) {}
}
