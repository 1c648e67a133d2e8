//! What counts as one symbol of a string, and which spellings count as the same.

use latens_core::room::room_for;
use latens_core::tagging::grapheme_ends;
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyList, PyString};

use crate::call::raise;
use crate::text::{code_points, substring};

const FORMS: [&str; 4] = ["NFC", "NFD", "NFKC", "NFKD"];

#[derive(Clone, Copy, Default)]
pub struct Units {
    ignore_case: bool,
    form: Option<&'static str>,
    graphemes: bool,
}

impl Units {
    #[inline(always)]
    pub fn new(ignore_case: bool, form: Option<&Bound<PyAny>>, graphemes: bool) -> PyResult<Self> {
        let form = form.map(normal_form).transpose()?.flatten();
        Ok(Self {
            ignore_case,
            form,
            graphemes,
        })
    }

    #[inline(always)]
    pub fn are_code_points(self) -> bool {
        !self.ignore_case && self.form.is_none() && !self.graphemes
    }

    /// A string or bytes as it is compared: folded, and perhaps a list of graphemes.
    pub fn of<'py>(self, sequence: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let folded = self.fold(sequence)?;
        let Some(string) = folded.cast::<PyString>().ok().filter(|_| self.graphemes) else {
            return Ok(folded);
        };
        let (text, mut start) = (code_points(string)?, 0);
        room_for(text.len(), 32).map_err(raise)?;
        let ends = grapheme_ends(text);
        if ends.len() == text.len() {
            return Ok(folded);
        }
        let cut = |end| substring(string, std::mem::replace(&mut start, end)..end);
        let graphemes: PyResult<Vec<_>> = ends.into_iter().map(cut).collect();
        Ok(PyList::new(folded.py(), graphemes?)?.into_any())
    }

    pub fn splits_graphemes(self) -> bool {
        self.graphemes
    }

    /// Python's own folding, since it passes lone surrogates through.
    pub fn fold<'py>(self, item: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        static NORMALIZE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = item.py();
        let normalize = |string: Bound<'py, PyAny>, form: Option<&str>| match form {
            Some(form) => NORMALIZE
                .import(py, "unicodedata", "normalize")?
                .call1((form, string)),
            None => Ok(string),
        };
        if self.ignore_case && item.is_instance_of::<PyBytes>() {
            item.call_method0(intern!(py, "lower"))
        } else if !item.is_instance_of::<PyString>() {
            Ok(item)
        } else if self.ignore_case {
            // Each of the two steps can undo the other.
            let folded = normalize(item, self.form)?.call_method0(intern!(py, "casefold"))?;
            normalize(folded, self.form)
        } else {
            normalize(item, self.form)
        }
    }
}

fn normal_form(given: &Bound<PyAny>) -> PyResult<Option<&'static str>> {
    if let Ok(is_wanted) = given.extract::<bool>() {
        return Ok(is_wanted.then_some(FORMS[0]));
    }
    let name = given.extract::<&str>().unwrap_or_default();
    match FORMS
        .into_iter()
        .find(|form| form.eq_ignore_ascii_case(name))
    {
        None => Err(PyValueError::new_err(format!(
            "normalize must be True, False or one of {FORMS:?}, not {given:?}."
        ))),
        form => Ok(form),
    }
}
