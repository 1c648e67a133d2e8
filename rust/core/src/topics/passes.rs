//! A count matrix held twice, by document and by word, so that each pass of the E-step gives every
//! row of its result one writer.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::mixing::{Quad, add_factors, push_quads};
use super::table::{Layout, TASK_STEPS};
use crate::error::Result;
use crate::parallel::{Workers, pieces};
use crate::simd::{LogSum, as_vectors, as_vectors_mut, unrolled};
use crate::sparse::{Counts, balanced_ranges};

/// Few enough that a shard's documents stay in the cache during the pass by word.
const ENTRIES_PER_SHARD: usize = 1 << 19;
/// Enough that a shard's work on its entries outweighs that on the vocabulary.
const ENTRIES_PER_WORD: usize = 8;

pub struct Shard {
    pub documents: Range<usize>,
    pub by_document: Pass,
    pub by_word: Pass,
}

pub fn shards(workers: Workers, counts: Counts, layout: Layout) -> Result<Vec<Shard>> {
    let size = ENTRIES_PER_SHARD.max(ENTRIES_PER_WORD * counts.n_columns());
    let ranges = balanced_ranges(counts.offsets(), counts.n_entries().div_ceil(size));
    workers.map(ranges, |documents| {
        let counts = counts.slice(documents.clone());
        let by_word = Pass::new(counts.transposed().view(), layout);
        Shard {
            documents,
            by_document: Pass::new(counts, layout),
            by_word,
        }
    })
}

/// Counts in one orientation, cut into tasks.
pub struct Pass {
    layout: Layout,
    /// Each task's rows, and its entries with the rows counted from the first of those.
    tasks: Vec<(Range<usize>, Vec<Quad>)>,
    steps: usize,
}

impl Pass {
    fn new(counts: Counts, layout: Layout) -> Self {
        let steps = counts.n_entries() * layout.width;
        let task = |rows: Range<usize>| {
            let counts = counts.slice(rows.clone());
            let mut quads =
                Vec::with_capacity(counts.rows().map(|row| row.columns.len().div_ceil(4)).sum());
            (0..)
                .zip(counts.rows())
                .for_each(|(index, row)| push_quads(&mut quads, index, row));
            (rows, quads)
        };
        let tasks = balanced_ranges(counts.offsets(), steps / TASK_STEPS)
            .into_iter()
            .map(task)
            .collect();
        Self {
            layout,
            tasks,
            steps,
        }
    }

    /// `mixing::add_factors` for all rows. Returns the log-likelihood if `scored`, else zero.
    pub fn add_factors(
        &self,
        workers: Workers,
        [own, others]: [&[f32]; 2],
        factors: &mut [f32],
        scored: bool,
    ) -> Result<f64> {
        let layout @ Layout { level, width, .. } = self.layout;
        let factors = pieces(
            factors,
            self.tasks.iter().map(|(rows, _)| rows.len() * width),
        );
        let likelihoods = workers.for_steps(self.steps).map(
            self.tasks.iter().zip(factors),
            |((rows, quads), factors)| {
                let parameters = [&own[rows.start * width..], others];
                dispatch!(level, simd => run(simd, layout, quads, parameters, factors, scored))
            },
        )?;
        Ok(likelihoods.iter().sum())
    }
}

#[inline(always)]
fn run<S: Simd>(
    simd: S,
    layout: Layout,
    quads: &[Quad],
    [own, others]: [&[f32]; 2],
    factors: &mut [f32],
    scored: bool,
) -> f64 {
    let parameters = [as_vectors(simd, own), as_vectors(simd, others)];
    let (factors, vectors) = (as_vectors_mut(simd, factors), layout.vectors::<S>());
    let mut likelihood = LogSum::new();
    let scoring = scored.then_some(&mut likelihood);
    unrolled!(vectors => add_factors(simd, vectors, quads, parameters, factors, scoring));
    likelihood.total(simd)
}
