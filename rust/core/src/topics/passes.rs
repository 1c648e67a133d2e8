//! A count matrix held twice, by document and by word, so that each pass of the E-step gives every
//! row of its result one writer.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use serde::{Deserialize, Serialize};

use super::mixing::{Quad, add_factors, add_products, push_quads};
use super::table::{Layout, TASK_STEPS};
use crate::error::Result;
use crate::packing::verbatim;
use crate::parallel::{Workers, pieces};
use crate::simd::{LogSum, as_vectors, as_vectors_mut, unrolled};
use crate::sparse::{Counts, balanced_ranges};

/// Few enough that a block's documents stay in the cache during the pass by word.
const ENTRIES_PER_BLOCK: usize = 1 << 19;
/// Enough that a block's work on its entries outweighs that on the vocabulary.
const ENTRIES_PER_WORD: usize = 8;
/// So that a pass just large enough for threads can be shared evenly.
const FEWEST_TASKS: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Block {
    pub documents: Range<usize>,
    pub by_document: Pass,
    pub by_word: Pass,
}

pub fn block_ranges(counts: Counts) -> Vec<Range<usize>> {
    let size = ENTRIES_PER_BLOCK.max(ENTRIES_PER_WORD * counts.n_columns());
    balanced_ranges(counts.offsets(), counts.n_entries().div_ceil(size))
}

pub fn blocks(workers: Workers, counts: Counts, layout: Layout) -> Result<Vec<Block>> {
    workers.map(block_ranges(counts), |documents| {
        let counts = counts.slice(documents.clone());
        let by_word = Pass::new(counts.transposed().view(), layout);
        Block {
            documents,
            by_document: Pass::new(counts, layout),
            by_word,
        }
    })
}

/// Counts in one orientation, cut into tasks.
#[derive(Serialize, Deserialize)]
pub struct Pass {
    tasks: Vec<Task>,
    steps: usize,
}

#[derive(Serialize, Deserialize)]
struct Task {
    rows: Range<usize>,
    /// With the rows counted from the task's first.
    #[serde(with = "verbatim")]
    quads: Vec<Quad>,
}

impl Pass {
    pub fn new(counts: Counts, layout: Layout) -> Self {
        let steps = counts.n_entries() * layout.width;
        let task = |rows: Range<usize>| {
            let counts = counts.slice(rows.clone());
            let mut quads =
                Vec::with_capacity(counts.rows().map(|row| row.columns.len().div_ceil(4)).sum());
            (0..)
                .zip(counts.rows())
                .for_each(|(index, row)| push_quads(&mut quads, index, row));
            Task { rows, quads }
        };
        let tasks = balanced_ranges(counts.offsets(), (steps / TASK_STEPS).max(FEWEST_TASKS))
            .into_iter()
            .map(task)
            .collect();
        Self { tasks, steps }
    }

    /// `mixing::add_factors` for all rows. Returns the log-likelihood if `scored`, else zero.
    pub fn add_factors(
        &self,
        workers: Workers,
        layout @ Layout { level, width, .. }: Layout,
        [own, others]: [&[f32]; 2],
        factors: &mut [f32],
        scored: bool,
    ) -> Result<f64> {
        self.sum_tasks(workers, width, factors, |first, quads, factors| {
            let parameters = [&own[first * width..], others];
            dispatch!(level, simd => run(simd, layout, quads, parameters, factors, scored))
        })
    }

    /// Adds the counts times `others` to `sums`.
    pub fn add_products(
        &self,
        workers: Workers,
        layout: Layout,
        others: &[f32],
        sums: &mut [f32],
    ) -> Result<()> {
        let add = |_, quads: &[Quad], sums: &mut [f32]| {
            dispatch!(layout.level, simd => multiply(simd, layout, quads, others, sums));
            0.0
        };
        self.sum_tasks(workers, layout.width, sums, add).map(drop)
    }

    /// Calls `update` on each row of `table` that has counts, and sums its results times those.
    pub fn weighted_sum(
        &self,
        workers: Workers,
        Layout { width, .. }: Layout,
        table: &mut [f32],
        update: impl Fn(usize, &mut [f32]) -> f32 + Sync,
    ) -> Result<f64> {
        self.sum_tasks(workers, width, table, |first, quads, cells| {
            let weigh = |quads: &[Quad]| {
                let row = quads[0].row as usize;
                let total: f64 = quads
                    .iter()
                    .flat_map(|quad| quad.counts)
                    .map(f64::from)
                    .sum();
                total * f64::from(update(first + row, &mut cells[row * width..][..width]))
            };
            quads.chunk_by(|a, b| a.row == b.row).map(weigh).sum()
        })
    }

    /// Gives `work` each task's first row, its entries and its rows of `table`.
    fn sum_tasks(
        &self,
        workers: Workers,
        width: usize,
        table: &mut [f32],
        work: impl Fn(usize, &[Quad], &mut [f32]) -> f64 + Sync,
    ) -> Result<f64> {
        let cells = pieces(table, self.tasks.iter().map(|task| task.rows.len() * width));
        let tasks = self.tasks.iter().zip(cells);
        let sums = workers
            .for_steps(self.steps)
            .map(tasks, |(Task { rows, quads }, cells)| {
                work(rows.start, quads, cells)
            })?;
        Ok(sums.iter().sum())
    }
}

#[inline(always)]
fn multiply<S: Simd>(simd: S, layout: Layout, quads: &[Quad], others: &[f32], sums: &mut [f32]) {
    add_products(
        simd,
        layout.vectors::<S>(),
        quads,
        as_vectors(simd, others),
        as_vectors_mut(simd, sums),
    );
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
