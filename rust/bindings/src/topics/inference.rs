//! Applying and judging fitted topics.

use latens_core::ragged::Ragged;
use latens_core::topics::{self, Inference, Patience, Topics};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use crate::call::{detached, level, raise};
use crate::sparse::Csr;
use crate::text::code_points;

type Floats<'py> = PyReadonlyArray1<'py, f64>;

/// P(w|z) with one row a word, the unigram, and a Python `FoldIn`.
#[derive(FromPyObject)]
pub struct Model<'py>(PyReadonlyArray2<'py, f64>, Floats<'py>, FoldIn<'py>);

/// α, the mean shares, whether a document has one topic, the variational patience, and λ's totals.
#[derive(FromPyObject)]
struct FoldIn<'py>(
    Floats<'py>,
    Floats<'py>,
    bool,
    Option<(f32, usize)>,
    Option<Floats<'py>>,
);

impl Model<'_> {
    fn topics(&self) -> PyResult<Topics<'_>> {
        let Self(word_topic, unigram, FoldIn(alpha, mean, one_topic, patience, totals)) = self;
        let totals = totals
            .as_ref()
            .map(|totals| totals.as_slice())
            .transpose()?;
        let inference = match *patience {
            Some((tolerance, max_passes)) => Inference::Variational(
                totals,
                Patience {
                    tolerance,
                    max_passes,
                },
            ),
            None if *one_topic => Inference::OneTopic,
            None => Inference::Em,
        };
        let (unigram, alpha, mean) = (unigram.as_slice()?, alpha.as_slice()?, mean.as_slice()?);
        Topics::new(
            level()?,
            word_topic.as_array(),
            unigram,
            alpha,
            mean,
            inference,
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

/// `numbers` gives the number that each word has in `topics`.
#[pyfunction]
pub fn co_occurrences(
    py: Python,
    topics: Vec<Vec<u32>>,
    numbers: &Bound<PyDict>,
    texts: Vec<Bound<PyList>>,
    window: usize,
    threads: usize,
) -> PyResult<(u64, Vec<Vec<u64>>)> {
    // Few tokens are top words, and a fingerprint rules out the rest faster than hashing them.
    let fingerprint = |token: &Bound<PyAny>| {
        PyResult::Ok(usize::from(
            code_points(token.cast::<PyString>()?)?.fingerprint(),
        ))
    };
    let mut may_be_word = vec![false; 1 << 16];
    for word in numbers.keys() {
        may_be_word[fingerprint(&word)?] = true;
    }
    let (mut documents, mut tokens) = (Ragged::default(), Vec::new());
    for text in texts {
        py.check_signals()?;
        // Without a branch in this loop, the waits for the strings' memory overlap.
        for token in &text {
            tokens.push(u32::MAX - u32::from(may_be_word[fingerprint(&token)?]));
        }
        for (index, token) in tokens
            .iter_mut()
            .enumerate()
            .filter(|(_, token)| **token != u32::MAX)
        {
            let number = numbers.get_item(text.get_item(index)?)?;
            *token = number.map_or(Ok(u32::MAX), |number| number.extract())?;
        }
        documents.push(tokens.drain(..));
    }
    detached(py, threads, |workers| {
        topics::co_occurrences(workers, &topics, &documents, window)
    })
}
