//! Reads the user's array where it lies, whatever its type and layout. NaN is a missing value.

use std::ops::Range;

use ndarray::ArrayView2;

use super::grids::Block;
use crate::simd::octet::Octet;

pub trait Observations: Sync {
    fn n_steps(&self) -> usize;

    fn n_columns(&self) -> usize;

    /// Fills each lane of `block` with its range of steps, and what is left over with zeros.
    fn read(&self, steps: &[Range<usize>; 8], block: &mut Block);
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

            fn read(&self, steps: &[Range<usize>; 8], block: &mut Block) {
                read(self, steps, block, |value| value as f64);
            }
        }
    )*};
}
observations_of!(f64 f32 i64 i32 i16 i8 u64 u32 u16 u8);

fn read<T: Copy>(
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
