//! The functions of one pair. Users call these directly: a wrapper would double their time.

use latens_core::edit::{self, Rule, Step};
use latens_core::error::Result;
use latens_core::parallel::Workers;
use latens_core::text::Text;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use super::settings::{Given, Metric, limit};
use super::units::Units;
use crate::call::{detached, raise, recent_level};
use crate::text::code_points;

type Any<'py> = Bound<'py, PyAny>;

/// Strings up to this length are compared sooner than the GIL could change hands.
const BRIEF: usize = 1 << 10;

#[inline(always)]
fn with_texts<T: Send>(
    metric: &Metric,
    a: &Any,
    b: &Any,
    job: impl FnOnce(Workers, Text, Text) -> Result<T> + Send,
) -> PyResult<T> {
    let (py, sequences) = (a.py(), &mut None);
    let (a, b) = match (a.cast::<PyString>(), b.cast::<PyString>()) {
        (Ok(a), Ok(b)) if metric.is_plain() => (code_points(a)?, code_points(b)?),
        _ => {
            let mut alphabet = metric.alphabet();
            let a = alphabet.read(a.clone(), metric.units, &"a")?;
            let (a, b) = sequences.insert((a, alphabet.read(b.clone(), metric.units, &"b")?));
            (a.text()?, b.text()?)
        }
    };
    if a.len().max(b.len()) <= BRIEF {
        job(Workers::alone(), a, b).map_err(raise)
    } else {
        detached(py, 1, |workers| job(workers, a, b))
    }
}

pub fn number(py: Python<'_>, distance: f64, is_whole: bool) -> PyResult<Any<'_>> {
    if is_whole {
        (distance as i64).into_bound_py_any(py)
    } else {
        distance.into_bound_py_any(py)
    }
}

fn distance<'py>(
    metric: &Metric,
    a: &Any<'py>,
    b: &Any,
    max_distance: Given,
) -> PyResult<Any<'py>> {
    let measure = metric.measure(max_distance)?;
    let distance = with_texts(metric, a, b, |workers, a, b| {
        measure.distance(workers, a, b)
    })?;
    number(a.py(), distance.min(measure.beyond()), measure.is_whole())
}

/// `distance`, with a short cut for brief strings.
fn edits<'py>(
    rule: Rule,
    units: Units,
    a: &Any<'py>,
    b: &Any,
    max_distance: Given,
) -> PyResult<Any<'py>> {
    if let (Ok(first), Ok(second)) = (a.cast::<PyString>(), b.cast::<PyString>()) {
        let (first, second) = (code_points(first)?, code_points(second)?);
        if units.are_code_points() && first.len().max(second.len()) <= BRIEF {
            let limit = if max_distance.is_some() {
                limit(max_distance)? as u32
            } else {
                u32::MAX
            };
            let count = edit::count(
                Workers::alone(),
                recent_level()?,
                rule,
                first,
                second,
                limit as usize,
            );
            return count
                .map_err(raise)?
                .min(limit as usize + 1)
                .into_bound_py_any(a.py());
        }
    }
    distance(
        &Metric::plain(edit::Metric::Edits(rule), units),
        a,
        b,
        max_distance,
    )
}

/// The fewest insertions, deletions and substitutions that turn `a` into `b`.
///
/// `a` and `b` are strings, bytes or sequences of hashable tokens. Past `max_distance` the answer
/// is `max_distance + 1`, or inf where distances are real. `weights` is (insert, delete,
/// substitute) or a `Costs`, and makes the answer a float unless every cost is an int.
///
/// `ignore_case` folds case. `normalize` is True for Unicode's NFC, or names another normal form.
/// With `graphemes`, the unit is what a reader sees as one character, and not the code point.
#[pyfunction]
#[pyo3(signature = (a, b, *, max_distance=None, weights=None, ignore_case=false, normalize=None, graphemes=false))]
pub fn levenshtein<'py>(
    a: &Any<'py>,
    b: &Any,
    max_distance: Given,
    weights: Given,
    ignore_case: bool,
    normalize: Given,
    graphemes: bool,
) -> PyResult<Any<'py>> {
    let units = Units::new(ignore_case, normalize, graphemes)?;
    match weights {
        None => edits(Rule::Levenshtein, units, a, b, max_distance),
        _ => distance(
            &Metric::named("levenshtein", weights, None, units)?,
            a,
            b,
            max_distance,
        ),
    }
}

