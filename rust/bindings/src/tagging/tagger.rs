use latens_core::error::Result;
use latens_core::ragged::Ragged;
use latens_core::room::room_for;
use latens_core::tagging::{self, Corpus, Token, Transitions};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use super::{Strings, TASK_SIZE, tasks, texts};
use crate::call::{detached, level, raise};
use crate::text::code_points;

#[pyclass(module = "latens._core", frozen)]
pub struct Tagger {
    tagger: tagging::Tagger,
    names: Vec<Py<PyString>>,
}

fn strings<'py>(sentence: &Bound<'py, PyList>) -> PyResult<Strings<'py>> {
    let mut strings = Vec::with_capacity(sentence.len());
    for token in sentence {
        strings.push(token.cast_into()?);
    }
    Ok(strings)
}

fn tokens<'a>(strings: &'a Strings) -> PyResult<Vec<Token<'a>>> {
    let mut tokens = Vec::with_capacity(strings.len());
    for string in strings {
        tokens.push(Token::new(code_points(string)?));
    }
    Ok(tokens)
}

impl Tagger {
    fn room_for(&self, n_tokens: usize) -> Result<()> {
        room_for(n_tokens, 1024 + 8 * self.names.len())
    }

    fn named<'py>(&self, py: Python<'py>, tags: &[u16]) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, tags.iter().map(|&tag| &self.names[usize::from(tag)]))
    }
}

#[pymethods]
impl Tagger {
    #[new]
    fn new(
        names: Vec<Py<PyString>>,
        forbidden: Vec<(usize, usize)>,
        weights: &[u8],
        is_counted: bool,
    ) -> PyResult<Self> {
        let transitions = Transitions::new(names.len(), &forbidden).map_err(raise)?;
        Ok(Self {
            tagger: tagging::Tagger::new(level()?, transitions, weights, is_counted)
                .map_err(raise)?,
            names,
        })
    }

    #[staticmethod]
    fn learn(
        py: Python,
        sentences: Vec<Strings>,
        tags: Vec<Vec<u16>>,
        n_tags: usize,
        forbidden: Vec<(usize, usize)>,
        by_counts: bool,
    ) -> PyResult<Vec<u8>> {
        let transitions = Transitions::new(n_tags, &forbidden).map_err(raise)?;
        let (mut corpus, level) = (Corpus::default(), level()?);
        for (sentence, tags) in sentences.iter().zip(tags) {
            corpus.push(tokens(sentence)?, tags);
        }
        detached(py, 1, |workers| {
            tagging::Tagger::learn(workers, level, &corpus, transitions, by_counts)
        })
    }

    fn tag<'py>(&self, sentence: &Bound<'py, PyList>) -> PyResult<Bound<'py, PyList>> {
        self.room_for(sentence.len()).map_err(raise)?;
        let strings = strings(sentence)?;
        let mut tokens = tokens(&strings)?;
        let tags = if tokens.len() < TASK_SIZE {
            self.tagger.tag(&mut tokens)
        } else {
            sentence.py().detach(|| self.tagger.tag(&mut tokens))
        };
        self.named(sentence.py(), &tags)
    }

    fn tag_many<'py>(
        &self,
        py: Python<'py>,
        sentences: Vec<Strings>,
        threads: usize,
    ) -> PyResult<Vec<Bound<'py, PyList>>> {
        let sentences = sentences.iter().map(texts).collect::<PyResult<Vec<_>>>()?;
        let parts = detached(py, threads, |workers| {
            workers.try_map(tasks(&sentences, Vec::len).into_iter(), |_, sentences| {
                self.room_for(sentences.iter().map(Vec::len).sum())?;
                let (mut tokens, mut tags) = (Vec::new(), Ragged::default());
                for sentence in sentences {
                    tokens.clear();
                    tokens.extend(sentence.iter().map(|&token| Token::new(token)));
                    tags.push(self.tagger.tag(&mut tokens));
                }
                Ok(tags)
            })
        })?;
        parts
            .iter()
            .flat_map(Ragged::rows)
            .map(|tags| self.named(py, tags))
            .collect()
    }
}
