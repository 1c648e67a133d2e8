//! Symbols numbered from zero. The statistics are counts, with a row for each symbol and a last
//! one for missing values. A row is padded to a multiple of eight states.

use std::sync::OnceLock;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{Block, Emission, Level, Scores};
use crate::error::{Result, require};
use crate::hmm::arithmetic::Arithmetic;
use crate::hmm::chain::check_distributions;
use crate::simd::octet::{Octet, ROUNDER, transpose};

/// A table of more symbols than this is built only for data that is long enough to repay it.
const SMALL_ALPHABET: usize = 64;

pub struct Categorical {
    probabilities: Vec<f64>,
    n_states: usize,
    n_symbols: usize,
    /// Scaled and logarithmic, with a row for each symbol, for missing values and for invalid ones.
    tables: Option<[OnceLock<Vec<Octet>>; 2]>,
}

impl Categorical {
    /// `probabilities` has a row for each state. `n_steps` is the length of the data to come.
    pub fn new(probabilities: Vec<f64>, n_symbols: usize, n_steps: usize) -> Result<Self> {
        check_distributions("emissionprob", &probabilities, n_symbols)?;
        require(
            u32::try_from(n_symbols + 1).is_ok(),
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

    fn table(&self, arithmetic: Arithmetic) -> Option<&[Octet]> {
        let table = &self.tables.as_ref()?[usize::from(arithmetic != Arithmetic::Scaled)];
        Some(table.get_or_init(|| {
            let n_panels = self.n_states.div_ceil(8);
            let mut table = vec![Octet::default(); (self.n_symbols + 2) * n_panels];
            for (symbol, row) in table.chunks_exact_mut(n_panels).enumerate() {
                for state in 0..self.n_states {
                    row[state / 8].0[state % 8] = self.score(arithmetic, symbol, state);
                }
            }
            table
        }))
    }

    /// The table row of each lane's value.
    #[inline(always)]
    fn symbols<S: Simd>(&self, x: f64x8<S>) -> [u64; 8] {
        let missing = f64x8::splat(x.simd, self.n_symbols as f64);
        let is_symbol = x.simd_ge(0.0) & x.simd_lt(missing) & (x + ROUNDER - ROUNDER).simd_eq(x);
        let symbol = is_symbol.select(x, x.is_nan().select(missing, missing + 1.0));
        ((symbol + ROUNDER).to_bits() & u64::from(u32::MAX)).to_array()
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
        let (table, n_panels) = (self.table(arithmetic), self.n_states.div_ceil(8));
        dispatch!(level, simd => for (row, x) in x.column(0).iter().enumerate() {
            let symbols = self.symbols(x.load(simd));
            let Some(table) = table else {
                for state in 0..self.n_states {
                    scores.at_mut(row, state).0 = symbols.map(|symbol| self.score(arithmetic, symbol as usize, state));
                }
                continue;
            };
            for panel in 0..n_panels {
                let mut square = [f64x8::splat(simd, 0.0); 8];
                for (vector, symbol) in square.iter_mut().zip(symbols) {
                    *vector = table[symbol as usize * n_panels + panel].load(simd);
                }
                transpose(&mut square);
                for (i, vector) in square.into_iter().enumerate() {
                    if 8 * panel + i < self.n_states {
                        scores.at_mut(row, 8 * panel + i).store(vector);
                    }
                }
            }
        });
        wanted
    }

    fn n_statistics(&self) -> usize {
        (self.n_symbols + 1) * self.n_states.next_multiple_of(8)
    }

    fn tally(&self, level: Level, x: &Block, weights: &Block, statistics: &mut [f64]) {
        let (counts, n_panels) = (statistics.as_chunks_mut::<8>().0, self.n_states.div_ceil(8));
        dispatch!(level, simd => for (row, x) in x.column(0).iter().enumerate() {
            let symbols = self.symbols(x.load(simd));
            for panel in 0..n_panels {
                for (weights, symbol) in weights.by_lane(simd, row, 8 * panel).into_iter().zip(symbols) {
                    if let Some(counts) = counts.get_mut(symbol as usize * n_panels + panel) {
                        (f64x8::load_array_ref(simd, counts) + weights).store_array(counts);
                    }
                }
            }
        });
    }
}
