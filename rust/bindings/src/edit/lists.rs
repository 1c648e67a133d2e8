//! Distances between lists of sequences, and searches in them.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use latens_core::edit::{self, Hit, Layout, Output};
use latens_core::room::room_for;
use latens_core::text::Text;
use numpy::{IntoPyArray, PyArray1, PyReadwriteArray1};
use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use super::alphabet::{Alphabet, Sequence};
use super::settings::{Given, Metric};
use crate::call::{detached, raise};
use crate::text::code_points;

/// `paired` reads so many pairs at a time, and compares them while they are in the cache.
const PAIRS_AT_A_TIME: usize = 1 << 12;

/// A list with the name of its argument.
type Named<'py> = (Bound<'py, PyList>, String);
/// A choice, its distance and its position.
type Match<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>, u32);
type Array<'py, T> = Bound<'py, PyArray1<T>>;

struct Place<'a>(&'a str, usize);

impl Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // An argument that was one sequence has a name without brackets.
        formatter.write_str(&self.0.replace("[]", &format!("[{}]", self.1)))
    }
}

/// Some items of a list, held so that they outlive any change to it.
struct Items<'py> {
    items: Vec<Bound<'py, PyAny>>,
    /// Empty if all the items are strings that are compared as they are.
    sequences: Vec<Sequence<'py>>,
}

impl<'py> Items<'py> {
    fn read(
        metric: &Metric,
        alphabet: &mut Alphabet,
        (list, name): &Named<'py>,
        positions: Range<usize>,
    ) -> PyResult<Self> {
        room_for(positions.len(), 96).map_err(raise)?;
        // A loop that does nothing else waits for many cache misses at once.
        let (mut items, mut are_plain) = (
            Vec::with_capacity(positions.len()),
            metric.units.are_code_points(),
        );
        let note = |item: &Bound<PyAny>| are_plain &= item.is_exact_instance_of::<PyString>();
        items.extend(
            list.iter()
                .skip(positions.start)
                .take(positions.len())
                .inspect(note),
        );
        if items.len() < positions.len() {
            return Err(PyRuntimeError::new_err(
                "A list changed size while it was read.",
            ));
        }
        let mut read = positions.zip(&items).map(|(position, item)| {
            alphabet.read(item.clone(), metric.units, &Place(name, position))
        });
        let sequences = if are_plain {
            read.next().transpose()?;
            Vec::new()
        } else {
            read.collect::<PyResult<_>>()?
        };
        Ok(Self { items, sequences })
    }

    fn all(metric: &Metric, alphabet: &mut Alphabet, list: &Named<'py>) -> PyResult<Self> {
        Self::read(metric, alphabet, list, 0..list.0.len())
    }

    fn texts(&self) -> PyResult<Vec<Text<'_>>> {
        if !self.sequences.is_empty() {
            return self.sequences.iter().map(Sequence::text).collect();
        }
        let mut texts = vec![Text::Narrow(&[]); self.items.len()];
        for (text, item) in texts.iter_mut().zip(&self.items) {
            *text = code_points(item.cast_exact()?)?;
        }
        Ok(texts)
    }
}

fn with_output(
    array: &Bound<PyAny>,
    job: &mut dyn FnMut(&mut dyn Output) -> PyResult<()>,
) -> PyResult<()> {
    macro_rules! try_each {
        ($($type:ty),*) => {$(
            if let Ok(mut array) = array.extract::<PyReadwriteArray1<$type>>() {
                return job(&mut array.as_slice_mut()?);
            }
        )*};
    }
    try_each!(i32, f64, f32, i64, u8, u16, u32, u64, i8, i16);
    Err(PyTypeError::new_err(
        "dtype must be an integer type, float32 or float64.",
    ))
}

/// Every query against every choice or, without choices, against the later queries.
#[pyfunction]
pub fn fill_matrix(
    metric: &Metric,
    queries: Named,
    choices: Option<Named>,
    max_distance: Given,
    threads: usize,
    output: &Bound<PyAny>,
) -> PyResult<()> {
    let (measure, mut alphabet) = (metric.measure(max_distance)?, metric.alphabet());
    let mut all_of = |list: &_| Items::all(metric, &mut alphabet, list);
    let (queries, choices) = (all_of(&queries)?, choices.as_ref().map(all_of).transpose()?);
    let (queries, choices) = (
        queries.texts()?,
        choices.as_ref().map(Items::texts).transpose()?,
    );
    let (layout, lists) = match &choices {
        Some(choices) => (Layout::Full, (&queries[..], &choices[..])),
        None => (Layout::Condensed, (&queries[..], &queries[..])),
    };
    with_output(output, &mut |cells| {
        detached(output.py(), threads, |workers| {
            edit::fill(workers, measure, layout, lists, cells)
        })
    })
}

