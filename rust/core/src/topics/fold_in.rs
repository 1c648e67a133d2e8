//! The topics of new documents, with the topics' words held fixed.
//!
//! EM on one document: `θ[z] ∝ α[z] + θ[z] * sum_w n[w] β[z][w] / p(w)`. A document's result
//! depends on that document alone.

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::mixing::{add_factors, push_quads};
use super::table::{FLOOR, Layout, TASK_STEPS};
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::simd::unrolled;
use crate::sparse::{Counts, Row};

/// EM stops once no topic's share moves by this much.
const TOLERANCE: f32 = 1e-4;
const MAX_PASSES: usize = 200;
const TYPICAL_PASSES: usize = 16;

/// A fitted model, as far as new documents need it.
pub struct Topics<'a> {
    layout: Layout,
    pub(super) word_topic: ArrayView2<'a, f64>,
    /// Word frequencies in training. Words that did not occur there are skipped.
    pub(super) unigram: &'a [f64],
    alpha: &'a [f64],
    /// The topics of a document without known words.
    mean: &'a [f64],
}

impl<'a> Topics<'a> {
    pub fn new(
        level: Level,
        word_topic: ArrayView2<'a, f64>,
        unigram: &'a [f64],
        alpha: &'a [f64],
        mean: &'a [f64],
    ) -> Result<Self> {
        let fits = word_topic.dim() == (unigram.len(), alpha.len()) && mean.len() == alpha.len();
        require(fits, "The model's arrays differ in shape.")?;
        Ok(Self {
            layout: Layout::new(level, alpha.len())?,
            word_topic,
            unigram,
            alpha,
            mean,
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
        dispatch!(self.layout.level, simd => self.iterate(simd, &entries, shares));
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
    }

    #[inline(always)]
    fn iterate<S: Simd>(&self, simd: S, entries: &[(u32, f32)], shares: &mut [f64]) {
        let vectors = self.layout.vectors::<S>();
        let zero = S::f32s::splat(simd, 0.0);
        // The document's own words are copied together, since every pass reads them.
        let mut words = vec![zero; entries.len() * vectors];
        for (row, &(word, _)) in words.chunks_exact_mut(vectors).zip(entries) {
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
        // Scaled so that the prior and the counts add up to one.
        let total = entries
            .iter()
            .map(|&(_, count)| f64::from(count))
            .sum::<f64>()
            + self.alpha.iter().sum::<f64>();
        let values: Vec<_> = entries
            .iter()
            .map(|&(_, count)| (f64::from(count) / total) as f32)
            .collect();
        let columns: Vec<_> = (0..entries.len() as u32).collect();
        let mut quads = Vec::new();
        push_quads(
            &mut quads,
            0,
            Row {
                columns: &columns,
                values: &values,
            },
        );
        let mut rows = vec![zero; 3 * vectors];
        let (alpha, rest) = rows.split_at_mut(vectors);
        let (theta, factors) = rest.split_at_mut(vectors);
        narrow::<S>(self.alpha, total.recip(), 0.0, alpha);
        narrow::<S>(self.mean, 1.0, 0.1 / self.layout.n_topics as f32, theta);

        unrolled!(vectors => for _ in 0..MAX_PASSES {
            add_factors(simd, vectors, &quads, [theta, &words], factors, None);
            let mut change = zero;
            for v in 0..vectors {
                let next = std::mem::replace(&mut factors[v], zero).mul_add(theta[v], alpha[v]).max(FLOOR);
                change = change.max((next - theta[v]).abs());
                theta[v] = next;
            }
            if change.reduce_max() < TOLERANCE {
                break;
            }
        });
        for (share, &theta) in shares
            .iter_mut()
            .zip(theta.iter().flat_map(|vector| vector.as_slice()))
        {
            *share = f64::from(theta);
        }
    }
}

/// Writes `values` times `scale`, raised to `floor`, over the first lanes of `row`.
#[inline(always)]
fn narrow<S: Simd>(values: &[f64], scale: f64, floor: f32, row: &mut [S::f32s]) {
    for (vector, values) in row.iter_mut().zip(values.chunks(S::f32s::LEN)) {
        for (lane, value) in vector.as_mut_slice().iter_mut().zip(values) {
            *lane = ((value * scale) as f32).max(floor);
        }
    }
}
