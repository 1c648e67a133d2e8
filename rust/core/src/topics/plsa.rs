//! EM for probabilistic latent semantic analysis (Hofmann 1999).
//!
//! The E-step passes over a shard twice, by document and by word, so that every row of expected
//! counts has one writer. It leaves the parameters as they are; only the M-step changes them.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::ArrayViewMut2;

use super::mixing::expect_row;
use super::start::Start;
use super::table::{FLOOR, Layout, TASK_STEPS, Table};
use crate::error::{Result, require};
use crate::parallel::{Workers, pieces};
use crate::simd::{LogSum, as_vectors, as_vectors_mut, unrolled};
use crate::sparse::{Counts, OwnedCounts, balanced_ranges};

/// Few enough that a shard's documents stay in the cache during the pass by word.
const ENTRIES_PER_SHARD: usize = 1 << 19;

pub struct Plsa {
    layout: Layout,
    shards: Vec<Shard>,
    /// P(z|d)
    doc_topic: Table,
    /// P(w|z), one row a word
    word_topic: Table,
    doc_counts: Table,
    word_counts: Table,
}

struct Shard {
    documents: Range<usize>,
    by_document: Pass,
    by_word: Pass,
}

impl Plsa {
    pub fn new(workers: Workers, level: Level, counts: Counts, n_topics: usize) -> Result<Self> {
        let layout = Layout::new(level, n_topics)?;
        let n_shards = counts
            .n_entries()
            .div_ceil(ENTRIES_PER_SHARD.max(8 * counts.n_columns()));
        Ok(Self {
            layout,
            doc_topic: Table::zeros(counts.n_rows(), layout)?,
            doc_counts: Table::zeros(counts.n_rows(), layout)?,
            word_topic: Table::zeros(counts.n_columns(), layout)?,
            word_counts: Table::zeros(counts.n_columns(), layout)?,
            shards: workers.map(balanced_ranges(counts.offsets(), n_shards), |documents| {
                let counts = counts.slice(documents.clone());
                Shard {
                    documents,
                    by_document: Pass::new(counts.to_owned(), layout),
                    by_word: Pass::new(counts.transposed(), layout),
                }
            })?,
        })
    }

    pub fn n_shards(&self) -> usize {
        self.shards.len()
    }

    pub fn start(&mut self, workers: Workers, start: &Start) -> Result<()> {
        start.fill(workers, &mut self.doc_counts, &mut self.word_counts)?;
        self.maximise(workers)
    }

    /// Adds a shard's expected counts to those held, and returns its `sum n(d,w) ln P(w|d)`.
    pub fn expect(&mut self, workers: Workers, shard: usize) -> Result<f64> {
        require(shard < self.shards.len(), "There is no such shard.")?;
        let Shard {
            documents,
            by_document,
            by_word,
        } = &self.shards[shard];
        let Layout { level, width, .. } = self.layout;
        let (doc_topic, word_topic) = (
            self.doc_topic.rows(documents.clone()),
            &*self.word_topic.cells,
        );
        let doc_counts = &mut self.doc_counts.cells[documents.start * width..];
        let mut tasks = by_document.tasks(width, doc_topic, word_topic, doc_counts, true);
        tasks.extend(by_word.tasks(
            width,
            word_topic,
            doc_topic,
            &mut self.word_counts.cells,
            false,
        ));
        let workers = workers.for_steps(by_word.counts.view().n_entries() * width);
        let likelihoods = workers.map(
            tasks,
            |task| dispatch!(level, simd => task.run(simd, width)),
        )?;
        Ok(likelihoods.iter().sum())
    }

