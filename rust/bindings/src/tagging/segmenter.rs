use latens_core::ragged::Ragged;
use latens_core::room::room_for;
use latens_core::tagging::{self, Dictionary};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use super::words::words;
use super::{Strings, TASK_SIZE, tasks, texts};
use crate::call::{detached, raise};
use crate::text::code_points;

/// The most memory that cutting takes.
const CHARACTER_BYTES: usize = 128;

/// Calls that give up the GIL work on a copy, so that another thread may add words meanwhile.
#[pyclass(module = "latens._core")]
pub struct Segmenter(tagging::Segmenter);

fn ends(segmenter: &Bound<Segmenter>, text: &Bound<PyString>) -> PyResult<Vec<usize>> {
    let units = code_points(text)?;
    let mut ends = Vec::with_capacity(units.len().min(TASK_SIZE));
    if units.len() < TASK_SIZE {
        segmenter.try_borrow()?.0.cut(units, &mut ends);
    } else {
        room_for(units.len(), CHARACTER_BYTES).map_err(raise)?;
        let copy = segmenter.try_borrow()?.0.clone();
        text.py().detach(|| copy.cut(units, &mut ends));
    }
    Ok(ends)
}

#[pymethods]
impl Segmenter {
    #[new]
    fn new(dictionary: Option<String>, learned: Option<(&[u8], &[u8])>) -> PyResult<Self> {
        let segmenter = match dictionary {
            Some(text) => tagging::Segmenter::new(Dictionary::new(text.into()).map_err(raise)?),
            None => tagging::Segmenter::built_in().clone(),
        };
        Ok(Self(match learned {
            Some((vocabulary, weights)) => segmenter.trained(vocabulary, weights).map_err(raise)?,
            None => segmenter,
        }))
    }

    fn learn(&self, py: Python, sentences: Vec<Strings>) -> PyResult<(Vec<u8>, Vec<u8>)> {
        let sentences = sentences.iter().map(texts).collect::<PyResult<Vec<_>>>()?;
        detached(py, 1, |workers| self.0.learn(workers, &sentences))
    }

    fn add_word(
        &mut self,
        word: &Bound<PyString>,
        frequency: Option<f64>,
        tag: Option<&str>,
    ) -> PyResult<()> {
        self.0
            .add_word(code_points(word)?, frequency, tag)
            .map_err(raise)
    }

    fn knows(&self, word: &Bound<PyString>) -> PyResult<bool> {
        Ok(self.0.knows(code_points(word)?))
    }

    fn tag(&self, word: &Bound<PyString>) -> PyResult<&str> {
        Ok(self.0.dictionary().tag(code_points(word)?))
    }

    fn ends(this: &Bound<Self>, text: &Bound<PyString>) -> PyResult<Vec<usize>> {
        ends(this, text)
    }

    fn cut<'py>(this: &Bound<Self>, text: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyList>> {
        words(text, &ends(this, text)?)
    }

    fn cut_many<'py>(
        this: &Bound<Self>,
        strings: Strings<'py>,
        threads: usize,
    ) -> PyResult<Vec<Bound<'py, PyList>>> {
        let (segmenter, texts) = (this.try_borrow()?.0.clone(), texts(&strings)?);
        let parts = detached(this.py(), threads, |workers| {
            workers.try_map(tasks(&texts, |text| text.len()).into_iter(), |_, texts| {
                room_for(texts.iter().map(|text| text.len()).sum(), CHARACTER_BYTES)?;
                let mut ends = Ragged::default();
                texts
                    .iter()
                    .for_each(|&text| ends.push_with(|ends| segmenter.cut(text, ends)));
                Ok(ends)
            })
        })?;
        strings
            .iter()
            .zip(parts.iter().flat_map(Ragged::rows))
            .map(|(text, ends)| words(text, ends))
            .collect()
    }
}

#[pyfunction]
pub fn dictionary_entries(text: &str) -> Vec<(&str, Option<f64>, Option<&str>)> {
    tagging::entries(text).collect()
}

#[pyfunction]
pub fn graphemes<'py>(text: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyList>> {
    let units = code_points(text)?;
    room_for(units.len(), 32).map_err(raise)?;
    words(text, &tagging::grapheme_ends(units))
}
