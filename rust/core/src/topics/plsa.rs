//! EM for probabilistic latent semantic analysis (Hofmann 1999).
//!
//! The E-step gathers, for every parameter, the factor by which the M-step multiplies it.

use fearless_simd::Level;
use ndarray::ArrayView2;

use super::estimates::Estimates;
use super::passes::{Shard, shards};
use super::start::Start;
use super::table::{FLOOR, Layout, Table};
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::sparse::Counts;

pub struct Plsa {
    layout: Layout,
    shards: Vec<Shard>,
    /// P(z|d)
    doc_topic: Table,
    /// P(w|z), one row a word
    word_topic: Table,
    doc_factors: Table,
    word_factors: Table,
    pseudo_counts: Option<Table>,
}

impl Plsa {
    pub fn new(
        workers: Workers,
        level: Level,
        counts: Counts,
        n_topics: usize,
        pseudo_counts: Option<ArrayView2<f64>>,
    ) -> Result<Self> {
        let layout = Layout::new(level, n_topics)?;
        Ok(Self {
            layout,
            doc_topic: Table::zeros(counts.n_rows(), layout)?,
            doc_factors: Table::zeros(counts.n_rows(), layout)?,
            word_topic: Table::zeros(counts.n_columns(), layout)?,
            word_factors: Table::zeros(counts.n_columns(), layout)?,
            pseudo_counts: Table::optional(workers, pseudo_counts, counts.n_columns(), layout)?,
            shards: shards(workers, counts, layout)?,
        })
    }

    pub fn n_shards(&self) -> usize {
        self.shards.len()
    }

    pub fn start(&mut self, workers: Workers, start: &Start) -> Result<()> {
        start.fill(workers, &mut self.doc_topic, &mut self.word_topic)?;
        self.doc_factors.cells.clear(workers)?;
        self.word_factors.cells.clear(workers)?;
        self.doc_topic
            .update_rows(workers, |_, row| normalise(row))?;
        self.normalise_words(workers, self.word_topic.column_totals(workers)?)
    }

    /// Adds a shard's factors to those held, and returns its `sum n(d,w) ln P(w|d)`.
    pub fn expect(&mut self, workers: Workers, shard: usize) -> Result<f64> {
        require(shard < self.shards.len(), "There is no such shard.")?;
        let Shard {
            documents,
            by_document,
            by_word,
        } = &self.shards[shard];
        let (doc_topic, word_topic) = (
            self.doc_topic.rows(documents.clone()),
            &*self.word_topic.cells,
        );
        let doc_factors = &mut self.doc_factors.cells[documents.start * self.layout.width..];
        by_word.add_factors(
            workers,
            [word_topic, doc_topic],
            &mut self.word_factors.cells,
            false,
        )?;
        by_document.add_factors(workers, [doc_topic, word_topic], doc_factors, true)
    }

    pub fn maximise(&mut self, workers: Workers) -> Result<()> {
        self.doc_topic
            .update_with(workers, &mut self.doc_factors, |_, row, factors| {
                absorb(row, factors);
                normalise(row);
            })?;
        let totals = self.word_topic.update_with(
            workers,
            &mut self.word_factors,
            |word, row, factors| {
                absorb(row, factors);
                if let Some(table) = &self.pseudo_counts {
                    table.add_row(word, 1.0, row);
                }
            },
        )?;
        self.normalise_words(workers, totals)
    }

    fn normalise_words(&mut self, workers: Workers, totals: Vec<f64>) -> Result<()> {
        let mut scales: Vec<_> = totals.into_iter().map(reciprocal).collect();
        scales.resize(self.layout.width, 0.0);
        self.word_topic.update_rows(workers, |_, row| {
            row.iter_mut()
                .zip(&scales)
                .for_each(|(cell, scale)| *cell = (*cell * scale).max(FLOOR));
        })
    }

    pub fn estimates(&self) -> Estimates<'_> {
        Estimates::new(&self.doc_topic, &self.word_topic)
    }
}

/// Multiplies by the factors, and clears them.
#[inline(always)]
fn absorb(row: &mut [f32], factors: &mut [f32]) {
    row.iter_mut()
        .zip(factors)
        .for_each(|(cell, factor)| *cell *= std::mem::take(factor));
}

#[inline(always)]
fn normalise(row: &mut [f32]) {
    // Four running sums, so that the loop vectorises.
    let add =
        |sums: [f64; 4], cells: &[f32; 4]| std::array::from_fn(|i| sums[i] + f64::from(cells[i]));
    let scale = reciprocal(row.as_chunks().0.iter().fold([0.0; 4], add).iter().sum());
    row.iter_mut()
        .for_each(|cell| *cell = (*cell * scale).max(FLOOR));
}

/// Finite even for the total of an empty document or an unused topic.
fn reciprocal(total: f64) -> f32 {
    total.max(f64::from(f32::MIN_POSITIVE)).recip() as f32
}
