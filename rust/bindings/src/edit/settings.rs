//! Costs, metrics and cut-offs as Python gives them.

use std::cell::RefCell;
use std::sync::Arc;

use latens_core::edit::{self, Measure, Rule};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyString, PyTuple};

use super::alphabet::{self, Alphabet, brief};
use super::units::Units;
use crate::call::{raise, recent_level};

pub type Given<'a, 'py> = Option<&'a Bound<'py, PyAny>>;
type Token<'py> = Bound<'py, PyAny>;

const PREFIX_WEIGHT: f64 = 0.1;
const ROUNDING: f64 = 1e-12;
/// Beyond this, adding one to a cut-off would not change it.
const NO_LIMIT: f64 = (1_u64 << 53) as f64;

thread_local! {
    /// Making costs takes longer than comparing two words under them.
    static RECENT_COSTS: RefCell<Option<([f64; 3], Arc<edit::Costs>)>> = const { RefCell::new(None) };
}

#[pyclass(module = "latens._core", frozen, subclass)]
pub struct Costs {
    costs: Arc<edit::Costs>,
    alphabet: Arc<Alphabet>,
}

#[pymethods]
impl Costs {
    #[new]
    fn new(
        usual: [Token; 3],
        insertions: Vec<(Token, Token)>,
        deletions: Vec<(Token, Token)>,
        substitutions: Vec<(Token, Token, Token)>,
    ) -> PyResult<Self> {
        let (mut alphabet, mut is_whole) = (Alphabet::default(), true);
        let usual = usual_costs(&usual, &mut is_whole)?;
        let mut gaps = [Vec::new(), Vec::new()];
        for (priced, given) in gaps.iter_mut().zip([insertions, deletions]) {
            for (token, price) in given {
                priced.push((alphabet.price(&token)?, cost(&price, &mut is_whole)?));
            }
        }
        let mut pairs = Vec::new();
        for (old, new, price) in substitutions {
            let pair = (alphabet.price(&old)?, alphabet.price(&new)?);
            pairs.push((pair, cost(&price, &mut is_whole)?));
        }
        let [insertions, deletions] = gaps;
        let costs =
            edit::Costs::new(usual, insertions, deletions, pairs, is_whole).map_err(raise)?;
        Ok(Self {
            costs: Arc::new(costs),
            alphabet: Arc::new(alphabet),
        })
    }
}

fn usual_costs(
    [insert, delete, substitute]: &[Token; 3],
    is_whole: &mut bool,
) -> PyResult<[f64; 3]> {
    Ok([
        cost(insert, is_whole)?,
        cost(delete, is_whole)?,
        cost(substitute, is_whole)?,
    ])
}

fn cost(given: &Token, is_whole: &mut bool) -> PyResult<f64> {
    *is_whole &= given.is_instance_of::<PyInt>()
        || (!given.is_instance_of::<PyFloat>() && given.extract::<i64>().is_ok());
    number("A cost in weights", given)
}

fn number(name: &str, given: &Token) -> PyResult<f64> {
    // Asking an int for a float would make one.
    if given.is_exact_instance_of::<PyInt>()
        && let Ok(whole) = given.extract::<i64>()
    {
        return Ok(whole as f64);
    }
    match given.extract() {
        Ok(number) if !given.is_instance_of::<PyBool>() => Ok(number),
        _ => Err(PyTypeError::new_err(format!(
            "{name} must be a number, not {}.",
            brief(given)
        ))),
    }
}

#[inline(always)]
pub fn limit(max_distance: Given) -> PyResult<f64> {
    match max_distance
        .map(|given| number("max_distance", given))
        .transpose()?
    {
        None => Ok(f64::INFINITY),
        Some(limit) if limit >= NO_LIMIT => Ok(f64::INFINITY),
        Some(limit) if limit >= 0.0 => Ok(limit),
        Some(limit) => Err(PyValueError::new_err(format!(
            "max_distance must be at least 0, not {limit}."
        ))),
    }
}

/// A metric with all its options.
#[pyclass(module = "latens._core", frozen)]
pub struct Metric {
    pub metric: edit::Metric,
    pub is_relative: bool,
    pub units: Units,
    priced: Option<Arc<Alphabet>>,
}

impl Metric {
    #[inline(always)]
    pub fn plain(metric: edit::Metric, units: Units) -> Self {
        Self {
            metric,
            is_relative: false,
            units,
            priced: None,
        }
    }

