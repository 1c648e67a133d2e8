//! Reads the user's array where it lies, whatever its type and layout. NaN is a missing value.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use ndarray::ArrayView2;

use super::grids::Block;
use crate::simd::Level;
use crate::simd::octet::{Octet, transpose};

pub trait Observations: Sync {
    fn n_steps(&self) -> usize;

    fn n_columns(&self) -> usize;

    /// Fills each lane of `block` with its range of steps. What is left over gets other steps, or zeros.
    fn read(&self, level: Level, steps: &[Range<usize>; 8], block: &mut Block);
}

macro_rules! observations_of {
    ($($number:ty)*) => {$(
        impl Observations for ArrayView2<'_, $number> {
            fn n_steps(&self) -> usize {
                self.nrows()
            }

            fn n_columns(&self) -> usize {
                self.ncols()
            }

            fn read(&self, level: Level, steps: &[Range<usize>; 8], block: &mut Block) {
                let convert = |value| value as f64;
                match runs(self, steps, block.rows()) {
                    Some(runs) => dispatch!(level, simd => read_runs(simd, runs, block, convert)),
                    None => read_one_by_one(self, steps, block, convert),
                }
            }
        }
    )*};
}
observations_of!(f64 f32 i64 i32 i16 i8 u64 u32 u16 u8);

/// Each lane's values in whole eights, if they lie side by side and that many are there.
fn runs<'a, T>(
    array: &ArrayView2<'a, T>,
    steps: &[Range<usize>; 8],
    rows: usize,
) -> Option<[&'a [[T; 8]]; 8]> {
    let (values, width) = (array.to_slice()?, array.ncols());
    let mut runs = [&[][..]; 8];
    for (run, steps) in runs.iter_mut().zip(steps) {
        *run = values[steps.start * width..]
            .as_chunks()
            .0
            .get(..(rows * width).div_ceil(8))?;
    }
    Some(runs)
}

#[inline(always)]
fn read_runs<S: Simd, T: Copy>(
    simd: S,
    runs: [&[[T; 8]]; 8],
    block: &mut Block,
    convert: impl Fn(T) -> f64,
) {
    let (rows, cells) = (block.rows(), block.cells_mut());
    let (mut row, mut column_start) = (0, 0);
    for index in 0..runs[0].len() {
        let mut square = [f64x8::splat(simd, 0.0); 8];
        for (vector, run) in square.iter_mut().zip(runs) {
            let values = &run[index];
            *vector = f64x8::from_fn(simd, |i| convert(values[i]));
        }
        transpose(&mut square);
        for vector in square {
            if row < rows {
                cells[column_start + row].store(vector);
            }
            column_start += rows;
            if column_start == cells.len() {
                (row, column_start) = (row + 1, 0);
            }
        }
    }
}

fn read_one_by_one<T: Copy>(
    array: &ArrayView2<T>,
    steps: &[Range<usize>; 8],
    block: &mut Block,
    convert: impl Fn(T) -> f64,
) {
    let is_ragged = steps.iter().any(|steps| steps.len() < block.rows());
    for (column, cells) in block.columns_mut().enumerate() {
        if is_ragged {
            cells.fill(Octet::default());
        }
        let values = array.column(column);
        for (lane, steps) in steps.iter().enumerate() {
            for (cell, step) in cells.iter_mut().zip(steps.clone()) {
                cell.0[lane] = convert(values[step]);
            }
        }
    }
}
