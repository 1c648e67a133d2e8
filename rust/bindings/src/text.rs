//! Tokenising and counting.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use latens_core::packing::digest;
use latens_core::ragged::Ragged;
use latens_core::text::{self, Documents, Text};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::call::{detached, raise};

type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// A string's own buffer. Asking for UTF-8 would leave a copy inside every non-ASCII string.
#[expect(unsafe_code, reason = "PyO3 has no safe access to the buffer")]
#[inline(always)]
pub fn code_points<'a>(string: &'a Bound<PyString>) -> PyResult<Text<'a>> {
    use pyo3::ffi;
    use std::slice::from_raw_parts;

    let object = string.as_ptr();
    // SAFETY: PyO3 reads a C bit field here, whose layout holds on little-endian CPython, and the
    // tests pass strings of all three widths. A string that has a kind has that many bytes for each
    // of its code points, and is immutable while the reference lives.
    unsafe {
        // `data` gives a string of Python 3.11's old API its kind. It is too slow for the others.
        if !matches!(ffi::PyUnicode_KIND(object), 1 | 2 | 4) {
            string.data()?;
        }
        let (start, length) = (
            ffi::PyUnicode_DATA(object),
            ffi::PyUnicode_GET_LENGTH(object) as usize,
        );
        Ok(match ffi::PyUnicode_KIND(object) {
            1 => Text::Narrow(from_raw_parts(start.cast(), length)),
            2 => Text::Wide(from_raw_parts(start.cast(), length)),
            _ => Text::Full(from_raw_parts(start.cast(), length)),
        })
    }
}

#[expect(
    unsafe_code,
    reason = "PyO3 slices a string only by way of a slice object, which is slow"
)]
pub fn substring<'py>(
    string: &Bound<'py, PyString>,
    range: Range<usize>,
) -> PyResult<Bound<'py, PyString>> {
    let (start, end) = (range.start as isize, range.end as isize);
    // SAFETY: the pointer is to a live string. CPython checks the range, and returns either a new
    // reference to a string or null with an exception set.
    unsafe {
        let part = pyo3::ffi::PyUnicode_Substring(string.as_ptr(), start, end);
        Ok(Bound::from_owned_ptr_or_err(string.py(), part)?.cast_into_unchecked())
    }
}

#[pyfunction]
pub fn fold_word(word: &Bound<PyString>) -> String {
    text::fold_word(&word.to_string_lossy())
}

#[pyfunction]
pub fn digest_terms<'py>(py: Python<'py>, terms: Vec<Bound<PyString>>) -> Array<'py, u64> {
    let digests = terms
        .iter()
        .map(|term| digest(term.to_string_lossy().as_bytes()));
    PyArray1::from_iter(py, digests)
}

#[pyfunction]
pub fn stop_word_lists() -> HashMap<&'static str, Vec<String>> {
    let fold = |words: &[&str]| {
        words
            .iter()
            .map(|word| text::fold_word(word.trim()))
            .collect()
    };
    text::stop_word_lists()
        .map(|(language, words)| (language, fold(words)))
        .collect()
}

#[pyclass(module = "latens._core", frozen)]
pub struct TermRules(Arc<text::TermRules>);

#[pymethods]
impl TermRules {
    #[new]
    fn new(
        stop_words: Vec<String>,
        min_length: usize,
        keep_numbers: bool,
        keep_punctuation: bool,
    ) -> Self {
        Self(Arc::new(text::TermRules::new(
            &stop_words,
            min_length,
            keep_numbers,
            keep_punctuation,
        )))
    }
}

#[pyclass(module = "latens._core")]
pub struct Counter {
    counter: text::Counter,
    threads: usize,
}

#[pymethods]
impl Counter {
    #[new]
    fn new(rules: &TermRules, ngram_range: (usize, usize), threads: usize) -> PyResult<Self> {
        let counter =
            text::Counter::new(rules.0.clone(), ngram_range.0..=ngram_range.1).map_err(raise)?;
        Ok(Self { counter, threads })
    }

    fn add_texts(&mut self, py: Python, texts: Vec<Bound<PyString>>) -> PyResult<()> {
        let texts = texts
            .iter()
            .map(code_points)
            .collect::<PyResult<Vec<_>>>()?;
        detached(py, self.threads, |workers| {
            self.counter.add(workers, Documents::Texts(&texts))
        })
    }

    fn add_tokens(&mut self, py: Python, documents: Vec<Bound<PyAny>>) -> PyResult<()> {
        let (mut tokens, mut spans) = (Ragged::default(), Vec::new());
        for document in documents {
            let first = tokens.n_rows();
            for token in document.try_iter()? {
                tokens.push(token?.cast::<PyString>()?.to_string_lossy().bytes());
            }
            spans.push(first..tokens.n_rows());
        }
        detached(py, self.threads, |workers| {
            self.counter
                .add(workers, Documents::Tokens(&tokens, &spans))
        })
    }

    fn census(&mut self, py: Python) -> PyResult<Census> {
        let census = detached(py, self.threads, |workers| self.counter.census(workers))?;
        Ok(Census {
            census,
            threads: self.threads,
        })
    }
}

#[pyclass(module = "latens._core", frozen)]
pub struct Census {
    census: text::Census,
    threads: usize,
}

#[pymethods]
impl Census {
    #[getter]
    fn n_documents(&self) -> usize {
        self.census.n_documents()
    }

    fn terms(&self) -> Vec<&str> {
        self.census.terms().collect()
    }

    fn document_frequencies<'py>(&self, py: Python<'py>) -> Array<'py, u32> {
        self.census.document_frequencies().into_pyarray(py)
    }

    fn token_frequencies(&self) -> Vec<u64> {
        self.census.token_frequencies()
    }

    fn select<'py>(
        &self,
        py: Python<'py>,
        min_df: u32,
        max_df: u32,
        limit: usize,
    ) -> (Vec<&str>, Array<'py, i32>) {
        let (terms, columns) = py.detach(|| self.census.select(min_df..=max_df, limit));
        (terms, columns.into_pyarray(py))
    }

    /// The data, indices and index pointer of a CSR matrix.
    fn matrix<'py>(
        &self,
        py: Python<'py>,
        columns: PyReadonlyArray1<i32>,
    ) -> PyResult<(Array<'py, i64>, Array<'py, i32>, Array<'py, i64>)> {
        let columns = columns.as_slice()?;
        let matrix = detached(py, self.threads, |workers| {
            self.census.matrix(workers, columns)
        })?;
        Ok((
            matrix.counts.into_pyarray(py),
            matrix.columns.into_pyarray(py),
            matrix.offsets.into_pyarray(py),
        ))
    }
}
