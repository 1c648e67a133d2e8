//! The solvers that the EM driver steps.

use latens_core::topics::{self, Documents, Gamma, Patience, Smoothing, Solver, Start, Table};
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::call::{detached, level, raise};
use crate::sparse::Csr;

type PseudoCounts<'py> = Option<PyReadonlyArray2<'py, f64>>;
/// An E-step's objective, and its statistics with one value a topic.
type Found = (f64, Vec<f64>);
type SmoothingFields = (Vec<f64>, f64, Vec<f64>, [bool; 2]);

#[derive(FromPyObject)]
enum CountsOrPacked<'py> {
    Counts(Csr<'py>),
    Packed(PyReadonlyArray1<'py, u8>),
}

impl CountsOrPacked<'_> {
    fn documents(&self) -> PyResult<Documents<'_>> {
        Ok(match self {
            Self::Counts(counts) => Documents::Counts(counts.counts()?),
            Self::Packed(bytes) => Documents::Packed(bytes.as_slice()?),
        })
    }
}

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

fn table(solver: &mut impl Solver, index: usize) -> PyResult<&mut Table> {
    let table = solver.tables().into_iter().nth(index);
    table.ok_or_else(|| PyIndexError::new_err("There is no such table."))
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

            fn export_documents(&self, py: Python, order: Vec<usize>, alpha: Vec<f64>, mut out: PyReadwriteArray2<f64>) -> PyResult<()> {
                let out = out.as_array_mut();
                detached(py, self.threads, |workers| self.solver.estimates().documents(workers, &order, &alpha, out))
            }

            fn export_words(&self, py: Python, order: Vec<usize>, eta: f64, mut out: PyReadwriteArray2<f64>) -> PyResult<()> {
                let out = out.as_array_mut();
                detached(py, self.threads, |workers| self.solver.estimates().words(workers, &order, eta, out))
            }

            fn packed<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u8>>> {
                Ok(py.detach(|| self.solver.packed()).map_err(raise)?.into_pyarray(py))
            }

            #[getter]
            fn n_tables(&mut self) -> usize {
                self.solver.tables().len()
            }

            fn table<'py>(&mut self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyArray2<f32>>> {
                let table = table(&mut self.solver, index)?;
                let shape = (table.n_rows(), table.layout.n_topics);
                let array = py.import("numpy")?.call_method1("empty", (shape, "f4"))?.cast_into::<PyArray2<f32>>()?;
                let mut out = array.readwrite();
                let out = out.as_slice_mut()?;
                py.detach(|| table.export(out));
                Ok(array)
            }

            #[pyo3(signature = (index, values, rows=None))]
            fn set_table(&mut self, py: Python, index: usize, values: PyReadonlyArray2<f32>, rows: Option<PyReadonlyArray1<u32>>) -> PyResult<()> {
                let (table, values) = (table(&mut self.solver, index)?, values.as_array());
                let rows = rows.as_ref().map(|rows| rows.as_slice()).transpose()?;
                detached(py, self.threads, |workers| table.import(workers, values, rows))
            }

            fn renew_documents(&mut self, py: Python) -> PyResult<()> {
                detached(py, self.threads, |workers| self.solver.renew_documents(workers))
            }

            fn add_to_sums(&mut self, py: Python, words: PyReadonlyArray1<u32>, units: PyReadonlyArray1<f32>, mut sums: PyReadwriteArray2<u32>) -> PyResult<()> {
                let (words, units, sums) = (words.as_slice()?, units.as_slice()?, sums.as_array_mut());
                py.detach(|| self.solver.add_to_sums(words, units, sums)).map_err(raise)
            }

            fn adopt_sums(&mut self, py: Python, units: PyReadonlyArray1<f32>, sums: PyReadonlyArray2<u32>) -> PyResult<()> {
                let (units, sums) = (units.as_slice()?, sums.as_array());
                detached(py, self.threads, |workers| self.solver.adopt_sums(workers, units, sums))
            }

            $($methods)*
        }
    };
}