#[pyfunction]
pub fn fill_pairs(
    metric: &Metric,
    a: Named,
    b: Named,
    max_distance: Given,
    threads: usize,
    output: &Bound<PyAny>,
) -> PyResult<()> {
    let (measure, count) = (metric.measure(max_distance)?, output.len()?);
    let each = PAIRS_AT_A_TIME * threads;
    with_output(output, &mut |cells| {
        for first in (0..count).step_by(each) {
            let (mut alphabet, positions) = (metric.alphabet(), first..count.min(first + each));
            let a = Items::read(metric, &mut alphabet, &a, positions.clone())?;
            let b = Items::read(metric, &mut alphabet, &b, positions.clone())?;
            let (a, b, mut cells) = (a.texts()?, b.texts()?, cells.split_off(positions.len()));
            detached(output.py(), threads, |workers| {
                edit::fill(workers, measure, Layout::Paired, (&a, &b), &mut *cells)
            })?;
            output.py().check_signals()?;
        }
        Ok(())
    })
}

#[pyclass(module = "latens._core", frozen)]
pub struct Index {
    index: edit::Index,
    metric: Py<Metric>,
    alphabet: Arc<Alphabet>,
}

impl Index {
    fn hits(
        &self,
        queries: &Named,
        most: usize,
        only_later: bool,
        max_distance: Given,
        threads: usize,
    ) -> PyResult<Vec<Vec<Hit>>> {
        let (metric, mut alphabet) = (self.metric.get(), Alphabet::extending(Some(&self.alphabet)));
        let sequences = Items::all(metric, &mut alphabet, queries)?;
        let (measure, texts) = (metric.measure(max_distance)?, sequences.texts()?);
        detached(queries.0.py(), threads, |workers| {
            let hits = self
                .index
                .search(workers, measure, &texts, most, only_later)?;
            room_for(hits.iter().map(Vec::len).sum(), 48).map(|()| hits)
        })
    }
}

#[pymethods]
impl Index {
    #[new]
    fn new(py: Python, metric: Py<Metric>, choices: Named) -> PyResult<Self> {
        let mut alphabet = metric.get().alphabet();
        let sequences = Items::all(metric.get(), &mut alphabet, &choices)?;
        let texts = sequences.texts()?;
        let index = py.detach(|| edit::Index::new(&texts)).map_err(raise)?;
        Ok(Self {
            index,
            metric,
            alphabet: Arc::new(alphabet),
        })
    }

    fn search<'py>(
        &self,
        choices: &Bound<'py, PyList>,
        queries: Named,
        most: usize,
        max_distance: Given,
        threads: usize,
    ) -> PyResult<Vec<Vec<Match<'py>>>> {
        let is_whole = self.metric.get().measure(None)?.is_whole();
        let found = |Hit { distance, position }| {
            let distance = super::pair::number(choices.py(), distance, is_whole)?;
            Ok((choices.get_item(position as usize)?, distance, position))
        };
        let hits = self.hits(&queries, most, false, max_distance, threads)?;
        hits.into_iter()
            .map(|hits| hits.into_iter().map(found).collect())
            .collect()
    }

    /// Both positions and the distance of each close pair among the index's own `choices`.
    fn pairs<'py>(
        &self,
        choices: Named<'py>,
        max_distance: Given,
        threads: usize,
    ) -> PyResult<(Array<'py, i64>, Array<'py, i64>, Array<'py, f64>)> {
        let (mut first, mut second, mut distances) = (Vec::new(), Vec::new(), Vec::new());
        for (position, mut hits) in
            (0..).zip(self.hits(&choices, usize::MAX, true, max_distance, threads)?)
        {
            hits.sort_unstable_by_key(|hit| hit.position);
            first.resize(first.len() + hits.len(), position);
            second.extend(hits.iter().map(|hit| i64::from(hit.position)));
            distances.extend(hits.iter().map(|hit| hit.distance));
        }
        let py = choices.0.py();
        Ok((
            first.into_pyarray(py),
            second.into_pyarray(py),
            distances.into_pyarray(py),
        ))
    }
}
