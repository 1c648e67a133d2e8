//! The topics of new documents, with the topics' words held fixed.
//!
//! A document's result depends on that document alone.

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::document::{Document, Patience};
use super::table::{FLOOR, Layout, TASK_STEPS, TYPICAL_PASSES, Table};
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::simd::{as_vectors, as_vectors_mut, digamma, exponentiate, lanes_of, ln, row};
use crate::sparse::{Counts, Row};

const EM_PATIENCE: Patience = Patience {
    tolerance: 2e-4,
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
    /// The topics of a document without known words, before scaling.
    mean: &'a [f64],
    inference: Inference<'a>,
}

/// A document's words and their counts.
#[derive(Default)]
pub(super) struct Entries {
    pub words: Vec<u32>,
    pub counts: Vec<f32>,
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
        self.each_document(
            workers,
            counts,
            out,
            self.layout.n_topics,
            |_| (),
            |(), shares, out| out.copy_from_slice(shares),
        )
    }

    /// For every document, `prepare` may take entries away; the topics of the rest are inferred;
    /// and `write` gets both, with the document's row of `out`, which is `width` wide.
    pub(super) fn each_document<T>(
        &self,
        workers: Workers,
        counts: Counts,
        mut out: ArrayViewMut2<f64>,
        width: usize,
        prepare: impl Fn(&mut Entries) -> T + Sync,
        write: impl Fn(T, &[f64], &mut [f64]) + Sync,
    ) -> Result<()> {
        require(
            counts.n_columns() == self.unigram.len(),
            "The counts have the wrong number of columns.",
        )?;
        require(
            out.dim() == (counts.n_rows(), width) && out.is_standard_layout(),
            "The output has the wrong shape.",
        )?;
        let layout = self.layout;
        // Few documents convert only the words they have; many share one converted table.
        let mut table = None;
        if counts.n_entries() > 2 * counts.n_columns() {
            table.insert(Table::zeros(counts.n_columns(), layout)?).update_runs(workers, |first, cells| {
                dispatch!(layout.level, simd => self.convert(simd, first as u32.., as_vectors_mut(simd, cells)));
            })?;
        }
        let steps = (counts.n_entries() + counts.n_rows()) * layout.width * TYPICAL_PASSES;
        let rows_per_task = (counts.n_rows() / (1 + steps / TASK_STEPS)).max(1);
        workers.map(
            out.axis_chunks_iter_mut(Axis(0), rows_per_task).enumerate(),
            |(task, out)| {
                let out = out.into_slice().expect("the layout was checked");
                let (mut entries, mut shares) = (Entries::default(), vec![0.0; layout.n_topics]);
                dispatch!(layout.level, simd => {
                    let mut document = Document::new(simd, layout);
                    for (index, out) in out.chunks_exact_mut(width).enumerate() {
                        self.find_known(counts.row(task * rows_per_task + index), &mut entries);
                        let taken = prepare(&mut entries);
                        self.infer(simd, &mut document, table.as_ref(), &entries, &mut shares);
                        write(taken, &shares, out);
                    }
                });
            },
        )?;
        Ok(())
    }

    fn find_known(&self, document: Row, entries: &mut Entries) {
        entries.words.clear();
        entries.counts.clear();
        for (word, count) in document.entries() {
            if count > 0.0 && self.unigram[word as usize] > 0.0 {
                entries.words.push(word);
                entries.counts.push(count);
            }
        }
    }

    #[inline(always)]
    fn infer<S: Simd>(
        &self,
        simd: S,
        document: &mut Document<S>,
        table: Option<&Table>,
        entries: &Entries,
        shares: &mut [f64],
    ) {
        if entries.words.is_empty() {
            shares.copy_from_slice(self.mean);
            return normalise(shares);
        }
        let vectors = self.layout.vectors::<S>();
        let (mut own_table, own_rows): (Vec<_>, Vec<_>);
        let (table, rows) = if let Some(table) = table {
            (as_vectors(simd, &table.cells), &entries.words)
        } else {
            own_table = vec![S::f32s::splat(simd, 0.0); entries.words.len() * vectors];
            own_rows = (0..entries.words.len() as u32).collect();
            self.convert(simd, entries.words.iter().copied(), &mut own_table);
            (&own_table[..], &own_rows)
        };
        let alpha = self.by_topic(simd, self.alpha, 0.0);
        let weights = match self.inference {
            Inference::Em => {
                document.load(&entries.counts, table, rows);
                document.weights.fill(S::f32s::splat(simd, 0.0));
                shares.copy_from_slice(self.mean);
                normalise(shares);
                narrow::<S>(
                    shares,
                    0.1 / self.layout.n_topics as f32,
                    &mut document.weights,
                );
                document.settle_shares(&alpha, EM_PATIENCE)
            }
            Inference::Variational(_, patience) => {
                let mut gamma = alpha.clone();
                document.load(&entries.counts, table, rows);
                document.find_gamma(&mut gamma, &alpha, patience);
                gamma
            }
            Inference::OneTopic => {
                let logs: Vec<_> = self.mean.iter().map(|weight| weight.ln()).collect();
                let mut scores = self.by_topic(simd, &logs, f32::MIN);
                for (&word, &count) in rows.iter().zip(&entries.counts) {
                    for (score, &log) in scores.iter_mut().zip(row(table, word, vectors)) {
                        *score = log.mul_add(count, *score);
                    }
                }
                exponentiate::<S>(&mut scores);
                scores
            }
        };
        shares
            .iter_mut()
            .zip(lanes_of::<S>(&weights))
            .for_each(|(share, weight)| *share = weight);
        normalise(shares);
    }

    /// Fills the zeroed rows of `out` with what inference needs of each word.
    #[inline(always)]
    fn convert<S: Simd>(&self, simd: S, words: impl Iterator<Item = u32>, out: &mut [S::f32s]) {
        let mut totals = Vec::new();
        if let Inference::Variational(Some(values), _) = self.inference {
            for total in self.by_topic(simd, values, 1.0) {
                totals.push((total, digamma::<S>(total)));
            }
        }
        for (row, word) in out.chunks_exact_mut(self.layout.vectors::<S>()).zip(words) {
            let probabilities = self.word_topic.row(word as usize);
            narrow::<S>(
                probabilities
                    .as_standard_layout()
                    .as_slice()
                    .expect("made standard"),
                FLOOR,
                row,
            );
            if let Inference::OneTopic = self.inference {
                for cell in row {
                    *cell = ln::<S>(cell.max(FLOOR));
                }
            } else if !totals.is_empty() {
                for (cell, &(total, total_log)) in row.iter_mut().zip(&totals) {
                    *cell = digamma::<S>(*cell * total) - total_log;
                }
                exponentiate::<S>(row);
            }
        }
    }

    /// One value a topic, then `padding`.
    #[inline(always)]
    fn by_topic<S: Simd>(&self, simd: S, values: &[f64], padding: f32) -> Vec<S::f32s> {
        let mut row = vec![S::f32s::splat(simd, padding); self.layout.vectors::<S>()];
        narrow::<S>(values, f32::MIN, &mut row);
        row
    }
}

#[inline(always)]
fn normalise(shares: &mut [f64]) {
    let scale = ndarray::aview1(shares).sum().recip();
    shares.iter_mut().for_each(|share| *share *= scale);
}

/// Writes `values`, raised to `floor`, over the first lanes of `row`.
#[inline(always)]
fn narrow<S: Simd>(values: &[f64], floor: f32, row: &mut [S::f32s]) {
    let whole = values.chunks_exact(S::f32s::LEN);
    let (rest, mut row) = (whole.remainder(), row.iter_mut());
    let write = |values: &[f64], vector: &mut S::f32s| {
        for (lane, &value) in vector.as_mut_slice().iter_mut().zip(values) {
            *lane = (value as f32).max(floor);
        }
    };
    whole
        .zip(&mut row)
        .for_each(|(values, vector)| write(values, vector));
    row.take(1).for_each(|vector| write(rest, vector));
}
