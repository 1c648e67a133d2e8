//! Sparse count matrices, compressed by row.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::{Result, require};
use crate::packing::verbatim;

/// A borrowed matrix whose offsets and columns are known to be in range.
#[derive(Clone, Copy)]
pub struct Counts<'a> {
    offsets: &'a [usize],
    columns: &'a [u32],
    values: &'a [f32],
    n_columns: usize,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub columns: &'a [u32],
    pub values: &'a [f32],
}

impl<'a> Row<'a> {
    pub fn entries(self) -> impl Iterator<Item = (u32, f32)> + 'a {
        self.columns
            .iter()
            .copied()
            .zip(self.values.iter().copied())
    }

    pub fn total(self) -> f64 {
        self.values.iter().map(|&value| f64::from(value)).sum()
    }
}

impl<'a> Counts<'a> {
    pub fn new(
        offsets: &'a [usize],
        columns: &'a [u32],
        values: &'a [f32],
        n_columns: usize,
    ) -> Result<Self> {
        let spans_entries = offsets.first() == Some(&0) && offsets.last() == Some(&columns.len());
        require(
            spans_entries && offsets.is_sorted(),
            "Row offsets must rise from 0 to the number of entries.",
        )?;
        require(
            values.len() == columns.len(),
            "Each entry needs one column and one value.",
        )?;
        let last_column = columns.iter().copied().max();
        require(
            last_column.is_none_or(|last| (last as usize) < n_columns),
            "A column index is out of range.",
        )?;
        Ok(Self {
            offsets,
            columns,
            values,
            n_columns,
        })
    }

    pub fn n_rows(self) -> usize {
        self.offsets.len() - 1
    }

    pub fn n_columns(self) -> usize {
        self.n_columns
    }

    pub fn n_entries(self) -> usize {
        self.span().len()
    }

    pub fn offsets(self) -> &'a [usize] {
        self.offsets
    }

    #[inline(always)]
    pub fn row(self, row: usize) -> Row<'a> {
        let span = self.offsets[row]..self.offsets[row + 1];
        Row {
            columns: &self.columns[span.clone()],
            values: &self.values[span],
        }
    }

    pub fn rows(self) -> impl Iterator<Item = Row<'a>> {
        (0..self.n_rows()).map(move |row| self.row(row))
    }

    pub fn slice(self, rows: Range<usize>) -> Self {
        Self {
            offsets: &self.offsets[rows.start..=rows.end],
            ..self
        }
    }

    /// Whether every row's columns rise, and the values are positive and at most `limit` in all.
    pub fn is_tidy(self, limit: f64) -> bool {
        let rises = |row: Row| {
            row.columns
                .windows(2)
                .fold(true, |rises, pair| rises & (pair[0] < pair[1]))
        };
        let values = &self.values[self.span()];
        let (are_positive, largest) = values.iter().fold((true, 0), |(all, largest), &value| {
            (all & (value > 0.0), value.to_bits().max(largest))
        });
        let is_surely_small = f64::from(f32::from_bits(largest)) * values.len() as f64 <= limit;
        are_positive
            && self.rows().all(rises)
            && (is_surely_small || self.rows().map(Row::total).sum::<f64>() <= limit)
    }

    pub fn to_owned(self) -> OwnedCounts {
        OwnedCounts {
            offsets: self
                .offsets
                .iter()
                .map(|offset| offset - self.offsets[0])
                .collect(),
            columns: self.columns[self.span()].to_vec(),
            values: self.values[self.span()].to_vec(),
            n_columns: self.n_columns,
        }
    }

    pub fn column_totals(self) -> Vec<f64> {
        let mut totals = vec![0.0; self.n_columns];
        for (&column, &value) in self.columns[self.span()]
            .iter()
            .zip(&self.values[self.span()])
        {
            totals[column as usize] += f64::from(value);
        }
        totals
    }

    /// The offsets of the transpose: where each column's entries would start.
    pub fn column_offsets(self) -> Vec<usize> {
        let mut offsets = vec![0; self.n_columns + 1];
        for &column in &self.columns[self.span()] {
            offsets[column as usize + 1] += 1;
        }
        for column in 0..self.n_columns {
            offsets[column + 1] += offsets[column];
        }
        offsets
    }

    pub fn transposed(self) -> OwnedCounts {
        let offsets = self.column_offsets();
        let mut next = offsets.clone();
        let mut columns = vec![0; self.n_entries()];
        let mut values = vec![0.0; self.n_entries()];
        for (index, row) in self.rows().enumerate() {
            for (column, value) in row.entries() {
                let slot = &mut next[column as usize];
                (columns[*slot], values[*slot]) = (index as u32, value);
                *slot += 1;
            }
        }
        OwnedCounts {
            offsets,
            columns,
            values,
            n_columns: self.n_rows(),
        }
    }

    fn span(self) -> Range<usize> {
        self.offsets[0]..self.offsets[self.n_rows()]
    }
}

