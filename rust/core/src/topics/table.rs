//! A dense `f32` matrix with one column a topic, its rows padded to whole vectors.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::ArrayView2;

use crate::buffer::Buffer;
use crate::error::{Result, require};
use crate::parallel::{Workers, pieces};
use crate::simd;

/// Probabilities stay above this, so that a product of two is never denormal, which is slow.
pub const FLOOR: f32 = 1e-15;
/// Multiply-adds in one task: about a tenth of a millisecond.
pub const TASK_STEPS: usize = 1 << 19;
/// Over one document, for guessing the size of a job.
pub const TYPICAL_PASSES: usize = 16;
pub const ROWS_PER_TASK: usize = 256;

/// The shape of a row, and the instruction set that it is padded for.
#[derive(Clone, Copy)]
pub struct Layout {
    pub level: Level,
    pub n_topics: usize,
    pub width: usize,
}

impl Layout {
    pub fn new(level: Level, n_topics: usize) -> Result<Self> {
        require(
            (1..=u32::MAX as usize).contains(&n_topics),
            "The number of topics is out of range.",
        )?;
        Ok(Self {
            level,
            n_topics,
            width: n_topics.next_multiple_of(simd::lanes(level)),
        })
    }

    /// The vectors in a row. Knowing that they fit 32 bits, the compiler drops bounds checks.
    #[inline(always)]
    pub fn vectors<S: Simd>(self) -> usize {
        (self.width / S::f32s::LEN) as u32 as usize
    }
}

pub struct Table {
    pub cells: Buffer<f32>,
    pub layout: Layout,
}

impl Table {
    pub fn zeros(n_rows: usize, layout: Layout) -> Result<Self> {
        Ok(Self {
            cells: Buffer::zeros(n_rows, layout.width)?,
            layout,
        })
    }

    /// Rows that are too short end in zeros.
    pub fn from_rows(rows: &[&[f64]], layout: Layout) -> Result<Self> {
        let mut table = Self::zeros(rows.len(), layout)?;
        for (cells, row) in table.cells.chunks_exact_mut(layout.width).zip(rows) {
            cells
                .iter_mut()
                .zip(*row)
                .for_each(|(cell, &value)| *cell = value as f32);
        }
        Ok(table)
    }

    pub fn optional(
        workers: Workers,
        values: Option<ArrayView2<f64>>,
        n_rows: usize,
        layout: Layout,
    ) -> Result<Option<Self>> {
        let Some(values) = values else {
            return Ok(None);
        };
        let mut table = Self::zeros(n_rows, layout)?;
        table.assign(workers, values).map(|()| Some(table))
    }

    /// Adds `scale` times one of the rows to `sums`.
    #[inline(always)]
    pub fn add_row(&self, row: usize, scale: f32, sums: &mut [f32]) {
        sums.iter_mut()
            .zip(self.rows(row..row + 1))
            .for_each(|(sum, cell)| *sum += scale * cell);
    }

    pub fn n_rows(&self) -> usize {
        self.cells.len() / self.layout.width
    }

    pub fn rows(&self, rows: Range<usize>) -> &[f32] {
        &self.cells[rows.start * self.layout.width..rows.end * self.layout.width]
    }