macro_rules! unweighted {
    ($(#[$doc:meta])* $name:ident => $function:ident($how:expr)) => {
        $(#[$doc])*
        ///
        /// The arguments are those of `levenshtein`.
        #[pyfunction]
        #[pyo3(signature = (a, b, *, max_distance=None, ignore_case=false, normalize=None, graphemes=false))]
        pub fn $name<'py>(
            a: &Any<'py>,
            b: &Any,
            max_distance: Given,
            ignore_case: bool,
            normalize: Given,
            graphemes: bool,
        ) -> PyResult<Any<'py>> {
            $function($how, Units::new(ignore_case, normalize, graphemes)?, a, b, max_distance)
        }
    };
}

fn other<'py>(
    metric: edit::Metric,
    units: Units,
    a: &Any<'py>,
    b: &Any,
    max_distance: Given,
) -> PyResult<Any<'py>> {
    distance(&Metric::plain(metric, units), a, b, max_distance)
}

unweighted! {
    /// Levenshtein's edits and swaps of neighbours, with nothing edited twice.
    osa => edits(Rule::Osa)
}
unweighted! {
    /// Levenshtein's edits and swaps of neighbours, in any order. Unlike `osa`, it is a metric.
    damerau_levenshtein => edits(Rule::Damerau)
}
unweighted! {
    /// The fewest insertions and deletions: all that is outside a longest common subsequence.
    indel => edits(Rule::Indel)
}
unweighted! {
    /// The number of positions at which two sequences of equal length differ.
    hamming => other(edit::Metric::Hamming)
}

/// One minus the Jaro-Winkler similarity: from 0 for equal sequences to 1.
///
/// `prefix_weight` is 0.1 by default, and 0 gives Jaro's distance. The other arguments are those
/// of `levenshtein`.
#[pyfunction]
#[pyo3(signature = (a, b, *, max_distance=None, prefix_weight=None, ignore_case=false, normalize=None, graphemes=false))]
pub fn jaro_winkler<'py>(
    a: &Any<'py>,
    b: &Any,
    max_distance: Given,
    prefix_weight: Given,
    ignore_case: bool,
    normalize: Given,
    graphemes: bool,
) -> PyResult<Any<'py>> {
    let units = Units::new(ignore_case, normalize, graphemes)?;
    distance(
        &Metric::named("jaro_winkler", None, prefix_weight, units)?,
        a,
        b,
        max_distance,
    )
}

/// One minus the distance as a share of the largest possible: from 0 to 1 for equal sequences.
///
/// `metric` names one of the distance functions, and the keywords are that function's.
#[pyfunction]
#[pyo3(signature = (a, b, metric="levenshtein", *, weights=None, prefix_weight=None, ignore_case=false, normalize=None, graphemes=false))]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn similarity(
    a: &Any,
    b: &Any,
    metric: &str,
    weights: Given,
    prefix_weight: Given,
    ignore_case: bool,
    normalize: Given,
    graphemes: bool,
) -> PyResult<f64> {
    let units = Units::new(ignore_case, normalize, graphemes)?;
    let mut metric = Metric::named(metric, weights, prefix_weight, units)?;
    metric.is_relative = true;
    let measure = metric.measure(None)?;
    Ok(1.0
        - with_texts(&metric, a, b, |workers, a, b| {
            measure.distance(workers, a, b)
        })?)
}

/// A cheapest alignment of two sequences, which are already in the metric's units.
#[pyclass(module = "latens._core", frozen, subclass, sequence)]
pub struct Alignment {
    #[pyo3(get)]
    source: Py<PyAny>,
    #[pyo3(get)]
    target: Py<PyAny>,
    steps: Vec<Step>,
    cost: f64,
    is_whole: bool,
}

#[pymethods]
impl Alignment {
    #[new]
    #[pyo3(signature = (a, b, metric=None, /))]
    fn new(a: Any, b: Any, metric: Option<&Metric>) -> PyResult<Self> {
        let plain = Metric::plain(edit::Metric::Edits(Rule::Levenshtein), Units::default());
        let chosen = metric.unwrap_or(&plain);
        let measure = chosen.measure(None)?;
        let (steps, cost) = with_texts(chosen, &a, &b, |workers, a, b| {
            edit::script(workers, measure.level, measure.metric, a, b)
        })?;
        let is_whole = measure.is_whole();
        Ok(Self {
            source: a.unbind(),
            target: b.unbind(),
            steps,
            cost,
            is_whole,
        })
    }

    #[getter]
    fn distance<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        number(py, self.cost, self.is_whole)
    }

    /// One of `=XDI` for each column.
    #[getter]
    fn _steps<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        PyBytes::new_with(py, self.steps.len(), |bytes| {
            bytes
                .iter_mut()
                .zip(&self.steps)
                .for_each(|(byte, &step)| *byte = step as u8);
            Ok(())
        })
    }

    fn __len__(&self) -> usize {
        Step::count_edits(&self.steps)
    }
}