    /// Turns the expected counts into parameters, and clears them.
    pub fn maximise(&mut self, workers: Workers) -> Result<()> {
        let totals = self.word_counts.column_totals(workers)?;
        let mut scales: Vec<_> = totals
            .iter()
            .map(|&total| reciprocal(total) as f32)
            .collect();
        scales.resize(self.layout.width, 0.0);
        self.word_counts.update_rows(workers, |_, row| {
            row.iter_mut()
                .zip(&scales)
                .for_each(|(cell, scale)| *cell = (*cell * scale).max(FLOOR));
        })?;
        self.doc_counts.update_rows(workers, |_, row| {
            let quarters = row.as_chunks::<4>().0.iter();
            let sums = quarters.fold([0.0; 4], |sums, cells| {
                std::array::from_fn(|i| sums[i] + f64::from(cells[i]))
            });
            let scale = reciprocal(sums.iter().sum()) as f32;
            row.iter_mut()
                .for_each(|cell| *cell = (*cell * scale).max(FLOOR));
        })?;
        std::mem::swap(&mut self.word_topic, &mut self.word_counts);
        std::mem::swap(&mut self.doc_topic, &mut self.doc_counts);
        self.word_counts.clear(workers)?;
        self.doc_counts.clear(workers)
    }

    /// Writes P(z|d), with the topics in the given order.
    pub fn export_documents(
        &self,
        workers: Workers,
        order: &[usize],
        out: ArrayViewMut2<f64>,
    ) -> Result<()> {
        self.doc_topic
            .export_rows(workers, order, &vec![0.0; self.layout.n_topics], out)
    }

    /// Writes P(w|z), one row a word, with the topics in the given order.
    pub fn export_words(
        &self,
        workers: Workers,
        order: &[usize],
        out: ArrayViewMut2<f64>,
    ) -> Result<()> {
        self.word_topic.export_columns(workers, order, 0.0, out)
    }
}

/// Finite even for the total of an empty document or an unused topic.
fn reciprocal(total: f64) -> f64 {
    total.max(f64::from(f32::MIN_POSITIVE)).recip()
}

/// A shard's counts in one orientation, cut into runs of rows.
struct Pass {
    counts: OwnedCounts,
    ranges: Vec<Range<usize>>,
}

impl Pass {
    fn new(counts: OwnedCounts, layout: Layout) -> Self {
        let n_tasks = counts.view().n_entries() * layout.width / TASK_STEPS;
        Self {
            ranges: balanced_ranges(counts.view().offsets(), n_tasks),
            counts,
        }
    }

    fn tasks<'a>(
        &'a self,
        width: usize,
        own: &'a [f32],
        others: &'a [f32],
        totals: &'a mut [f32],
        scored: bool,
    ) -> Vec<Task<'a>> {
        let totals = pieces(totals, self.ranges.iter().map(|rows| rows.len() * width));
        let task = |(rows, totals): (&Range<usize>, _)| Task {
            counts: self.counts.view().slice(rows.clone()),
            own: &own[rows.start * width..],
            others,
            totals,
            scored,
        };
        self.ranges.iter().zip(totals).map(task).collect()
    }
}

struct Task<'a> {
    counts: Counts<'a>,
    own: &'a [f32],
    others: &'a [f32],
    totals: &'a mut [f32],
    /// Both passes meet every count, and only one may add it to the likelihood.
    scored: bool,
}

impl Task<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S, width: usize) -> f64 {
        let mut likelihood = LogSum::new();
        let vectors = width / S::f32s::LEN;
        let mut expected = vec![S::f32s::splat(simd, 0.0); vectors];
        let (own, others) = (as_vectors(simd, self.own), as_vectors(simd, self.others));
        let totals = as_vectors_mut(simd, self.totals);
        unrolled!(vectors => {
            let rows = own.chunks_exact(vectors).zip(totals.chunks_exact_mut(vectors));
            for (index, (own, totals)) in rows.enumerate() {
                let row = self.counts.row(index);
                if !row.columns.is_empty() {
                    let likelihood = self.scored.then_some(&mut likelihood);
                    expect_row(simd, row, own, others, &mut expected, likelihood);
                    for (total, &count) in totals.iter_mut().zip(&expected) {
                        *total += count;
                    }
                }
            }
        });
        likelihood.total(simd)
    }
}
