//! Arrays as the HMM core wants them: parameters copied, observations where they lie.

use latens_core::hmm::Observations;
use latens_core::room::room_for;
use numpy::ndarray::Dimension;
use numpy::{
    PyArray, PyArray2, PyArrayMethods, PyReadonlyArray2, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::call::raise;

/// The values in row-major order.
pub fn values<D: Dimension>(array: &Bound<PyArray<f64, D>>) -> PyResult<Vec<f64>> {
    room_for(array.len(), 32).map_err(raise)?; // for this copy, and the tables made of it
    if array.is_c_contiguous() && array.is_aligned() {
        Ok(array.to_vec()?)
    } else {
        Ok(array
            .call_method0("copy")?
            .cast::<PyArray<f64, D>>()?
            .to_vec()?)
    }
}

macro_rules! any_matrix {
    ($($variant:ident $number:ty),*) => {
        pub enum AnyMatrix<'py> {
            $($variant(PyReadonlyArray2<'py, $number>)),*
        }

        impl<'py> AnyMatrix<'py> {
            pub fn new(array: &Bound<'py, PyUntypedArray>) -> PyResult<Self> {
                if !array.is_aligned() {
                    return Self::new(array.call_method0("copy")?.cast()?);
                }
                $(if let Ok(array) = array.cast::<PyArray2<$number>>() {
                    return Ok(Self::$variant(array.try_readonly()?));
                })*
                Err(PyTypeError::new_err("Observations must be a matrix of numbers."))
            }

            pub fn view(&self) -> Box<dyn Observations + '_> {
                match self {
                    $(Self::$variant(array) => Box::new(array.as_array())),*
                }
            }
        }
    };
}
any_matrix!(F64 f64, I64 i64, F32 f32, I32 i32, U8 u8, I8 i8, I16 i16, U16 u16, U32 u32, U64 u64);