#[derive(Serialize, Deserialize)]
pub struct OwnedCounts {
    #[serde(with = "verbatim")]
    offsets: Vec<usize>,
    #[serde(with = "verbatim")]
    columns: Vec<u32>,
    #[serde(with = "verbatim")]
    values: Vec<f32>,
    n_columns: usize,
}

impl OwnedCounts {
    pub fn view(&self) -> Counts<'_> {
        Counts {
            offsets: &self.offsets,
            columns: &self.columns,
            values: &self.values,
            n_columns: self.n_columns,
        }
    }
}

/// Cuts rows into `parts` runs of about equal work, or into single rows if there are fewer.
///
/// A row's work is its entries plus one, so that long stretches of empty rows are shared too.
pub fn balanced_ranges(offsets: &[usize], parts: usize) -> Vec<Range<usize>> {
    let n_rows = offsets.len() - 1;
    let work_before = |row: usize| offsets[row] + row;
    let mut start = 0;
    let next_range = |parts_left: usize| {
        let goal = work_before(start) + (work_before(n_rows) - work_before(start)) / parts_left;
        let last_end = n_rows + 1 - parts_left;
        let end = (start + 1..last_end)
            .find(|&end| work_before(end) >= goal)
            .unwrap_or(last_end);
        std::mem::replace(&mut start, end)..end
    };
    (1..=parts.max(1).min(n_rows))
        .rev()
        .map(next_range)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_matrices_are_refused() {
        assert!(Counts::new(&[0, 1], &[2], &[1.0], 3).is_ok());
        assert!(Counts::new(&[0, 1], &[3], &[1.0], 3).is_err());
        assert!(Counts::new(&[0, 2, 1], &[0], &[1.0], 3).is_err());
        assert!(Counts::new(&[], &[], &[], 3).is_err());
        assert!(Counts::new(&[0, 1], &[0], &[], 3).is_err());
    }

    #[test]
    fn a_slice_transposes_with_its_own_row_numbers() {
        let counts = Counts::new(&[0, 1, 3, 4], &[0, 0, 1, 1], &[1.0, 2.0, 3.0, 4.0], 2).unwrap();
        let transposed = counts.slice(1..3).transposed();
        let rows: Vec<Vec<_>> = transposed
            .view()
            .rows()
            .map(|row| row.entries().collect())
            .collect();
        assert_eq!(rows, [vec![(0, 2.0)], vec![(0, 3.0), (1, 4.0)]]);
    }

    #[test]
    fn ranges_cover_every_row_once() {
        assert_eq!(balanced_ranges(&[0, 9, 10, 11, 12], 2), [0..1, 1..4]);
        assert_eq!(balanced_ranges(&[0, 0, 0, 50], 8), [0..1, 1..2, 2..3]);
        assert_eq!(balanced_ranges(&[0], 8), []);
    }
}
