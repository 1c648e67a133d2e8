//! The topics of new documents, with the topics' words held fixed.
//!
//! A document's result depends on that document alone.

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::document::{Document, Patience};
use super::table::{FLOOR, Layout, TASK_STEPS, TYPICAL_PASSES};
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::simd::{digamma, exponentiate, lanes_of, ln};
use crate::sparse::{Counts, Row};

const EM_PATIENCE: Patience = Patience {
    tolerance: 1e-4,
    max_passes: 200,
};

#[derive(Clone, Copy)]
pub enum Inference<'a> {
    /// `θ[z] ∝ α[z] + θ[z] * sum_w n[w] β[z][w] / p(w)`
    Em,
    /// The mean of q(θ). With the topics' totals, β is uncertain too, with λ = β times those.
    Variational(Option<&'a [f64]>, Patience),
    /// The posterior of the one topic that a document of a mixture has.
    OneTopic,
}

/// A fitted model, as far as new documents need it.
pub struct Topics<'a> {
    layout: Layout,
    pub(super) word_topic: ArrayView2<'a, f64>,
    /// Word frequencies in training. Words that did not occur there are skipped.
    pub(super) unigram: &'a [f64],
    alpha: &'a [f64],
    /// The topics of a document without known words.
    mean: &'a [f64],
    inference: Inference<'a>,
}

impl<'a> Topics<'a> {
    pub fn new(
        level: Level,
        word_topic: ArrayView2<'a, f64>,
        unigram: &'a [f64],
        alpha: &'a [f64],
        mean: &'a [f64],
        inference: Inference<'a>,
    ) -> Result<Self> {
        let fits = word_topic.dim() == (unigram.len(), alpha.len()) && mean.len() == alpha.len();
        require(fits, "The model's arrays differ in shape.")?;
        Ok(Self {
            layout: Layout::new(level, alpha.len())?,
            word_topic,
            unigram,
            alpha,
            mean,
            inference,
        })
    }

    /// Writes each document's topic shares to its row of `out`.
    pub fn fold_in(&self, workers: Workers, counts: Counts, out: ArrayViewMut2<f64>) -> Result<()> {
        self.each_document(workers, counts, out, self.layout.n_topics, |row, shares| {
            self.infer(self.known(row), shares)
        })
    }

    /// Calls `write` on every document and its row of `out`, which is `width` wide.
    pub(super) fn each_document(
        &self,
        workers: Workers,
        counts: Counts,
        mut out: ArrayViewMut2<f64>,
        width: usize,
        write: impl Fn(Row, &mut [f64]) + Sync,
    ) -> Result<()> {
        require(
            counts.n_columns() == self.unigram.len(),
            "The counts have the wrong number of columns.",
        )?;
        require(
            out.dim() == (counts.n_rows(), width) && out.is_standard_layout(),
            "The output has the wrong shape.",
        )?;
        let steps = (counts.n_entries() + counts.n_rows()) * self.layout.width * TYPICAL_PASSES;
        let rows_per_task = (counts.n_rows() / (1 + steps / TASK_STEPS)).max(1);
        workers.map(
            out.axis_chunks_iter_mut(Axis(0), rows_per_task).enumerate(),
            |(task, out)| {
                let out = out.into_slice().expect("the layout was checked");
                for (index, out) in out.chunks_exact_mut(width).enumerate() {
                    write(counts.row(task * rows_per_task + index), out);
                }
            },
        )?;
        Ok(())
    }

    pub(super) fn known(&self, document: Row) -> Vec<(u32, f32)> {
        let known = |&(word, count): &(u32, f32)| count > 0.0 && self.unigram[word as usize] > 0.0;
        document.entries().filter(known).collect()
    }

    pub(super) fn infer(&self, entries: Vec<(u32, f32)>, shares: &mut [f64]) {
        if entries.is_empty() {
            return shares.copy_from_slice(self.mean);
        }
        dispatch!(self.layout.level, simd => {
            let weights = match self.inference {
                Inference::Em => self.by_em(simd, &entries),
                Inference::Variational(totals, patience) => self.by_variational(simd, &entries, totals, patience),
                Inference::OneTopic => self.by_bayes(simd, &entries),
            };
            widen(simd, &weights, shares);
        });
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
    }

