//! Sparse count matrices.

use latens_core::room::room_for;
use latens_core::sparse::{Counts, Row};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::raise;

/// The attributes of a Python `Counts`.
#[derive(FromPyObject)]
pub struct Csr<'py> {
    offsets: PyReadonlyArray1<'py, usize>,
    columns: PyReadonlyArray1<'py, u32>,
    values: PyReadonlyArray1<'py, f32>,
    n_words: usize,
}

impl Csr<'_> {
    pub fn counts(&self) -> PyResult<Counts<'_>> {
        Counts::new(
            self.offsets.as_slice()?,
            self.columns.as_slice()?,
            self.values.as_slice()?,
            self.n_words,
        )
        .map_err(raise)
    }
}

/// The totals of the rows, and those of the columns.
#[pyfunction]
pub fn totals<'py>(py: Python<'py>, counts: Csr) -> PyResult<[Bound<'py, PyArray1<f64>>; 2]> {
    let counts = counts.counts()?;
    room_for(counts.n_rows() + counts.n_columns(), 8).map_err(raise)?;
    let totals = py.detach(|| {
        [
            counts.rows().map(Row::total).collect(),
            counts.column_totals(),
        ]
    });
    Ok(totals.map(|totals| totals.into_pyarray(py)))
}

/// Whether the matrix is well formed, with rising columns and positive values within `limit`.
#[pyfunction]
pub fn is_tidy(counts: Csr, limit: f64) -> bool {
    counts.counts().is_ok_and(|counts| counts.is_tidy(limit))
}
