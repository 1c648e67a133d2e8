//! Topic models.

use latens_core::simd;
use latens_core::topics::{self, Start, Topics};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::call::{detached, raise};
use crate::sparse::Csr;

#[derive(FromPyObject)]
enum SeedOrParameters<'py> {
    Seed(u64, Csr<'py>),
    Parameters(PyReadonlyArray2<'py, f64>, PyReadonlyArray2<'py, f64>),
}

impl SeedOrParameters<'_> {
    fn start(&self) -> PyResult<Start<'_>> {
        Ok(match self {
            Self::Seed(seed, leanings) => Start::Random {
                seed: *seed,
                leanings: leanings.counts()?,
            },
            Self::Parameters(documents, words) => Start::Given {
                doc_topic: documents.as_array(),
                word_topic: words.as_array(),
            },
        })
    }
}

#[pyclass(module = "latens._core")]
pub struct Plsa {
    solver: topics::Plsa,
    threads: usize,
}

#[pymethods]
impl Plsa {
    #[new]
    fn new(py: Python, counts: Csr, n_topics: usize, threads: usize) -> PyResult<Self> {
        let (counts, level) = (counts.counts()?, simd::level().map_err(raise)?);
        let solver = detached(py, threads, |workers| {
            topics::Plsa::new(workers, level, counts, n_topics)
        })?;
        Ok(Self { solver, threads })
    }

    #[getter]
    fn n_shards(&self) -> usize {
        self.solver.n_shards()
    }

    fn start(&mut self, py: Python, start: SeedOrParameters) -> PyResult<()> {
        let start = start.start()?;
        detached(py, self.threads, |workers| {
            self.solver.start(workers, &start)
        })
    }

    fn expect(&mut self, py: Python, shard: usize) -> PyResult<f64> {
        detached(py, self.threads, |workers| {
            self.solver.expect(workers, shard)
        })
    }

    fn maximise(&mut self, py: Python) -> PyResult<()> {
        detached(py, self.threads, |workers| self.solver.maximise(workers))
    }

    fn export_documents(
        &self,
        py: Python,
        order: Vec<usize>,
        mut out: PyReadwriteArray2<f64>,
    ) -> PyResult<()> {
        let out = out.as_array_mut();
        detached(py, self.threads, |workers| {
            self.solver.export_documents(workers, &order, out)
        })
    }

    fn export_words(
        &self,
        py: Python,
        order: Vec<usize>,
        mut out: PyReadwriteArray2<f64>,
    ) -> PyResult<()> {
        let out = out.as_array_mut();
        detached(py, self.threads, |workers| {
            self.solver.export_words(workers, &order, out)
        })
    }
}

#[pyclass(module = "latens._core")]
pub struct Cvb0 {
    solver: topics::Cvb0,
    threads: usize,
}

#[pymethods]
impl Cvb0 {
    #[new]
    fn new(
        py: Python,
        counts: Csr,
        n_topics: usize,
        store_responsibilities: bool,
        pseudo_counts: Option<PyReadonlyArray2<f64>>,
        threads: usize,
    ) -> PyResult<Self> {
        let (counts, level) = (counts.counts()?, simd::level().map_err(raise)?);
        let pseudo_counts = pseudo_counts.as_ref().map(|array| array.as_array());
        let solver = detached(py, threads, |workers| {
            topics::Cvb0::new(
                workers,
                level,
                counts,
                n_topics,
                store_responsibilities,
                pseudo_counts,
            )
        })?;
        Ok(Self { solver, threads })
    }

    fn start(&mut self, py: Python, start: SeedOrParameters) -> PyResult<()> {
        let start = start.start()?;
        detached(py, self.threads, |workers| {
            self.solver.start(workers, &start)
        })
    }

    fn set_priors(&mut self, alpha: Vec<f64>, eta: f64) -> PyResult<()> {
        self.solver.set_priors(alpha, eta).map_err(raise)
    }

    /// The log-likelihood, then the topics' sizes, their draws from α and their draws from η.
    fn sweep(&mut self, py: Python, count_draws: bool) -> PyResult<(f64, [Vec<f64>; 3])> {
        let found = detached(py, self.threads, |workers| {
            self.solver.sweep(workers, count_draws)
        })?;
        Ok((
            found.log_likelihood,
            [found.topic_sizes, found.alpha_draws, found.eta_draws],
        ))
    }

    fn export_documents(
        &self,
        py: Python,
        order: Vec<usize>,
        mut out: PyReadwriteArray2<f64>,
    ) -> PyResult<()> {
        let out = out.as_array_mut();
        detached(py, self.threads, |workers| {
            self.solver.export_documents(workers, &order, out)
        })
    }

    fn export_words(
        &self,
        py: Python,
        order: Vec<usize>,
        mut out: PyReadwriteArray2<f64>,
    ) -> PyResult<()> {
        let out = out.as_array_mut();
        detached(py, self.threads, |workers| {
            self.solver.export_words(workers, &order, out)
        })
    }
}

/// A fitted model: P(w|z) with one row a word, the unigram, α, and the mean topic shares.
#[derive(FromPyObject)]
pub struct Model<'py>(
    PyReadonlyArray2<'py, f64>,
    PyReadonlyArray1<'py, f64>,
    PyReadonlyArray1<'py, f64>,
    PyReadonlyArray1<'py, f64>,
);

impl Model<'_> {
    fn topics(&self) -> PyResult<Topics<'_>> {
        let level = simd::level().map_err(raise)?;
        Topics::new(
            level,
            self.0.as_array(),
            self.1.as_slice()?,
            self.2.as_slice()?,
            self.3.as_slice()?,
        )
        .map_err(raise)
    }
}

#[pyfunction]
pub fn fold_in(
    py: Python,
    model: Model,
    counts: Csr,
    mut out: PyReadwriteArray2<f64>,
    threads: usize,
) -> PyResult<()> {
    let (topics, counts, out) = (model.topics()?, counts.counts()?, out.as_array_mut());
    detached(py, threads, |workers| topics.fold_in(workers, counts, out))
}

#[pyfunction]
pub fn complete(
    py: Python,
    model: Model,
    counts: Csr,
    mut out: PyReadwriteArray2<f64>,
    threads: usize,
) -> PyResult<()> {
    let (topics, counts, out) = (model.topics()?, counts.counts()?, out.as_array_mut());
    detached(py, threads, |workers| topics.complete(workers, counts, out))
}