    #[inline(always)]
    fn by_em<S: Simd>(&self, simd: S, entries: &[(u32, f32)]) -> Vec<S::f32s> {
        let length: f64 = entries.iter().map(|&(_, count)| f64::from(count)).sum();
        let scale = (length + self.alpha.iter().sum::<f64>()).recip();
        let values: Vec<_> = entries
            .iter()
            .map(|&(_, count)| (f64::from(count) * scale) as f32)
            .collect();
        let mut document = Document::new(simd, self.layout);
        for (row, &(word, _)) in document.load(&values).zip(entries) {
            self.read_word::<S>(word, row);
        }
        narrow::<S>(
            self.mean,
            1.0,
            0.1 / self.layout.n_topics as f32,
            &mut document.weights,
        );
        document.settle_shares(&self.row(simd, self.alpha, scale, 0.0), EM_PATIENCE);
        document.weights
    }

    #[inline(always)]
    fn by_variational<S: Simd>(
        &self,
        simd: S,
        entries: &[(u32, f32)],
        totals: Option<&[f64]>,
        patience: Patience,
    ) -> Vec<S::f32s> {
        let values: Vec<_> = entries.iter().map(|&(_, count)| count).collect();
        let mut topics = Vec::new();
        for total in totals.map_or_else(Vec::new, |totals| self.row(simd, totals, 1.0, 1.0)) {
            topics.push((total, digamma::<S>(total)));
        }
        let mut document = Document::new(simd, self.layout);
        for (row, &(word, _)) in document.load(&values).zip(entries) {
            self.read_word::<S>(word, row);
            if totals.is_some() {
                for (cell, &(total, total_log)) in row.iter_mut().zip(&topics) {
                    *cell = digamma::<S>(*cell * total) - total_log;
                }
                exponentiate::<S>(row);
            }
        }
        let alpha = self.row(simd, self.alpha, 1.0, 0.0);
        let mut gamma = alpha.clone();
        document.spread_evenly(&mut gamma, &alpha);
        document.settle_gamma(&mut gamma, &alpha, patience);
        gamma
    }

    #[inline(always)]
    fn by_bayes<S: Simd>(&self, simd: S, entries: &[(u32, f32)]) -> Vec<S::f32s> {
        let logs: Vec<_> = self.mean.iter().map(|weight| weight.ln()).collect();
        let mut scores = self.row(simd, &logs, 1.0, f32::MIN);
        let mut probabilities = vec![S::f32s::splat(simd, 1.0); scores.len()];
        for &(word, count) in entries {
            self.read_word::<S>(word, &mut probabilities);
            for (score, &probability) in scores.iter_mut().zip(&probabilities) {
                *score = ln::<S>(probability).mul_add(count, *score);
            }
        }
        exponentiate::<S>(&mut scores);
        scores
    }

    #[inline(always)]
    fn read_word<S: Simd>(&self, word: u32, row: &mut [S::f32s]) {
        let probabilities = self.word_topic.row(word as usize);
        narrow::<S>(
            probabilities
                .as_standard_layout()
                .as_slice()
                .expect("made standard"),
            1.0,
            FLOOR,
            row,
        );
    }

    /// One value a topic, times `scale`, then `padding`.
    #[inline(always)]
    fn row<S: Simd>(&self, simd: S, values: &[f64], scale: f64, padding: f32) -> Vec<S::f32s> {
        let mut row = vec![S::f32s::splat(simd, padding); self.layout.vectors::<S>()];
        narrow::<S>(values, scale, f32::MIN, &mut row);
        row
    }
}

/// Writes `values` times `scale`, raised to `floor`, over the first lanes of `row`.
#[inline(always)]
fn narrow<S: Simd>(values: &[f64], scale: f64, floor: f32, row: &mut [S::f32s]) {
    let whole = values.chunks_exact(S::f32s::LEN);
    let (rest, mut row) = (whole.remainder(), row.iter_mut());
    let write = |values: &[f64], vector: &mut S::f32s| {
        for (lane, value) in vector.as_mut_slice().iter_mut().zip(values) {
            *lane = ((value * scale) as f32).max(floor);
        }
    };
    whole
        .zip(&mut row)
        .for_each(|(values, vector)| write(values, vector));
    row.take(1).for_each(|vector| write(rest, vector));
}

#[inline(always)]
fn widen<S: Simd>(_: S, row: &[S::f32s], out: &mut [f64]) {
    out.iter_mut()
        .zip(lanes_of::<S>(row))
        .for_each(|(out, lane)| *out = lane);
}
