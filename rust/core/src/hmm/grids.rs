//! The two layouts of numbers by step and state. A cell holds one number for each of eight pieces.

use std::ops::Range;
use std::slice::{ChunksExact, ChunksExactMut};

use fearless_simd::{dispatch, f64x8, prelude::*};

use crate::simd::Level;
use crate::simd::octet::{Octet, look_up, transpose};

/// A block of this many rows stays in cache. An even number would crowd a few cache sets.
pub(super) const BLOCK_ROWS: usize = 31;

pub(super) fn blocks(rows: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
    (0..rows)
        .step_by(BLOCK_ROWS)
        .map(move |first| first..rows.min(first + BLOCK_ROWS))
}

/// Makes room without clearing what is there.
pub(super) fn reserve(cells: &mut Vec<Octet>, length: usize) {
    if cells.len() < length {
        cells.resize(length, Octet::default());
    }
}

/// Row after row, for the recurrence. Each row also has a scale: what was divided out of it.
#[derive(Default)]
pub(super) struct Lattice {
    pub cells: Vec<Octet>,
    pub scales: Vec<Octet>,
    pub width: usize,
}

impl Lattice {
    pub fn reshape(&mut self, rows: usize, width: usize) {
        self.width = width;
        reserve(&mut self.cells, rows * width);
        reserve(&mut self.scales, rows);
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Octet] {
        &self.cells[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [Octet] {
        &mut self.cells[row * self.width..][..self.width]
    }

    /// Copies the first `rows` rows into `lanes`: lane by lane, row by row, eight states to a cell.
    pub fn split_lanes(&self, level: Level, rows: usize, lanes: &mut [Octet]) {
        let n_panels = self.width.div_ceil(8);
        dispatch!(level, simd => for row in 0..rows {
            for (panel, cells) in self.row(row).chunks(8).enumerate() {
                let mut square = [f64x8::splat(simd, 0.0); 8];
                for (i, vector) in square.iter_mut().enumerate() {
                    *vector = cells[i.min(cells.len() - 1)].load(simd);
                }
                transpose(&mut square);
                for (lane, vector) in square.into_iter().enumerate() {
                    lanes[(lane * rows + row) * n_panels + panel].store(vector);
                }
            }
        });
    }

    /// The reverse of `split_lanes`.
    pub fn join_lanes(&mut self, level: Level, rows: usize, lanes: &[Octet]) {
        let n_panels = self.width.div_ceil(8);
        dispatch!(level, simd => for row in 0..rows {
            for (panel, cells) in self.row_mut(row).chunks_mut(8).enumerate() {
                let places = std::array::from_fn(|lane| ((lane * rows + row) * n_panels + panel) as u64);
                for (i, vector) in look_up(simd, lanes, &places).into_iter().enumerate() {
                    if let Some(cell) = cells.get_mut(i) {
                        cell.store(vector);
                    }
                }
            }
        });
    }

    pub fn lane(&self, row: usize, lane: usize) -> impl Iterator<Item = f64> + Clone {
        self.row(row).iter().map(move |cell| cell.0[lane])
    }
}

/// A few rows, column after column, for work in which steps do not depend on each other.
#[derive(Default)]
pub struct Block {
    cells: Vec<Octet>,
    rows: usize,
    width: usize,
}

impl Block {
    pub(super) fn new(rows: usize, width: usize) -> Self {
        Self {
            cells: vec![Octet::default(); rows * width],
            rows,
            width,
        }
    }

    pub(super) fn reshape(&mut self, rows: usize, width: usize) {
        (self.rows, self.width) = (rows, width);
        reserve(&mut self.cells, rows * width);
    }

    #[inline(always)]
    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub(super) fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub(super) fn cells(&self) -> &[Octet] {
        &self.cells[..self.rows * self.width]
    }

    #[inline(always)]
    pub(super) fn cells_mut(&mut self) -> &mut [Octet] {
        &mut self.cells[..self.rows * self.width]
    }

    #[inline(always)]
    pub(super) fn at(&self, row: usize, column: usize) -> &Octet {
        &self.cells[column * self.rows + row]
    }

    #[inline(always)]
    pub(super) fn at_mut(&mut self, row: usize, column: usize) -> &mut Octet {
        &mut self.cells[column * self.rows + row]
    }

    #[inline(always)]
    pub(super) fn column(&self, column: usize) -> &[Octet] {
        &self.cells[column * self.rows..][..self.rows]
    }

    #[inline(always)]
    pub(super) fn columns(&self) -> ChunksExact<'_, Octet> {
        self.cells().chunks_exact(self.rows)
    }

    #[inline(always)]
    pub(super) fn columns_mut(&mut self) -> ChunksExactMut<'_, Octet> {
        self.cells[..self.rows * self.width].chunks_exact_mut(self.rows)
    }

