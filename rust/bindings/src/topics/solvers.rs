//! The solvers that the EM driver steps.

use latens_core::topics::{self, Gamma, Patience, Start};
use numpy::{PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::call::{detached, level, raise};
use crate::sparse::Csr;

type PseudoCounts<'py> = Option<PyReadonlyArray2<'py, f64>>;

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

/// Declares a solver's class, with the methods that all have and then its own.
macro_rules! solver {
    ($name:ident, start -> $started:ty, $($methods:tt)*) => {
        #[pyclass(module = "latens._core")]
        pub struct $name {
            solver: topics::$name,
            threads: usize,
        }

        #[pymethods]
        impl $name {
            fn start(&mut self, py: Python, start: SeedOrParameters) -> PyResult<$started> {
                let start = start.start()?;
                detached(py, self.threads, |workers| self.solver.start(workers, &start))
            }

            fn export_documents(&self, py: Python, order: Vec<usize>, mut out: PyReadwriteArray2<f64>) -> PyResult<()> {
                let out = out.as_array_mut();
                detached(py, self.threads, |workers| self.solver.estimates().documents(workers, &order, out))
            }

            fn export_words(&self, py: Python, order: Vec<usize>, mut out: PyReadwriteArray2<f64>) -> PyResult<()> {
                let out = out.as_array_mut();
                detached(py, self.threads, |workers| self.solver.estimates().words(workers, &order, out))
            }

            $($methods)*
        }
    };
}

solver! {
    Plsa, start -> (),

    #[new]
    fn new(py: Python, counts: Csr, n_topics: usize, pseudo_counts: PseudoCounts, threads: usize) -> PyResult<Self> {
        let (counts, level) = (counts.counts()?, level()?);
        let pseudo_counts = pseudo_counts.as_ref().map(|array| array.as_array());
        let solver = detached(py, threads, |workers| {
            topics::Plsa::new(workers, level, counts, n_topics, pseudo_counts)
        })?;
        Ok(Self { solver, threads })
    }

    #[getter]
    fn n_shards(&self) -> usize {
        self.solver.n_shards()
    }

    fn expect(&mut self, py: Python, shard: usize) -> PyResult<f64> {
        detached(py, self.threads, |workers| self.solver.expect(workers, shard))
    }

    fn maximise(&mut self, py: Python) -> PyResult<()> {
        detached(py, self.threads, |workers| self.solver.maximise(workers))
    }
}

solver! {
    Mixture, start -> f64,

    #[new]
    fn new(
        py: Python,
        counts: Csr,
        n_topics: usize,
        eta: f64,
        pseudo_counts: PseudoCounts,
        threads: usize,
    ) -> PyResult<Self> {
        let (counts, level) = (counts.counts()?, level()?);
        let pseudo_counts = pseudo_counts.as_ref().map(|array| array.as_array());
        let solver = detached(py, threads, |workers| {
            topics::Mixture::new(workers, level, counts, n_topics, eta, pseudo_counts)
        })?;
        Ok(Self { solver, threads })
    }

    #[getter]
    fn n_shards(&self) -> usize {
        self.solver.n_shards()
    }

    #[getter]
    fn topic_weights(&self) -> &[f64] {
        self.solver.topic_weights()
    }

    fn expect(&mut self, py: Python, shard: usize) -> PyResult<f64> {
        detached(py, self.threads, |workers| self.solver.expect(workers, shard))
    }

    fn maximise(&mut self, py: Python) -> PyResult<f64> {
        detached(py, self.threads, |workers| self.solver.maximise(workers))
    }
}

solver! {
    Cvb0, start -> (),

    #[new]
    fn new(
        py: Python,
        counts: Csr,
        n_topics: usize,
        stored: bool,
        pseudo_counts: PseudoCounts,
        threads: usize,
    ) -> PyResult<Self> {
        let (counts, level) = (counts.counts()?, level()?);
        let pseudo_counts = pseudo_counts.as_ref().map(|array| array.as_array());
        let solver = detached(py, threads, |workers| {
            topics::Cvb0::new(workers, level, counts, n_topics, stored, pseudo_counts)
        })?;
        Ok(Self { solver, threads })
    }

    fn set_priors(&mut self, alpha: Vec<f64>, eta: f64) -> PyResult<()> {
        self.solver.set_priors(alpha, eta).map_err(raise)
    }

    /// The log-likelihood, then the topics' sizes, their draws from α and their draws from η.
    fn sweep(&mut self, py: Python, count_draws: bool) -> PyResult<(f64, [Vec<f64>; 3])> {
        let found = detached(py, self.threads, |workers| self.solver.sweep(workers, count_draws))?;
        Ok((found.log_likelihood, [found.topic_sizes, found.alpha_draws, found.eta_draws]))
    }
}

solver! {
    Variational, start -> (),

    #[new]
    fn new(
        py: Python,
        counts: Csr,
        n_topics: usize,
        batch_size: Option<usize>,
        patience: (f32, usize),
        pseudo_counts: PseudoCounts,
        threads: usize,
    ) -> PyResult<Self> {
        let (counts, level) = (counts.counts()?, level()?);
        let patience = Patience { tolerance: patience.0, max_passes: patience.1 };
        let pseudo_counts = pseudo_counts.as_ref().map(|array| array.as_array());
        let solver = detached(py, threads, |workers| {
            topics::Variational::new(
                workers, level, counts, n_topics, batch_size, patience, pseudo_counts,
            )
        })?;
        Ok(Self { solver, threads })
    }

    #[getter]
    fn n_shards(&self) -> usize {
        self.solver.n_shards()
    }

    #[getter]
    fn topic_totals(&self) -> &[f64] {
        self.solver.topic_totals()
    }

    fn set_priors(&mut self, alpha: Vec<f64>, eta: f64) -> PyResult<()> {
        self.solver.set_priors(alpha, eta).map_err(raise)
    }

    fn expect(&mut self, py: Python, shard: usize, gamma: &str) -> PyResult<(f64, Vec<f64>)> {
        let from = match gamma {
            "previous" => Gamma::Previous,
            "even" => Gamma::Even,
            _ => Gamma::Better,
        };
        detached(py, self.threads, |workers| self.solver.expect(workers, shard, from))
    }

    fn update(&mut self, py: Python, step: f32, scale: f32) -> PyResult<()> {
        detached(py, self.threads, |workers| self.solver.update(workers, step, scale))
    }

    fn word_terms(&self, py: Python) -> PyResult<[Vec<f64>; 2]> {
        detached(py, self.threads, |workers| self.solver.word_terms(workers))
    }
}
