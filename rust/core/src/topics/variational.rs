//! Variational EM for LDA (Blei, Ng and Jordan 2003), in batches or online (Hoffman, Blei and
//! Bach 2010). The two differ only in how often `update` is called, and with what step.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::dirichlet::bound_terms;
use super::document::{Document, Patience};
use super::estimates::Estimates;
use super::passes::{Pass, block_ranges};
use super::solver::{Arranged, Documents, Solver};
use super::start::Start;
use super::table::{FLOOR, Layout, TASK_STEPS, TYPICAL_PASSES, Table, add_up};
use crate::error::{Result, require};
use crate::packing::pack;
use crate::parallel::{Workers, pieces};
use crate::simd::{as_vectors, as_vectors_mut, digamma, exponentiate, lanes_of, ln};
use crate::sparse::{Counts, OwnedCounts, balanced_ranges};

/// Where each document's γ starts from.
#[derive(Clone, Copy, PartialEq)]
pub enum Gamma {
    Previous,
    Even,
    /// Even, which escapes poor optima; but the previous γ wherever that would lower the bound.
    Better,
}

pub struct Variational {
    layout: Layout,
    patience: Patience,
    blocks: Arranged<Vec<Block>>,
    pseudo_counts: Option<Table>,
    gamma: Table,
    lambda: Table,
    /// exp(E[ln θ]) and exp(E[ln β]), each row over its largest value.
    doc_weights: Table,
    word_weights: Table,
    word_factors: Table,
}

#[derive(Serialize, Deserialize)]
struct Block {
    documents: Range<usize>,
    counts: OwnedCounts,
    by_word: Pass,
}

impl Variational {
    /// Blocks hold `batch_size` documents, if that is given.
    pub fn new(
        workers: Workers,
        level: Level,
        documents: Documents,
        n_topics: usize,
        batch_size: Option<usize>,
        patience: Patience,
        pseudo_counts: Option<ArrayView2<f64>>,
    ) -> Result<Self> {
        require(
            batch_size != Some(0),
            "A batch needs at least one document.",
        )?;
        let layout = Layout::new(level, n_topics)?;
        let blocks = documents.arranged(|counts| {
            let batches = |size: usize| {
                (0..counts.n_rows())
                    .step_by(size)
                    .map(|first| first..counts.n_rows().min(first.saturating_add(size)))
                    .collect()
            };
            workers.map(
                batch_size.map_or_else(|| block_ranges(counts), batches),
                |documents| {
                    let counts = counts.slice(documents.clone());
                    let by_word = Pass::new(counts.transposed().view(), layout);
                    Block {
                        documents,
                        counts: counts.to_owned(),
                        by_word,
                    }
                },
            )
        })?;
        let (n_documents, n_words) = (blocks.n_documents, blocks.n_words);
        Ok(Self {
            layout,
            patience,
            blocks,
            pseudo_counts: Table::optional(workers, pseudo_counts, n_words, layout)?,
            gamma: Table::zeros(n_documents, layout)?,
            lambda: Table::zeros(n_words, layout)?,
            doc_weights: Table::zeros(n_documents, layout)?,
            word_weights: Table::zeros(n_words, layout)?,
            word_factors: Table::zeros(n_words, layout)?,
        })
    }

    /// Takes the start's weights as γ and λ. Returns the topics' totals of λ.
    pub fn start(&mut self, workers: Workers, start: &Start) -> Result<Vec<f64>> {
        start.fill(workers, &mut self.gamma, &mut self.lambda)?;
        self.word_factors.cells.clear(workers)?;
        self.lambda.column_totals(workers)
    }

