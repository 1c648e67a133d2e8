//! Arrays of numbers from Python, and sorting by NumPy.

use latens_core::order as keys;
use numpy::prelude::*;
use numpy::{PyArray1, PyArrayDyn, PyReadonlyArray1, PyReadonlyArrayDyn};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PySlice;

/// Below this many keys, calling NumPy takes longer than its quicker sort saves.
pub const FEW_KEYS: usize = 256;

/// Any real numbers as contiguous floats, which are copied only if they must be.
#[pyfunction]
#[pyo3(signature = (name, given, dimensions=None))]
pub fn as_floats<'py>(
    name: &str,
    given: &Bound<'py, PyAny>,
    dimensions: Option<usize>,
) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
    let array = match given.cast_exact::<PyArrayDyn<f64>>() {
        Ok(array) if array.is_c_contiguous() && array.is_aligned() => array.clone(),
        _ => converted(name, given)?,
    };
    match dimensions {
        Some(wanted) if wanted != array.ndim() => Err(PyValueError::new_err(format!(
            "{name} must have {wanted} dimension(s), but its shape is {:?}.",
            array.shape()
        ))),
        _ => Ok(array),
    }
}

pub fn floats<'py>(
    name: &str,
    given: &Bound<'py, PyAny>,
    dimensions: usize,
) -> PyResult<PyReadonlyArrayDyn<'py, f64>> {
    Ok(as_floats(name, given, Some(dimensions))?.try_into_readonly()?)
}

fn converted<'py>(name: &str, given: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
    let py = given.py();
    let convert = || {
        let numpy = py.import(intern!(py, "numpy"))?;
        let dense = match given.get_type().getattr_opt(intern!(py, "toarray"))? {
            Some(to_array) => to_array.call1((given,))?,
            None => numpy.call_method1(intern!(py, "asarray"), (given,))?,
        };
        let kind: char = dense
            .getattr(intern!(py, "dtype"))?
            .getattr(intern!(py, "kind"))?
            .extract()?;
        if given.is_none() || !"biufO".contains(kind) {
            return Err(PyTypeError::new_err(format!(
                "it has the type {}",
                dense.getattr("dtype")?
            )));
        }
        Ok(numpy
            .call_method1(intern!(py, "require"), (dense, "float64", "CA"))?
            .cast_into()?)
    };
    convert().map_err(|error: PyErr| {
        if error.is_instance_of::<PyTypeError>(py) || error.is_instance_of::<PyValueError>(py) {
            PyTypeError::new_err(format!(
                "{name} must be an array of real numbers: {}",
                error.value(py)
            ))
        } else {
            error
        }
    })
}

/// Sorts the keys before `split`, and those from there on.
pub fn sort_parts(keys: &Bound<PyArray1<u64>>, split: usize) -> PyResult<()> {
    let py = keys.py();
    for (start, end) in [(0, split), (split, keys.len())] {
        if end - start > 1 {
            let part = keys.get_item(PySlice::new(py, start as isize, end as isize, 1))?;
            part.call_method0(intern!(py, "sort"))?;
        }
    }
    Ok(())
}

/// The positions of `values`, by rising value and then by position.
#[pyfunction]
pub fn order<'py>(values: PyReadonlyArray1<'py, f64>) -> PyResult<Bound<'py, PyArray1<u64>>> {
    let keys = new_keys(values.py(), values.len())?;
    keys::write_keys(values.as_slice()?, keys.readwrite().as_slice_mut()?);
    sort_parts(&keys, 0)?;
    keys::read_positions(values.as_slice()?, keys.readwrite().as_slice_mut()?);
    Ok(keys)
}

/// NumPy asks for huge pages, and raises if there is no memory.
pub fn new_keys(py: Python<'_>, count: usize) -> PyResult<Bound<'_, PyArray1<u64>>> {
    static EMPTY: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
    Ok(EMPTY
        .import(py, "numpy", "empty")?
        .call1((count, numpy::dtype::<u64>(py)))?
        .cast_into()?)
}