solver! {
    Plsa, start -> (),

    #[new]
    fn new(py: Python, documents: CountsOrPacked, n_topics: usize, pseudo_counts: PseudoCounts, threads: usize) -> PyResult<Self> {
        let (documents, level) = (documents.documents()?, level()?);
        let pseudo_counts = pseudo_counts.as_ref().map(|array| array.as_array());
        let solver = detached(py, threads, |workers| {
            topics::Plsa::new(workers, level, documents, n_topics, pseudo_counts)
        })?;
        Ok(Self { solver, threads })
    }

    fn expect(&mut self, py: Python) -> PyResult<Found> {
        Ok((detached(py, self.threads, |workers| self.solver.expect(workers))?, Vec::new()))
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
        documents: CountsOrPacked,
        n_topics: usize,
        pseudo_counts: PseudoCounts,
        threads: usize,
        eta: f64,
    ) -> PyResult<Self> {
        let (documents, level) = (documents.documents()?, level()?);
        let pseudo_counts = pseudo_counts.as_ref().map(|array| array.as_array());
        let solver = detached(py, threads, |workers| {
            topics::Mixture::new(workers, level, documents, n_topics, eta, pseudo_counts)
        })?;
        Ok(Self { solver, threads })
    }

    fn expect(&mut self, py: Python, topic_weights: Vec<f64>) -> PyResult<Found> {
        detached(py, self.threads, |workers| self.solver.expect(workers, &topic_weights))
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
        documents: CountsOrPacked,
        n_topics: usize,
        pseudo_counts: PseudoCounts,
        threads: usize,
        stored: bool,
    ) -> PyResult<Self> {
        let (documents, level) = (documents.documents()?, level()?);
        let pseudo_counts = pseudo_counts.as_ref().map(|array| array.as_array());
        let solver = detached(py, threads, |workers| {
            topics::Cvb0::new(workers, level, documents, n_topics, stored, pseudo_counts)
        })?;
        Ok(Self { solver, threads })
    }

    fn expect(&mut self, py: Python, smoothing: Option<SmoothingFields>) -> PyResult<Found> {
        let smoothing = smoothing.map(|(alpha, eta, topic_totals, count_draws)| {
            Smoothing { alpha, eta, topic_totals, count_draws }
        });
        detached(py, self.threads, |workers| self.solver.expect(workers, smoothing.as_ref()))
    }

    fn summarise_words(&mut self, py: Python, eta: f64) -> PyResult<[Vec<f64>; 2]> {
        detached(py, self.threads, |workers| self.solver.summarise_words(workers, eta))
    }
}

solver! {
    Variational, start -> Vec<f64>,

    #[new]
    fn new(
        py: Python,
        documents: CountsOrPacked,
        n_topics: usize,
        pseudo_counts: PseudoCounts,
        threads: usize,
        batch_size: Option<usize>,
        patience: (f32, usize),
    ) -> PyResult<Self> {
        let (documents, level) = (documents.documents()?, level()?);
        let patience = Patience { tolerance: patience.0, max_passes: patience.1 };
        let pseudo_counts = pseudo_counts.as_ref().map(|array| array.as_array());
        let solver = detached(py, threads, |workers| {
            topics::Variational::new(
                workers, level, documents, n_topics, batch_size, patience, pseudo_counts,
            )
        })?;
        Ok(Self { solver, threads })
    }

    fn expect(
        &mut self,
        py: Python,
        batch: Option<usize>,
        alpha: Vec<f64>,
        topic_totals: Vec<f64>,
        smoothed: bool,
        gamma: &str,
    ) -> PyResult<Found> {
        let from = match gamma {
            "previous" => Gamma::Previous,
            "even" => Gamma::Even,
            _ => Gamma::Better,
        };
        detached(py, self.threads, |workers| {
            self.solver.expect(workers, batch, [&alpha, &topic_totals], smoothed, from)
        })
    }

    fn update(&mut self, py: Python, eta: f32, step: f32, scale: f32) -> PyResult<Vec<f64>> {
        detached(py, self.threads, |workers| self.solver.update(workers, eta, step, scale))
    }

    fn word_terms(&self, py: Python) -> PyResult<[Vec<f64>; 2]> {
        detached(py, self.threads, |workers| self.solver.word_terms(workers))
    }
}