    /// The cells of each of `ranges`, which are consecutive and start at row 0.
    pub fn split<'a>(
        &mut self,
        ranges: impl IntoIterator<Item = &'a Range<usize>>,
    ) -> Vec<&mut [f32]> {
        let width = self.layout.width;
        pieces(
            &mut self.cells,
            ranges.into_iter().map(|rows| rows.len() * width),
        )
    }

    /// Calls `update` with the number and the padded cells of every row.
    pub fn update_rows(
        &mut self,
        workers: Workers,
        update: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Result<()> {
        let update = |index: usize, row: &mut [f32]| {
            update(index, row);
            0.0
        };
        map_rows(workers, self.layout, &mut self.cells, update).map(drop)
    }

    /// Calls `update` with the first number and the cells of every run of rows.
    pub fn update_runs(
        &mut self,
        workers: Workers,
        update: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Result<()> {
        let workers = self.for_cells(workers);
        let tasks = self
            .cells
            .chunks_mut(ROWS_PER_TASK * self.layout.width)
            .enumerate();
        workers
            .map(tasks, |(task, cells)| update(task * ROWS_PER_TASK, cells))
            .map(drop)
    }

    /// Calls `update` on every row and the same row of `other`. Returns the new column totals.
    pub fn update_with(
        &mut self,
        workers: Workers,
        other: &mut Self,
        update: impl Fn(usize, &mut [f32], &mut [f32]) + Sync,
    ) -> Result<Vec<f64>> {
        let (
            workers,
            layout @ Layout {
                level,
                width,
                n_topics,
            },
        ) = (self.for_cells(workers), self.layout);
        let size = ROWS_PER_TASK * width;
        let tasks = self
            .cells
            .chunks_mut(size)
            .zip(other.cells.chunks_mut(size));
        let parts = workers.map(tasks.enumerate(), |(task, (cells, others))| {
            dispatch!(level, _ => {
                let rows = cells.chunks_exact_mut(width).zip(others.chunks_exact_mut(width));
                for (index, (row, other)) in rows.enumerate() {
                    update(task * ROWS_PER_TASK + index, row, other);
                }
            });
            column_totals(layout, cells)
        })?;
        Ok(add_up(n_topics, &parts))
    }

    /// Copies in `source`, raised to the floor.
    pub fn assign(&mut self, workers: Workers, source: ArrayView2<f64>) -> Result<()> {
        require(
            source.dim() == (self.n_rows(), self.layout.n_topics),
            "The parameters have the wrong shape.",
        )?;
        self.update_rows(workers, |index, row| {
            row.fill(0.0);
            for (cell, &value) in row.iter_mut().zip(source.row(index)) {
                *cell = (value as f32).max(FLOOR);
            }
        })
    }

    /// Copies in `source`, or the given `rows` of it. It has no padding.
    pub fn import(
        &mut self,
        workers: Workers,
        source: ArrayView2<f32>,
        rows: Option<&[u32]>,
    ) -> Result<()> {
        let n_topics = self.layout.n_topics;
        let has_rows = |rows: &[u32]| rows.iter().all(|&row| (row as usize) < source.nrows());
        require(
            (rows.map_or(source.nrows(), <[u32]>::len), source.ncols())
                == (self.n_rows(), n_topics)
                && rows.is_none_or(has_rows)
                && source.is_standard_layout(),
            "The table has the wrong shape.",
        )?;
        let source = source.as_slice().expect("the layout was checked");
        self.update_rows(workers, |index, cells| {
            let row = rows.map_or(index, |rows| rows[index] as usize);
            cells[..n_topics].copy_from_slice(&source[row * n_topics..][..n_topics]);
            cells[n_topics..].fill(0.0);
        })
    }

    /// Copies out the cells, without their padding.
    pub fn export(&self, out: &mut [f32]) {
        let rows = self.cells.chunks_exact(self.layout.width);
        for (out, row) in out.chunks_exact_mut(self.layout.n_topics).zip(rows) {
            out.copy_from_slice(&row[..out.len()]);
        }
    }

    pub fn column_totals(&self, workers: Workers) -> Result<Vec<f64>> {
        let (layout, tasks) = (
            self.layout,
            self.cells.chunks(ROWS_PER_TASK * self.layout.width),
        );
        let parts = self
            .for_cells(workers)
            .map(tasks, |cells| column_totals(layout, cells))?;
        Ok(add_up(layout.n_topics, &parts))
    }

    pub fn for_cells<'a>(&self, workers: Workers<'a>) -> Workers<'a> {
        workers.for_steps(4 * self.cells.len())
    }
}

/// Calls `update` with the number and the padded cells of every row, and sums its results.
pub fn map_rows(
    workers: Workers,
    layout: Layout,
    cells: &mut [f32],
    update: impl Fn(usize, &mut [f32]) -> f64 + Sync,
) -> Result<f64> {
    let workers = workers.for_steps(4 * cells.len());
    let sums = workers.map(
        cells.chunks_mut(ROWS_PER_TASK * layout.width).enumerate(),
        |(task, cells)| {
            let mut sum = 0.0;
            dispatch!(layout.level, _ => {
                for (index, row) in cells.chunks_exact_mut(layout.width).enumerate() {
                    sum += update(task * ROWS_PER_TASK + index, row);
                }
            });
            sum
        },
    )?;
    Ok(sums.iter().sum())
}

/// The column totals of some rows. Counts that rounding has made negative are taken as zero.
pub fn column_totals(layout: Layout, cells: &[f32]) -> Vec<f64> {
    let mut totals = vec![0.0; layout.width];
    dispatch!(layout.level, _ => {
        for row in cells.chunks_exact(layout.width) {
            for (total, &cell) in totals.iter_mut().zip(row) {
                *total += f64::from(cell.max(0.0));
            }
        }
    });
    totals
}

/// Sums rows of totals in the order given, and drops their padding.
pub fn add_up<'a>(n_topics: usize, parts: impl IntoIterator<Item = &'a Vec<f64>>) -> Vec<f64> {
    let mut totals = vec![0.0; n_topics];
    for part in parts {
        totals
            .iter_mut()
            .zip(part)
            .for_each(|(total, value)| *total += value);
    }
    totals
}