    /// The columns from `first` on. Past the last column it repeats.
    #[inline(always)]
    pub(super) fn eight_columns(&self, first: usize) -> [&[Octet]; 8] {
        std::array::from_fn(|i| self.column((first + i).min(self.width - 1)))
    }

    #[inline(always)]
    pub(super) fn has_missing<S: Simd>(&self, simd: S) -> bool {
        let mut missing = f64x8::splat(simd, 0.0).is_nan();
        for cell in self.cells() {
            missing |= cell.load(simd).is_nan();
        }
        missing.any_true()
    }

    /// Calls `add(i, j, dot)` with the dot product of each column i here and column j of `other`.
    pub(super) fn products(
        &self,
        level: Level,
        other: &Self,
        mut add: impl FnMut(usize, usize, f64),
    ) {
        dispatch!(level, simd => match lanes_of_f64(simd) {
            8 if self.width > 2 => self.tiled_products::<_, 4>(simd, other, &mut add),
            _ => self.tiled_products::<_, 2>(simd, other, &mut add),
        });
    }

    #[inline(always)]
    fn tiled_products<S: Simd, const TILE: usize>(
        &self,
        simd: S,
        other: &Self,
        add: &mut impl FnMut(usize, usize, f64),
    ) {
        let rows = self.rows;
        let tile = |block: &'_ Self, first: usize| -> [usize; TILE] {
            std::array::from_fn(|i| (first + i).min(block.width - 1))
        };
        for first_i in (0..self.width).step_by(TILE) {
            let left = tile(self, first_i).map(|i| &self.column(i)[..rows]);
            for first_j in (0..other.width).step_by(TILE) {
                let right = tile(other, first_j).map(|j| &other.column(j)[..rows]);
                let mut sums = [[f64x8::splat(simd, 0.0); TILE]; TILE];
                for row in 0..rows {
                    for (sums, left) in sums.iter_mut().zip(left) {
                        for (sum, right) in sums.iter_mut().zip(right) {
                            *sum = left[row].load(simd).mul_add(right[row].load(simd), *sum);
                        }
                    }
                }
                let mut dots = [[0.0; TILE]; TILE];
                for (dot, sum) in dots.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                    *dot = sum.reduce_sum();
                }
                for (i, dots) in (first_i..self.width).zip(dots) {
                    for (j, dot) in (first_j..other.width).zip(dots) {
                        add(i, j, dot);
                    }
                }
            }
        }
    }
}

/// For each lane, its numbers in one row of eight columns.
#[inline(always)]
pub(super) fn by_lane<S: Simd>(simd: S, columns: &[&[Octet]; 8], row: usize) -> [f64x8<S>; 8] {
    let mut square = [f64x8::splat(simd, 0.0); 8];
    for (vector, column) in square.iter_mut().zip(columns) {
        *vector = column[row].load(simd);
    }
    transpose(&mut square);
    square
}

/// How many `f64` fill one register.
#[inline(always)]
pub(super) fn lanes_of_f64<S: Simd>(_: S) -> usize {
    S::f64s::LEN
}

/// The largest of some cells, lane by lane.
#[inline(always)]
pub(super) fn peak<S: Simd>(simd: S, cells: &[Octet]) -> f64x8<S> {
    let mut peak = cells[0].load(simd);
    for cell in &cells[1..] {
        peak = peak.max(cell.load(simd));
    }
    peak
}

/// The sum of every lane of some cells.
#[inline(always)]
pub(super) fn sum<S: Simd>(simd: S, cells: &[Octet]) -> f64 {
    let mut sum = f64x8::splat(simd, 0.0);
    for cell in cells {
        sum += cell.load(simd);
    }
    sum.reduce_sum()
}
