//! EM for the mixture of unigrams (Nigam, McCallum, Thrun and Mitchell 2000), in log space.

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::ArrayView2;

use super::estimates::Estimates;
use super::passes::{Block, blocks};
use super::solver::{Arranged, Documents, Solver};
use super::start::Start;
use super::table::{FLOOR, Layout, Table, map_rows};
use crate::error::{Result, require};
use crate::packing::pack;
use crate::parallel::Workers;
use crate::simd::{as_vectors, as_vectors_mut, exponentiate, lanes_of, ln};

pub struct Mixture {
    layout: Layout,
    blocks: Arranged<Vec<Block>>,
    eta: f32,
    pseudo_counts: Option<Table>,
    /// P(w|z) before scaling, and its logarithm after
    word_topic: Table,
    word_logs: Table,
    /// P(z|d)
    doc_topic: Table,
    word_counts: Table,
}

impl Mixture {
    pub fn new(
        workers: Workers,
        level: Level,
        documents: Documents,
        n_topics: usize,
        eta: f64,
        pseudo_counts: Option<ArrayView2<f64>>,
    ) -> Result<Self> {
        let layout = Layout::new(level, n_topics)?;
        let blocks = documents.arranged(|counts| blocks(workers, counts, layout))?;
        let n_words = blocks.n_words;
        Ok(Self {
            layout,
            eta: eta as f32,
            pseudo_counts: Table::optional(workers, pseudo_counts, n_words, layout)?,
            word_topic: Table::zeros(n_words, layout)?,
            word_logs: Table::zeros(n_words, layout)?,
            doc_topic: Table::zeros(blocks.n_documents, layout)?,
            word_counts: Table::zeros(n_words, layout)?,
            blocks,
        })
    }

    /// Returns the log prior of the parameters, up to a constant.
    pub fn start(&mut self, workers: Workers, start: &Start) -> Result<f64> {
        start.fill(workers, &mut self.doc_topic, &mut self.word_topic)?;
        self.word_counts.cells.clear(workers)?;
        let totals = self.word_topic.column_totals(workers)?;
        self.take_logs(workers, &totals)
    }

    /// Gathers the expected counts, given P(z). Returns the log-likelihood, and each topic's
    /// expected number of documents.
    pub fn expect(&mut self, workers: Workers, topic_weights: &[f64]) -> Result<(f64, Vec<f64>)> {
        let layout @ Layout {
            level,
            width,
            n_topics,
        } = self.layout;
        require(
            topic_weights.len() == n_topics,
            "Each topic needs one weight.",
        )?;
        let mut topic_logs: Vec<_> = topic_weights
            .iter()
            .map(|weight| weight.ln() as f32)
            .collect();
        topic_logs.resize(width, f32::MIN);
        let mut likelihood = 0.0;
        for Block {
            documents,
            by_document,
            by_word,
        } in &self.blocks.parts
        {
            let scores = &mut self.doc_topic.cells[documents.start * width..documents.end * width];
            scores
                .chunks_exact_mut(width)
                .for_each(|row| row.copy_from_slice(&topic_logs));
            by_document.add_products(workers, layout, &self.word_logs.cells, scores)?;
            likelihood += map_rows(
                workers,
                layout,
                scores,
                |_, row| dispatch!(level, simd => softmax(simd, row)),
            )?;
            by_word.add_products(workers, layout, scores, &mut self.word_counts.cells)?;
        }
        Ok((likelihood, self.doc_topic.column_totals(workers)?))
    }

    /// Returns the log prior of the new parameters, up to a constant.
    pub fn maximise(&mut self, workers: Workers) -> Result<f64> {
        let (eta, pseudo_counts) = (self.eta, &self.pseudo_counts);
        let totals =
            self.word_topic
                .update_with(workers, &mut self.word_counts, |word, row, counts| {
                    for (cell, count) in row.iter_mut().zip(counts) {
                        *cell = (std::mem::take(count) + eta).max(FLOOR);
                    }
                    if let Some(table) = pseudo_counts {
                        table.add_row(word, 1.0, row);
                    }
                })?;
        self.take_logs(workers, &totals)
    }

    fn take_logs(&mut self, workers: Workers, totals: &[f64]) -> Result<f64> {
        let layout @ Layout {
            level, n_topics, ..
        } = self.layout;
        let scales: Vec<_> = totals.iter().map(|total| total.recip()).collect();
        let scales = Table::from_rows(&[&scales], layout)?;
        let Self {
            word_topic,
            pseudo_counts,
            eta,
            ..
        } = self;
        map_rows(workers, layout, &mut self.word_logs.cells, |word, logs| {
            dispatch!(level, simd => scaled_logs(simd, word_topic.rows(word..word + 1), &scales.cells, logs));
            let pseudo_counts = pseudo_counts
                .iter()
                .flat_map(|table| table.rows(word..word + 1));
            let logs = || logs[..n_topics].iter().map(|&log| f64::from(log));
            f64::from(*eta) * logs().sum::<f64>()
                + logs()
                    .zip(pseudo_counts)
                    .map(|(log, &count)| log * f64::from(count))
                    .sum::<f64>()
        })
    }
}

impl Solver for Mixture {
    fn packed(&self) -> Result<Vec<u8>> {
        pack(&self.blocks)
    }

    fn tables(&mut self) -> Vec<&mut Table> {
        vec![
            &mut self.doc_topic,
            &mut self.word_logs,
            &mut self.word_topic,
        ]
    }

    fn word_counts(&mut self) -> (&mut Table, Option<&Table>) {
        (&mut self.word_counts, None)
    }

    fn set_word_counts(
        &mut self,
        workers: Workers,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Result<()> {
        self.word_counts.update_rows(workers, fill)
    }

    fn estimates(&self) -> Estimates<'_> {
        Estimates::new(&self.doc_topic, &self.word_topic)
    }
}

#[inline(always)]
fn scaled_logs<S: Simd>(simd: S, values: &[f32], scales: &[f32], out: &mut [f32]) {
    let inputs = as_vectors(simd, values)
        .iter()
        .zip(as_vectors(simd, scales));
    for (out, (&value, &scale)) in as_vectors_mut(simd, out).iter_mut().zip(inputs) {
        *out = ln::<S>((value * scale).max(FLOOR));
    }
}

/// Turns log weights into probabilities, and returns the logarithm of their sum.
#[inline(always)]
fn softmax<S: Simd>(simd: S, row: &mut [f32]) -> f64 {
    let row = as_vectors_mut(simd, row);
    let largest = exponentiate::<S>(row);
    let total: f64 = lanes_of::<S>(row).sum();
    for vector in row {
        *vector *= total.recip() as f32;
    }
    f64::from(largest) + total.ln()
}
