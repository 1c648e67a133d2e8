//! EM for probabilistic latent semantic analysis (Hofmann 1999).
//!
//! The E-step gathers, for every parameter, the factor by which the M-step multiplies it.

use fearless_simd::Level;
use ndarray::ArrayView2;

use super::estimates::Estimates;
use super::passes::{Block, blocks};
use super::solver::{Arranged, Documents, Solver};
use super::start::Start;
use super::table::{FLOOR, Layout, Table};
use crate::error::Result;
use crate::packing::pack;
use crate::parallel::Workers;

pub struct Plsa {
    layout: Layout,
    blocks: Arranged<Vec<Block>>,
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
        documents: Documents,
        n_topics: usize,
        pseudo_counts: Option<ArrayView2<f64>>,
    ) -> Result<Self> {
        let layout = Layout::new(level, n_topics)?;
        let blocks = documents.arranged(|counts| blocks(workers, counts, layout))?;
        Ok(Self {
            layout,
            doc_topic: Table::zeros(blocks.n_documents, layout)?,
            doc_factors: Table::zeros(blocks.n_documents, layout)?,
            word_topic: Table::zeros(blocks.n_words, layout)?,
            word_factors: Table::zeros(blocks.n_words, layout)?,
            pseudo_counts: Table::optional(workers, pseudo_counts, blocks.n_words, layout)?,
            blocks,
        })
    }

    pub fn start(&mut self, workers: Workers, start: &Start) -> Result<()> {
        start.fill(workers, &mut self.doc_topic, &mut self.word_topic)?;
        self.doc_factors.cells.clear(workers)?;
        self.word_factors.cells.clear(workers)?;
        self.doc_topic
            .update_rows(workers, |_, row| normalise(row))?;
        self.normalise_words(workers, self.word_topic.column_totals(workers)?)
    }

    /// Gathers the factors, and returns `sum n(d,w) ln P(w|d)`.
    pub fn expect(&mut self, workers: Workers) -> Result<f64> {
        let (layout, word_topic) = (self.layout, &*self.word_topic.cells);
        let mut likelihood = 0.0;
        for Block {
            documents,
            by_document,
            by_word,
        } in &self.blocks.parts
        {
            let doc_topic = self.doc_topic.rows(documents.clone());
            let doc_factors = &mut self.doc_factors.cells[documents.start * layout.width..];
            let word_factors = &mut self.word_factors.cells;
            by_word.add_factors(
                workers,
                layout,
                [word_topic, doc_topic],
                word_factors,
                false,
            )?;
            likelihood += by_document.add_factors(
                workers,
                layout,
                [doc_topic, word_topic],
                doc_factors,
                true,
            )?;
        }
        Ok(likelihood)
    }

    pub fn maximise(&mut self, workers: Workers) -> Result<()> {
        self.renew_documents(workers)?;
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
}

impl Solver for Plsa {
    fn packed(&self) -> Result<Vec<u8>> {
        pack(&self.blocks)
    }

    fn tables(&mut self) -> Vec<&mut Table> {
        vec![&mut self.doc_topic, &mut self.word_topic]
    }

    fn word_counts(&mut self) -> (&mut Table, Option<&Table>) {
        (&mut self.word_factors, Some(&self.word_topic))
    }

    fn set_word_counts(
        &mut self,
        workers: Workers,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Result<()> {
        self.word_factors.update_rows(workers, |word, factors| {
            fill(word, factors);
            for (factor, probability) in
                factors.iter_mut().zip(self.word_topic.rows(word..word + 1))
            {
                *factor /= probability.max(FLOOR);
            }
        })
    }

    fn renew_documents(&mut self, workers: Workers) -> Result<()> {
        let renew = |_, row: &mut [f32], factors: &mut [f32]| {
            absorb(row, factors);
            normalise(row);
        };
        self.doc_topic
            .update_with(workers, &mut self.doc_factors, renew)
            .map(drop)
    }

    fn estimates(&self) -> Estimates<'_> {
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
