//! Algebra on blocks of eight long columns, stored row by row, for block Lanczos.
//!
//! A row of a block is one vector, so a sparse product costs about as much as for one column. A
//! basis is several blocks, one after another.

use fearless_simd::{Level, dispatch, f32x8, prelude::*};

use crate::error::{Result, require};
use crate::parallel::{Workers, pieces};
use crate::sparse::{Counts, OwnedCounts, Row, balanced_ranges};
use crate::topics::table::TASK_STEPS;

pub const BLOCK: usize = 8;
pub type Lanes = [f32; BLOCK];

/// Few enough to stay in the first-level cache while the basis streams past.
const ROWS_PER_TASK: usize = 512;

/// A matrix and its transpose, each with the rows of its tasks.
pub struct SparseMatrix([(OwnedCounts, Vec<std::ops::Range<usize>>); 2]);

impl SparseMatrix {
    pub fn new(matrix: Counts) -> Self {
        Self([matrix.to_owned(), matrix.transposed()].map(|owned| {
            let tasks = balanced_ranges(
                owned.view().offsets(),
                2 * BLOCK * matrix.n_entries() / TASK_STEPS,
            );
            (owned, tasks)
        }))
    }

    /// Sets `out` to the matrix, or its transpose, times `block`.
    pub fn times(
        &self,
        workers: Workers,
        level: Level,
        transposed: bool,
        block: &[Lanes],
        out: &mut [Lanes],
    ) -> Result<()> {
        let (matrix, tasks) = &self.0[usize::from(transposed)];
        let matrix = matrix.view();
        require(
            (out.len(), block.len()) == (matrix.n_rows(), matrix.n_columns()),
            "The blocks do not fit the matrix.",
        )?;
        let outputs = pieces(out, tasks.iter().map(|rows| rows.len()));
        workers.map(tasks.iter().zip(outputs), |(rows, out)| dispatch!(level, simd => multiply(simd, matrix.slice(rows.clone()), block, out)))?;
        Ok(())
    }
}

#[inline(always)]
fn multiply<S: Simd>(simd: S, matrix: Counts, block: &[Lanes], out: &mut [Lanes]) {
    for (index, out) in out.iter_mut().enumerate() {
        *out = row_times(simd, matrix.row(index), block).to_array();
    }
}

#[inline(always)]
fn row_times<S: Simd>(simd: S, row: Row, block: &[Lanes]) -> f32x8<S> {
    let ((columns, last_columns), (values, last_values)) =
        (row.columns.as_chunks::<4>(), row.values.as_chunks::<4>());
    let mut sums = [f32x8::splat(simd, 0.0); 4];
    for (columns, values) in columns.iter().zip(values) {
        for i in 0..4 {
            sums[i] =
                f32x8::load_array(simd, block[columns[i] as usize]).mul_add(values[i], sums[i]);
        }
    }
    for (&column, &value) in last_columns.iter().zip(last_values) {
        sums[0] = f32x8::load_array(simd, block[column as usize]).mul_add(value, sums[0]);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// Adds the transpose of `matrix` times `matrix` times `block` to `sums`, reading `matrix` once.
pub fn add_gram_product(
    level: Level,
    matrix: Counts,
    block: &[Lanes],
    sums: &mut [Lanes],
) -> Result<()> {
    require(
        block.len() == matrix.n_columns() && sums.len() == block.len(),
        "The blocks do not fit the matrix.",
    )?;
    dispatch!(level, simd => for index in 0..matrix.n_rows() {
        let row = matrix.row(index);
        let product = row_times(simd, row, block);
        for (column, value) in row.entries() {
            let sum = &mut sums[column as usize];
            *sum = product.mul_add(value, f32x8::load_array(simd, *sum)).to_array();
        }
    });
    Ok(())
}

/// The transpose of `basis` times `block`: one row for each column of the basis.
pub fn project(
    workers: Workers,
    level: Level,
    basis: &[Lanes],
    block: &[Lanes],
) -> Result<Vec<f64>> {
    require(
        !block.is_empty() && basis.len().is_multiple_of(block.len()),
        "The block does not fit the basis.",
    )?;
    let tasks = block.chunks(ROWS_PER_TASK).enumerate();
    let parts = workers.for_steps(basis.len() * BLOCK * 2).map(tasks, |(task, rows)| {
        let products = |basis: &[Lanes]| dispatch!(level, simd => inner_products(simd, &basis[task * ROWS_PER_TASK..], rows));
        basis.chunks_exact(block.len()).map(products).collect::<Vec<_>>()
    })?;
    let mut sums = vec![0.0; basis.len() / block.len() * BLOCK * BLOCK];
    for part in parts {
        sums.iter_mut()
            .zip(part.as_flattened().as_flattened())
            .for_each(|(sum, &value)| *sum += f64::from(value));
    }
    Ok(sums)
}

#[inline(always)]
fn inner_products<S: Simd>(simd: S, left: &[Lanes], right: &[Lanes]) -> [Lanes; BLOCK] {
    let mut sums = [f32x8::splat(simd, 0.0); BLOCK];
    for (left, &right) in left.iter().zip(right) {
        for i in 0..BLOCK {
            sums[i] = f32x8::load_array(simd, right).mul_add(left[i], sums[i]);
        }
    }
    sums.map(f32x8::to_array)
}

/// Subtracts `basis` times `coefficients` from `block`.
pub fn subtract(
    workers: Workers,
    level: Level,
    basis: &[Lanes],
    coefficients: &[Lanes],
    block: &mut [Lanes],
) -> Result<()> {
    let n_rows = block.len();
    require(
        n_rows > 0 && basis.len() * BLOCK == coefficients.len() * n_rows,
        "The block does not fit the basis.",
    )?;
    let tasks = block.chunks_mut(ROWS_PER_TASK).enumerate();
    workers.for_steps(basis.len() * BLOCK * 2).map(tasks, |(task, rows)| {
        for (basis, coefficients) in basis.chunks_exact(n_rows).zip(coefficients.as_chunks().0) {
            dispatch!(level, simd => subtract_product(simd, &basis[task * ROWS_PER_TASK..], *coefficients, rows));
        }
    })?;
    Ok(())
}

#[inline(always)]
fn subtract_product<S: Simd>(simd: S, left: &[Lanes], right: [Lanes; BLOCK], out: &mut [Lanes]) {
    for (left, out) in left.iter().zip(out) {
        let mut sums = [f32x8::splat(simd, 0.0); 2];
        for i in 0..BLOCK {
            sums[i % 2] = f32x8::load_array(simd, right[i]).mul_add(left[i], sums[i % 2]);
        }
        *out = (f32x8::load_array(simd, *out) - (sums[0] + sums[1])).to_array();
    }
}
