//! A hidden Markov model with its data, and the questions that can be put to the two.

mod arrays;
mod families;

use std::sync::Arc;

use latens_core::error::Result;
use latens_core::hmm::emission::Emission;
use latens_core::hmm::{Chain, Data, Trellis};
use latens_core::parallel::Workers;
use latens_core::room::room_for;
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadwriteArray1, PyReadwriteArray2,
    PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::call::{detached, level, raise};
use arrays::{AnyMatrix, values};

type Floats<'py> = Bound<'py, PyArray1<f64>>;

#[pyclass(frozen)]
pub struct Hmm {
    model: Arc<(Chain, Box<dyn Emission>)>,
    observations: Py<PyUntypedArray>,
    lengths: Vec<usize>,
    known_states: Option<Py<PyUntypedArray>>,
    threads: usize,
}

impl Hmm {
    fn run<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&Trellis, Workers) -> Result<T> + Send,
    ) -> PyResult<T> {
        let observations = AnyMatrix::new(self.observations.bind(py))?;
        let known_states = self
            .known_states
            .as_ref()
            .map(|states| AnyMatrix::new(states.bind(py)))
            .transpose()?;
        let (observations, known_states) = (
            observations.view(),
            known_states.as_ref().map(AnyMatrix::view),
        );
        let data = Data {
            observations: &*observations,
            lengths: &self.lengths,
            known_states: known_states.as_deref(),
        };
        // Tables of the model, and statistics for each thread.
        let (n_states, n_statistics) = (self.model.0.n_states(), self.model.1.n_statistics());
        let cells = (n_states * n_states + n_statistics) * (3 + 2 * self.threads);
        room_for(cells + 16 * self.lengths.len(), 8).map_err(raise)?;
        let trellis = Trellis::new(level()?, &self.model.0, &*self.model.1, data).map_err(raise)?;
        if self.threads == 0 {
            job(&trellis, Workers::new(1, &|| false)).map_err(raise)
        } else {
            detached(py, self.threads, |workers| job(&trellis, workers))
        }
    }
}

#[pymethods]
impl Hmm {
    /// With `threads` zero, jobs keep the GIL: for those too small to be worth giving it up.
    #[new]
    fn new(
        start: &Bound<PyArray1<f64>>,
        transitions: &Bound<PyArray2<f64>>,
        family: &Bound<PyTuple>,
        observations: Bound<PyUntypedArray>,
        lengths: Option<&Bound<PyArray1<usize>>>,
        known_states: Option<Py<PyUntypedArray>>,
        threads: usize,
    ) -> PyResult<Self> {
        room_for(transitions.len(), 96).map_err(raise)?;
        let chain = Chain::new(&values(start)?, values(transitions)?).map_err(raise)?;
        let n_steps = observations.shape().first().copied().unwrap_or(0);
        let emission = families::emission(family, chain.n_states(), n_steps)?;
        Ok(Self {
            model: Arc::new((chain, emission)),
            observations: observations.unbind(),
            lengths: lengths.map_or(Ok(vec![n_steps]), PyArrayMethods::to_vec)?,
            known_states,
            threads,
        })
    }

    /// The same model, with one other sequence.
    fn with_data(&self, observations: Bound<PyUntypedArray>, threads: usize) -> Self {
        Self {
            model: self.model.clone(),
            lengths: observations.shape().iter().copied().take(1).collect(),
            observations: observations.unbind(),
            known_states: None,
            threads,
        }
    }

    fn score(&self, py: Python) -> PyResult<f64> {
        Ok(self
            .run(py, |trellis, workers| trellis.score(workers))?
            .iter()
            .sum())
    }

    fn score_sequences<'py>(&self, py: Python<'py>) -> PyResult<Floats<'py>> {
        Ok(self
            .run(py, |trellis, workers| trellis.score(workers))?
            .into_pyarray(py))
    }

    fn viterbi(&self, py: Python, mut path: PyReadwriteArray1<i64>) -> PyResult<f64> {
        let path = path.as_slice_mut()?;
        Ok(self
            .run(py, |trellis, workers| trellis.viterbi(workers, path))?
            .iter()
            .sum())
    }

    fn posteriors(&self, py: Python, mut out: PyReadwriteArray2<f64>) -> PyResult<f64> {
        let out = out.as_slice_mut()?;
        Ok(self
            .run(py, |trellis, workers| trellis.posteriors(workers, out))?
            .iter()
            .sum())
    }

    fn expect<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(f64, Floats<'py>, Floats<'py>, Floats<'py>)> {
        let (scores, counts) = self.run(py, |trellis, workers| trellis.expect(workers))?;
        let [starts, transitions, emissions] =
            [counts.starts, counts.transitions, counts.emissions]
                .map(|values| values.into_pyarray(py));
        Ok((scores.iter().sum(), starts, transitions, emissions))
    }

    fn filter(
        &self,
        py: Python,
        mut beliefs: PyReadwriteArray2<f64>,
        mut predictive: PyReadwriteArray1<f64>,
    ) -> PyResult<f64> {
        let (beliefs, predictive) = (beliefs.as_slice_mut()?, predictive.as_slice_mut()?);
        Ok(self
            .run(py, |trellis, workers| {
                trellis.filter(workers, beliefs, predictive)
            })?
            .iter()
            .sum())
    }

    fn resume(
        &self,
        py: Python,
        start: Option<&Bound<PyArray1<f64>>>,
        mut beliefs: PyReadwriteArray2<f64>,
        mut predictive: PyReadwriteArray1<f64>,
    ) -> PyResult<f64> {
        let start = start.map(values).transpose()?;
        let (beliefs, predictive) = (beliefs.as_slice_mut()?, predictive.as_slice_mut()?);
        Ok(self
            .run(py, |trellis, workers| {
                trellis.resume(workers, start, beliefs, predictive)
            })?
            .iter()
            .sum())
    }

    fn n_best<'py>(
        &self,
        py: Python<'py>,
        count: usize,
    ) -> PyResult<Vec<(f64, Bound<'py, PyArray1<i64>>)>> {
        let paths = self.run(py, |trellis, workers| trellis.n_best(workers, count))?;
        Ok(paths
            .into_iter()
            .map(|(score, path)| (score, path.into_pyarray(py)))
            .collect())
    }

    fn sample_paths(
        &self,
        py: Python,
        seed: u64,
        mut paths: PyReadwriteArray2<i64>,
    ) -> PyResult<f64> {
        let paths = paths.as_slice_mut()?;
        self.run(py, |trellis, workers| {
            trellis.sample_paths(workers, seed, paths)
        })
    }

    fn walk(
        &self,
        py: Python,
        first: usize,
        seed: u64,
        mut states: PyReadwriteArray1<i64>,
    ) -> PyResult<()> {
        let states = states.as_slice_mut()?;
        py.detach(|| self.model.0.walk(first, seed, states))
            .map_err(raise)
    }
}
