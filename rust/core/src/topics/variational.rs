//! Variational EM for LDA (Blei, Ng and Jordan 2003), in batches or online (Hoffman, Blei and
//! Bach 2010). The two differ only in how often `update` is called, and with what step.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::ArrayView2;

use super::dirichlet::bound_terms;
use super::document::{Document, Patience};
use super::estimates::Estimates;
use super::passes::{Pass, shard_ranges};
use super::start::Start;
use super::table::{FLOOR, Layout, TASK_STEPS, TYPICAL_PASSES, Table, add_up};
use crate::error::{Result, require};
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
    shards: Vec<Shard>,
    alpha: Vec<f64>,
    /// Zero for unsmoothed LDA, where λ is expected counts and β is λ normalised.
    eta: f64,
    pseudo_counts: Option<Table>,
    gamma: Table,
    lambda: Table,
    topic_totals: Vec<f64>,
    /// exp(E[ln θ]) and exp(E[ln β]), each row over its largest value.
    doc_weights: Table,
    word_weights: Table,
    word_factors: Table,
}

struct Shard {
    documents: Range<usize>,
    counts: OwnedCounts,
    by_word: Pass,
}

impl Variational {
    /// Shards hold `batch_size` documents, if that is given.
    pub fn new(
        workers: Workers,
        level: Level,
        counts: Counts,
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
        let (n_documents, n_words) = (counts.n_rows(), counts.n_columns());
        let batches = |size: usize| {
            (0..n_documents)
                .step_by(size)
                .map(|first| first..n_documents.min(first.saturating_add(size)))
                .collect()
        };
        Ok(Self {
            layout,
            patience,
            alpha: vec![1.0; n_topics],
            eta: 1.0,
            pseudo_counts: Table::optional(workers, pseudo_counts, n_words, layout)?,
            gamma: Table::zeros(n_documents, layout)?,
            lambda: Table::zeros(n_words, layout)?,
            topic_totals: vec![0.0; n_topics],
            doc_weights: Table::zeros(n_documents, layout)?,
            word_weights: Table::zeros(n_words, layout)?,
            word_factors: Table::zeros(n_words, layout)?,
            shards: workers.map(
                batch_size.map_or_else(|| shard_ranges(counts), batches),
                |documents| {
                    let counts = counts.slice(documents.clone());
                    let by_word = Pass::new(counts.transposed().view(), layout);
                    Shard {
                        documents,
                        counts: counts.to_owned(),
                        by_word,
                    }
                },
            )?,
        })
    }

    pub fn n_shards(&self) -> usize {
        self.shards.len()
    }

    pub fn set_priors(&mut self, alpha: Vec<f64>, eta: f64) -> Result<()> {
        require(
            alpha.len() == self.layout.n_topics,
            "Each topic needs one prior.",
        )?;
        (self.alpha, self.eta) = (alpha, eta);
        Ok(())
    }

    /// Takes the start's weights as γ and λ.
    pub fn start(&mut self, workers: Workers, start: &Start) -> Result<()> {
        start.fill(workers, &mut self.gamma, &mut self.lambda)?;
        self.topic_totals = self.lambda.column_totals(workers)?;
        self.word_factors.cells.clear(workers)
    }

    /// Infers a shard's γ, and adds its expected counts to those held.
    ///
    /// Returns its part of the bound, less the terms in α alone, and its sums of E[ln θ].
    pub fn expect(
        &mut self,
        workers: Workers,
        shard: usize,
        from: Gamma,
    ) -> Result<(f64, Vec<f64>)> {
        require(shard < self.shards.len(), "There is no such shard.")?;
        let Shard {
            documents,
            counts,
            by_word,
        } = &self.shards[shard];
        let (
            layout @ Layout {
                level,
                width,
                n_topics,
            },
            counts,
        ) = (self.layout, counts.view());
        let by_topic = Table::from_rows(&[&self.alpha, &self.topic_totals], layout)?;
        let (lambda, smoothed) = (&self.lambda, self.eta > 0.0);
        let mut topic_logs = Table::zeros(1, layout)?;
        dispatch!(level, simd => expected_logs(simd, by_topic.rows(1..2), smoothed, &mut topic_logs.cells));
        topic_logs.cells[n_topics..].fill(f32::MAX);
        let word_scales = by_word.weighted_sum(workers, &mut self.word_weights.cells, |word, out| {
            dispatch!(level, simd => weigh_word(simd, lambda.rows(word..word + 1), &topic_logs.cells, smoothed, out))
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
        by_word.add_factors(workers, weights, &mut self.word_factors.cells, false)?;
        let bound = word_scales + parts.iter().map(|(bound, _)| bound).sum::<f64>();
        Ok((bound, add_up(n_topics, parts.iter().map(|(_, logs)| logs))))
    }

    /// Moves λ by `step` towards the prior plus `scale` times the counts held, and clears those.
    pub fn update(&mut self, workers: Workers, step: f32, scale: f32) -> Result<()> {
        let (eta, weights, pseudo_counts) =
            (self.eta as f32, &self.word_weights, &self.pseudo_counts);
        self.topic_totals =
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
                })?;
        Ok(())
    }

    pub fn topic_totals(&self) -> &[f64] {
        &self.topic_totals
    }

    /// See `dirichlet::bound_terms`.
    pub fn word_terms(&self, workers: Workers) -> Result<[Vec<f64>; 2]> {
        bound_terms(workers, &self.lambda, self.pseudo_counts.as_ref())
    }

    pub fn estimates(&self) -> Estimates<'_> {
        Estimates::new(&self.gamma, &self.lambda)
    }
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