    /// Infers γ for one `batch` or all the documents, and adds their expected counts to those held.
    /// Unless `smoothed`, λ is expected counts and β is λ normalised.
    ///
    /// Returns their part of the bound, less the terms in α alone, and their sums of E[ln θ].
    pub fn expect(
        &mut self,
        workers: Workers,
        batch: Option<usize>,
        [alpha, topic_totals]: [&[f64]; 2],
        smoothed: bool,
        from: Gamma,
    ) -> Result<(f64, Vec<f64>)> {
        let (layout, n_blocks) = (self.layout, self.blocks.parts.len());
        require(
            batch.is_none_or(|batch| batch < n_blocks),
            "There is no such batch.",
        )?;
        let mut by_topic = Table::from_rows(&[alpha, &[]], layout)?;
        let totals = Table::from_rows(&[topic_totals], layout)?;
        let topic_logs = &mut by_topic.cells[layout.width..];
        dispatch!(layout.level, simd => expected_logs(simd, &totals.cells, smoothed, topic_logs));
        topic_logs[layout.n_topics..].fill(f32::MAX);
        let blocks = batch.map_or(0..n_blocks, |batch| batch..batch + 1);
        let parts =
            blocks.map(|block| self.expect_block(workers, block, &by_topic, smoothed, from));
        Ok(in_all(layout, &parts.collect::<Result<Vec<_>>>()?))
    }

    /// `by_topic` has two rows: α, and what `expected_logs` makes of the topics' totals.
    fn expect_block(
        &mut self,
        workers: Workers,
        block: usize,
        by_topic: &Table,
        smoothed: bool,
        from: Gamma,
    ) -> Result<(f64, Vec<f64>)> {
        let Block {
            documents,
            counts,
            by_word,
        } = &self.blocks.parts[block];
        let layout @ Layout { level, width, .. } = self.layout;
        let (counts, lambda) = (counts.view(), &self.lambda);
        let word_scales = by_word.weighted_sum(workers, layout, &mut self.word_weights.cells, |word, out| {
            dispatch!(level, simd => weigh_word(simd, lambda.rows(word..word + 1), by_topic.rows(1..2), smoothed, out))
        })?;

        let steps = counts.n_entries() * width * TYPICAL_PASSES;
        let ranges = balanced_ranges(counts.offsets(), steps / TASK_STEPS);
        let sizes = || ranges.iter().map(|rows| rows.len() * width);
        let gamma = pieces(&mut self.gamma.cells[documents.start * width..], sizes());
        let weights = pieces(
            &mut self.doc_weights.cells[documents.start * width..],
            sizes(),
        );
        let step = Step {
            layout,
            patience: self.patience,
            from,
            alpha: by_topic.rows(0..1),
            words: &self.word_weights.cells,
        };
        let parts = workers.map(ranges.iter().zip(gamma).zip(weights), |((rows, gamma), weights)| {
            dispatch!(level, simd => step.run(simd, counts.slice(rows.clone()), gamma, weights))
        })?;

        let weights = [
            &*self.word_weights.cells,
            self.doc_weights.rows(documents.clone()),
        ];
        by_word.add_factors(
            workers,
            layout,
            weights,
            &mut self.word_factors.cells,
            false,
        )?;
        let (bound, log_sums) = in_all(layout, &parts);
        Ok((word_scales + bound, log_sums))
    }

    /// Moves λ by `step` towards the prior plus `scale` times the counts held, and clears those.
    /// Returns the topics' totals of λ.
    pub fn update(
        &mut self,
        workers: Workers,
        eta: f32,
        step: f32,
        scale: f32,
    ) -> Result<Vec<f64>> {
        let (weights, pseudo_counts) = (&self.word_weights, &self.pseudo_counts);
        self.lambda
            .update_with(workers, &mut self.word_factors, |word, lambda, factors| {
                for lambda in &mut *lambda {
                    *lambda = ((1.0 - step) * *lambda + step * eta).max(FLOOR);
                }
                // No weight is zero, so a word has either every factor or none. Most words
                // are absent from a small batch.
                if factors[0] > 0.0 {
                    let counts = factors.iter_mut().zip(weights.rows(word..word + 1));
                    for (lambda, (factor, weight)) in lambda.iter_mut().zip(counts) {
                        *lambda += step * scale * (std::mem::take(factor) * weight);
                    }
                }
                if let Some(table) = pseudo_counts {
                    table.add_row(word, step, lambda);
                }
            })
    }

    /// See `dirichlet::bound_terms`.
    pub fn word_terms(&self, workers: Workers) -> Result<[Vec<f64>; 2]> {
        bound_terms(workers, &self.lambda, self.pseudo_counts.as_ref())
    }
}

impl Solver for Variational {
    fn packed(&self) -> Result<Vec<u8>> {
        pack(&self.blocks)
    }

