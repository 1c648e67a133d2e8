//! Builds an emission family from its name and its arrays.

use latens_core::hmm::emission::{
    Categorical, Counts, DiagonalGaussian, Emission, FullGaussian, Given, Mixture,
};
use numpy::{PyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::arrays::values;
use crate::call::raise;

/// `family` is a name followed by arrays, each with the states along its first axis.
pub fn emission(
    family: &Bound<PyTuple>,
    n_states: usize,
    n_steps: usize,
) -> PyResult<Box<dyn Emission>> {
    let name = family.get_item(0)?;
    let name = name.extract::<&str>()?;
    if name == "given" {
        return Ok(Box::new(Given { n_states }));
    }
    let array = |index| -> PyResult<_> {
        let array = family.get_item(index)?.cast_into::<PyArrayDyn<f64>>()?;
        Ok((values(&array)?, array.shape().last().copied().unwrap_or(0)))
    };
    let (first, width) = array(1)?;
    let emission = match name {
        "categorical" => Categorical::new(first, width, n_steps).map(boxed),
        "poisson" => Counts::poisson(first, width).map(boxed),
        "multinomial" => Counts::multinomial(first, width).map(boxed),
        "diagonal" => DiagonalGaussian::new(&first, &array(2)?.0, width).map(boxed),
        "full" => FullGaussian::new(&first, &array(2)?.0, width).map(boxed),
        "mixture" => {
            let components = emission(family.get_item(2)?.cast()?, first.len(), n_steps)?;
            Mixture::new(components, &first, width).map(boxed)
        }
        _ => {
            return Err(PyValueError::new_err(format!(
                "There is no emission family {name}."
            )));
        }
    };
    emission.map_err(raise)
}

fn boxed(emission: impl Emission + 'static) -> Box<dyn Emission> {
    Box::new(emission)
}
