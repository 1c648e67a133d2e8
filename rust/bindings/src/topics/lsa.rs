//! The large steps of LSA. A block is a C-contiguous array with eight columns.

use latens_core::room::room_for;
use latens_core::topics::lsa::{self, Lanes};
use numpy::{
    IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn,
    PyReadwriteArray2,
};
use pyo3::prelude::*;

use crate::call::{detached, level, raise};
use crate::sparse::Csr;

fn rows<'a>(blocks: &'a PyReadonlyArrayDyn<f32>) -> PyResult<&'a [Lanes]> {
    Ok(blocks.as_slice()?.as_chunks().0)
}

fn rows_mut<'a>(block: &'a mut PyReadwriteArray2<f32>) -> PyResult<&'a mut [Lanes]> {
    Ok(block.as_slice_mut()?.as_chunks_mut().0)
}

#[pyclass(module = "latens._core", frozen)]
pub struct SparseMatrix(lsa::SparseMatrix);

#[pymethods]
impl SparseMatrix {
    #[new]
    fn new(py: Python, matrix: Csr) -> PyResult<Self> {
        let matrix = matrix.counts()?;
        room_for(
            matrix.n_entries() + matrix.n_rows() + matrix.n_columns(),
            16,
        )
        .map_err(raise)?;
        Ok(Self(py.detach(|| lsa::SparseMatrix::new(matrix))))
    }

    fn times(
        &self,
        py: Python,
        transposed: bool,
        block: PyReadonlyArrayDyn<f32>,
        mut out: PyReadwriteArray2<f32>,
        threads: usize,
    ) -> PyResult<()> {
        let (level, block, out) = (level()?, rows(&block)?, rows_mut(&mut out)?);
        detached(py, threads, |workers| {
            self.0.times(workers, level, transposed, block, out)
        })
    }
}

#[pyfunction]
pub fn add_gram_product(
    py: Python,
    matrix: Csr,
    block: PyReadonlyArrayDyn<f32>,
    mut sums: PyReadwriteArray2<f32>,
) -> PyResult<()> {
    let (level, matrix, block, sums) = (
        level()?,
        matrix.counts()?,
        rows(&block)?,
        rows_mut(&mut sums)?,
    );
    py.detach(|| lsa::add_gram_product(level, matrix, block, sums))
        .map_err(raise)
}

#[pyfunction]
pub fn project<'py>(
    py: Python<'py>,
    basis: PyReadonlyArrayDyn<f32>,
    block: PyReadonlyArrayDyn<f32>,
    threads: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (level, basis, block) = (level()?, rows(&basis)?, rows(&block)?);
    Ok(detached(py, threads, |workers| {
        lsa::project(workers, level, basis, block)
    })?
    .into_pyarray(py))
}

#[pyfunction]
pub fn subtract(
    py: Python,
    basis: PyReadonlyArrayDyn<f32>,
    coefficients: PyReadonlyArrayDyn<f32>,
    mut block: PyReadwriteArray2<f32>,
    threads: usize,
) -> PyResult<()> {
    let (level, basis, coefficients, block) = (
        level()?,
        rows(&basis)?,
        rows(&coefficients)?,
        rows_mut(&mut block)?,
    );
    detached(py, threads, |workers| {
        lsa::subtract(workers, level, basis, coefficients, block)
    })
}

#[pyfunction]
pub fn least_squares(
    py: Python,
    weights: Csr,
    targets: PyReadonlyArray1<f64>,
    others: PyReadonlyArray2<f64>,
    ridge: f64,
    mut out: PyReadwriteArray2<f64>,
    threads: usize,
) -> PyResult<f64> {
    let (level, weights, targets) = (level()?, weights.counts()?, targets.as_slice()?);
    let (others, out) = (others.as_array(), out.as_array_mut());
    detached(py, threads, |workers| {
        lsa::least_squares(workers, level, weights, targets, others, ridge, out)
    })
}