    pub fn named(name: &str, weights: Given, prefix_weight: Given, units: Units) -> PyResult<Self> {
        let refuse = |message: String| Err(PyValueError::new_err(message));
        let metric = match (name, weights, prefix_weight) {
            ("levenshtein", Some(weights), None) => return Self::weighted(weights, units),
            ("levenshtein", None, None) => edit::Metric::Edits(Rule::Levenshtein),
            ("osa", None, None) => edit::Metric::Edits(Rule::Osa),
            ("damerau_levenshtein", None, None) => edit::Metric::Edits(Rule::Damerau),
            ("indel", None, None) => edit::Metric::Edits(Rule::Indel),
            ("hamming", None, None) => edit::Metric::Hamming,
            ("jaro_winkler", None, given) => {
                let given = given
                    .map(|given| number("prefix_weight", given))
                    .transpose()?;
                let prefix_weight = given.unwrap_or(PREFIX_WEIGHT);
                if !(0.0..=0.25).contains(&prefix_weight) {
                    return refuse(format!(
                        "prefix_weight must be from 0 to 0.25, not {prefix_weight}."
                    ));
                }
                edit::Metric::JaroWinkler { prefix_weight }
            }
            (_, None, None) => {
                return refuse(format!(
                    "metric must be one of 'levenshtein', 'osa', 'damerau_levenshtein', 'indel', \
                     'hamming' and 'jaro_winkler', not '{name}'."
                ));
            }
            _ => {
                return refuse(format!(
                    "weights are for 'levenshtein' and prefix_weight for 'jaro_winkler', but \
                     metric is '{name}'."
                ));
            }
        };
        Ok(Self::plain(metric, units))
    }

    fn weighted(weights: &Token, units: Units) -> PyResult<Self> {
        if !weights.is_instance_of::<PyTuple>()
            && let Ok(given) = weights.cast::<Costs>()
        {
            let Costs { costs, alphabet } = given.get();
            alphabet.check_keys(weights.py(), units)?;
            let plain = Self::plain(edit::Metric::weighted(costs.clone()), units);
            return Ok(Self {
                priced: Some(alphabet.clone()),
                ..plain
            });
        }
        let three = match weights.cast::<PyTuple>() {
            Ok(tuple) => <&[_; 3]>::try_from(tuple.as_slice()).ok().cloned(),
            _ => alphabet::tokens(weights, &"")
                .ok()
                .and_then(|all| all.try_into().ok()),
        };
        let three = three.ok_or_else(|| {
            let given = brief(weights);
            PyValueError::new_err(format!(
                "weights must be (insert, delete, substitute) or Costs, not {given}."
            ))
        })?;
        let mut is_whole = true;
        let usual = usual_costs(&three, &mut is_whole)?;
        let costs = RECENT_COSTS.with_borrow_mut(|recent| match recent {
            Some((given, costs)) if *given == usual && costs.is_whole() == is_whole => {
                Ok(costs.clone())
            }
            _ => edit::Costs::new(usual, vec![], vec![], vec![], is_whole)
                .map(|costs| recent.insert((usual, Arc::new(costs))).1.clone()),
        });
        Ok(Self::plain(
            edit::Metric::weighted(costs.map_err(raise)?),
            units,
        ))
    }

    /// Whether strings need no alphabet and no folding.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.units.are_code_points() && self.priced.is_none()
    }

    pub fn alphabet(&self) -> Alphabet {
        Alphabet::extending(self.priced.as_ref())
    }

    #[inline(always)]
    pub fn measure(&self, max_distance: Given) -> PyResult<Measure<'_>> {
        let (metric, is_relative) = (&self.metric, self.is_relative);
        let mut measure = Measure {
            metric,
            is_relative,
            limit: limit(max_distance)?,
            level: recent_level()?,
        };
        if !measure.is_whole() {
            // 0.1 + 0.2 is within 0.3, and a fifth within 1 - 0.8.
            measure.limit += measure.limit * ROUNDING;
        }
        Ok(measure)
    }
}

#[pymethods]
impl Metric {
    #[new]
    #[pyo3(signature = (metric, *, weights=None, prefix_weight=None, relative=false, ignore_case=false, normalize=None, graphemes=false))]
    fn new(
        metric: &str,
        weights: Given,
        prefix_weight: Given,
        relative: bool,
        ignore_case: bool,
        normalize: Given,
        graphemes: bool,
    ) -> PyResult<Self> {
        let units = Units::new(ignore_case, normalize, graphemes)?;
        Ok(Self {
            is_relative: relative,
            ..Self::named(metric, weights, prefix_weight, units)?
        })
    }

    /// Whether distances are integers.
    #[getter]
    fn is_whole(&self) -> PyResult<bool> {
        Ok(self.measure(None)?.is_whole())
    }

    /// A sequence as it is compared: a string, bytes or a list.
    fn units<'py>(&self, sequence: Token<'py>, name: &str) -> PyResult<Token<'py>> {
        let sequence = alphabet::immutable(sequence)?;
        if sequence.is_instance_of::<PyString>() || sequence.is_instance_of::<PyBytes>() {
            return self.units.of(sequence);
        }
        let tokens = alphabet::tokens(&sequence, &name)?.into_iter();
        let folded: PyResult<Vec<_>> = tokens.map(|token| self.units.fold(token)).collect();
        folded?.into_pyobject(sequence.py())
    }
}