    fn tables(&mut self) -> Vec<&mut Table> {
        vec![&mut self.gamma, &mut self.lambda]
    }

    fn word_counts(&mut self) -> (&mut Table, Option<&Table>) {
        (&mut self.word_factors, Some(&self.word_weights))
    }

    fn set_word_counts(
        &mut self,
        workers: Workers,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Result<()> {
        self.word_factors
            .update_rows(workers, |_, factors| factors.fill(1.0))?;
        self.word_weights.update_rows(workers, fill)
    }

    fn estimates(&self) -> Estimates<'_> {
        Estimates::new(&self.gamma, &self.lambda)
    }
}

fn in_all(layout: Layout, parts: &[(f64, Vec<f64>)]) -> (f64, Vec<f64>) {
    let log_sums = add_up(layout.n_topics, parts.iter().map(|(_, logs)| logs));
    (parts.iter().map(|(bound, _)| bound).sum(), log_sums)
}

/// ψ of each parameter of a Dirichlet, or the plain logarithm if there is no smoothing.
#[inline(always)]
fn expected_logs<S: Simd>(simd: S, parameters: &[f32], smoothed: bool, out: &mut [f32]) {
    for (out, &x) in as_vectors_mut(simd, out)
        .iter_mut()
        .zip(as_vectors(simd, parameters))
    {
        *out = if smoothed {
            digamma::<S>(x.max(FLOOR))
        } else {
            ln::<S>(x.max(FLOOR))
        };
    }
}

/// Writes exp(E[ln β]) over its largest value, whose logarithm it returns.
#[inline(always)]
fn weigh_word<S: Simd>(
    simd: S,
    lambda: &[f32],
    topic_logs: &[f32],
    smoothed: bool,
    out: &mut [f32],
) -> f32 {
    expected_logs(simd, lambda, smoothed, out);
    let out = as_vectors_mut(simd, out);
    for (out, &topic_log) in out.iter_mut().zip(as_vectors(simd, topic_logs)) {
        *out -= topic_log;
    }
    exponentiate::<S>(out)
}

/// The E-step on documents.
struct Step<'a> {
    layout: Layout,
    patience: Patience,
    from: Gamma,
    alpha: &'a [f32],
    words: &'a [f32],
}

impl Step<'_> {
    #[inline(always)]
    fn run<S: Simd>(
        &self,
        simd: S,
        counts: Counts,
        gamma: &mut [f32],
        weights: &mut [f32],
    ) -> (f64, Vec<f64>) {
        let vectors = self.layout.vectors::<S>();
        let (alpha, words) = (as_vectors(simd, self.alpha), as_vectors(simd, self.words));
        let mut document = Document::new(simd, self.layout);
        let (mut previous, mut logs) = (alpha.to_vec(), alpha.to_vec());
        let (mut total, mut log_sums) = (0.0, vec![0.0; self.layout.n_topics]);
        let gamma = as_vectors_mut(simd, gamma).chunks_exact_mut(vectors);
        let weights = as_vectors_mut(simd, weights).chunks_exact_mut(vectors);
        for ((entries, gamma), weights) in counts.rows().zip(gamma).zip(weights) {
            document.load(entries.values, words, entries.columns);
            let mut bound = f64::NAN;
            let mut goes_on = self.from == Gamma::Previous;
            if !goes_on {
                previous.copy_from_slice(gamma);
                let to_beat = match self.from {
                    Gamma::Better => document.bound(gamma, alpha, &mut logs),
                    _ => f64::NEG_INFINITY,
                };
                document.find_gamma(gamma, alpha, self.patience);
                bound = document.bound(gamma, alpha, &mut logs);
                goes_on = bound < to_beat;
                if goes_on {
                    gamma.copy_from_slice(&previous);
                }
            }
            if goes_on {
                document.improve_gamma(gamma, alpha, self.patience);
                bound = document.bound(gamma, alpha, &mut logs);
            }
            total += bound;
            weights.copy_from_slice(&document.weights);
            log_sums
                .iter_mut()
                .zip(lanes_of::<S>(&logs))
                .for_each(|(sum, log)| *sum += log);
        }
        (total, log_sums)
    }
}
