//! Symbols numbered from zero.
//!
//! The statistics are counts. For each panel of eight states they have a row of eight for each
//! symbol, and then one for missing values and one for invalid ones.

use std::sync::OnceLock;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{Block, Emission, Level, Scores};
use crate::error::{Result, require};
use crate::hmm::arithmetic::Arithmetic;
use crate::hmm::chain::check_distributions;
use crate::hmm::grids::{BLOCK_ROWS, by_lane};
use crate::simd::octet::{Octet, ROUNDER, indices, look_up};

/// A table of more symbols than this is built only for data that is long enough to repay it.
const SMALL_ALPHABET: usize = 64;

pub struct Categorical {
    probabilities: Vec<f64>,
    n_states: usize,
    n_symbols: usize,
    /// Scaled and logarithmic, laid out like the statistics.
    tables: Option<[OnceLock<Vec<Octet>>; 2]>,
}

impl Categorical {
    /// `probabilities` has a row for each state. `n_steps` is the length of the data to come.
    pub fn new(probabilities: Vec<f64>, n_symbols: usize, n_steps: usize) -> Result<Self> {
        check_distributions("emissionprob", &probabilities, n_symbols)?;
        require(
            u32::try_from(n_symbols + 2).is_ok(),
            "There are too many symbols.",
        )?;
        Ok(Self {
            n_states: probabilities.len() / n_symbols,
            probabilities,
            n_symbols,
            tables: (n_symbols <= SMALL_ALPHABET.max(n_steps)).then(Default::default),
        })
    }

    fn score(&self, arithmetic: Arithmetic, symbol: usize, state: usize) -> f64 {
        match symbol.checked_sub(self.n_symbols) {
            None => arithmetic.of_probability(self.probabilities[state * self.n_symbols + symbol]),
            Some(0) => arithmetic.one(),
            Some(_) => arithmetic.zero(),
        }
    }

    fn n_rows(&self) -> usize {
        self.n_symbols + 2
    }

    fn table(&self, arithmetic: Arithmetic) -> Option<&[Octet]> {
        let table = &self.tables.as_ref()?[usize::from(arithmetic != Arithmetic::Scaled)];
        Some(table.get_or_init(|| {
            let mut table = vec![Octet::splat(arithmetic.zero()); self.n_statistics() / 8];
            let by_panel = self.probabilities.chunks(8 * self.n_symbols);
            for (panel, states) in table.chunks_exact_mut(self.n_rows()).zip(by_panel) {
                for (lane, probabilities) in (0..8).zip(states.chunks_exact(self.n_symbols)) {
                    for (row, &probability) in panel.iter_mut().zip(probabilities) {
                        row.0[lane] = arithmetic.of_probability(probability);
                    }
                }
                panel[self.n_symbols] = Octet::splat(arithmetic.one());
            }
            table
        }))
    }

    /// The table row of each value.
    #[inline(always)]
    fn symbols<S: Simd>(&self, simd: S, x: &Block) -> [[u64; 8]; BLOCK_ROWS] {
        let missing = f64x8::splat(simd, self.n_symbols as f64);
        let mut rows = [[0; 8]; BLOCK_ROWS];
        for (symbols, x) in rows.iter_mut().zip(x.column(0)) {
            let x = x.load(simd);
            let is_symbol =
                x.simd_ge(0.0) & x.simd_lt(missing) & (x + ROUNDER - ROUNDER).simd_eq(x);
            *symbols = indices(is_symbol.select(x, x.is_nan().select(missing, missing + 1.0)));
        }
        rows
    }
}

/// Fills up to `WIDTH` columns. With few, most of the transposition is left out.
#[inline(always)]
fn fill<S: Simd, const WIDTH: usize>(
    simd: S,
    panel: &[Octet],
    symbols: &[[u64; 8]],
    columns: &mut [Octet],
) {
    for (row, lanes) in symbols.iter().enumerate() {
        for (state, scores) in look_up(simd, panel, lanes)
            .into_iter()
            .enumerate()
            .take(WIDTH)
        {
            if let Some(cell) = columns.get_mut(state * symbols.len() + row) {
                cell.store(scores);
            }
        }
    }
}

impl Emission for Categorical {
    fn n_states(&self) -> usize {
        self.n_states
    }

    fn n_columns(&self) -> usize {
        1
    }

    fn evaluate(&self, level: Level, x: &Block, wanted: Scores, scores: &mut Block) -> Scores {
        let arithmetic = if wanted == Scores::Probabilities {
            Arithmetic::Scaled
        } else {
            Arithmetic::Logarithmic
        };
        dispatch!(level, simd => {
            let symbols = &self.symbols(simd, x)[..x.rows()];
            let Some(table) = self.table(arithmetic) else {
                for (state, column) in scores.columns_mut().enumerate() {
                    for (cell, lanes) in column.iter_mut().zip(symbols) {
                        cell.0 = lanes.map(|symbol| self.score(arithmetic, symbol as u32 as usize, state));
                    }
                }
                return;
            };
            let eights = scores.cells_mut().chunks_mut(8 * x.rows());
            for (panel, columns) in table.chunks_exact(self.n_rows()).zip(eights) {
                match self.n_states {
                    ..=2 => fill::<_, 2>(simd, panel, symbols, columns),
                    3..=4 => fill::<_, 4>(simd, panel, symbols, columns),
                    _ => fill::<_, 8>(simd, panel, symbols, columns),
                }
            }
        });
        wanted
    }

    fn n_statistics(&self) -> usize {
        self.n_rows() * self.n_states.next_multiple_of(8)
    }

    fn tally(&self, level: Level, x: &Block, weights: &Block, statistics: &mut [f64]) {
        let panels = statistics
            .as_chunks_mut::<8>()
            .0
            .chunks_exact_mut(self.n_rows());
        dispatch!(level, simd => {
            let symbols = &self.symbols(simd, x)[..x.rows()];
            for (first_state, counts) in (0..).step_by(8).zip(panels) {
                let columns = weights.eight_columns(first_state);
                for (row, lanes) in symbols.iter().enumerate() {
                    for (weights, &symbol) in by_lane(simd, &columns, row).into_iter().zip(lanes) {
                        let counts = &mut counts[symbol as u32 as usize];
                        (f64x8::load_array_ref(simd, counts) + weights).store_array(counts);
                    }
                }
            }
        });
    }
}
