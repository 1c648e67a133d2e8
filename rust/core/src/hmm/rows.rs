//! Writes blocks into the caller's array, which has a row for each step.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::grids::{Block, by_lane};
use super::plan::{Bundle, Piece, Task};
use crate::error::{Result, require};
use crate::simd::Level;

pub(super) struct Rows<'a, T> {
    values: &'a mut [T],
    first_step: usize,
    width: usize,
}

impl<'a, T> Rows<'a, T> {
    pub fn new(values: &'a mut [T], n_steps: usize, width: usize) -> Result<Self> {
        require(
            Some(values.len()) == n_steps.checked_mul(width),
            "The output has the wrong size.",
        )?;
        Ok(Self {
            values,
            first_step: 0,
            width,
        })
    }

    /// Gives up the rows of `task`, which must be the first that are left.
    pub fn take(&mut self, task: &Task) -> Self {
        let steps = task.steps();
        let values = self.values.split_off_mut(..steps.len() * self.width);
        Self {
            values: values.expect("tasks cover the steps"),
            first_step: steps.start,
            width: self.width,
        }
    }

    /// The value of a step, where rows hold one each.
    #[inline(always)]
    pub fn at(&mut self, step: usize) -> &mut T {
        &mut self.values[step - self.first_step]
    }

    #[inline(always)]
    pub fn of(&mut self, steps: Range<usize>) -> &mut [T] {
        if steps.is_empty() {
            return &mut [];
        }
        &mut self.values[(steps.start - self.first_step) * self.width..][..steps.len() * self.width]
    }
}

impl Rows<'_, f64> {
    /// Stores the steps that are in these `rows` of `bundle`.
    pub fn write(&mut self, level: Level, bundle: &Bundle, rows: &Range<usize>, block: &Block) {
        let (steps, width) = (bundle.steps(rows, Piece::n_steps), self.width);
        let in_squares = width / 8 * 8;
        let (first_step, out) = (self.first_step, &mut *self.values);
        dispatch!(level, simd => for first in (0..in_squares).step_by(8) {
            let columns = block.eight_columns(first);
            for row in 0..rows.len() {
                for (steps, values) in steps.iter().zip(by_lane(simd, &columns, row)) {
                    if row < steps.len() {
                        values.store_slice(&mut out[(steps.start + row - first_step) * width + first..][..8]);
                    }
                }
            }
        });
        for (lane, steps) in steps.into_iter().enumerate() {
            let out = self.of(steps);
            for column in in_squares..width {
                for (out, cell) in out.chunks_exact_mut(width).zip(block.column(column)) {
                    out[column] = cell.0[lane];
                }
            }
        }
    }
}
