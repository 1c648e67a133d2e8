//! The Markov chain: start and transition probabilities, in each form that a kernel asks for.

use std::sync::OnceLock;

use super::arithmetic::{Arithmetic, FLOOR, TRUSTED};
use super::matrix::Matrix;
use crate::error::{Error, Result, require};
use crate::ragged::Ragged;
use crate::random::Stream;

pub const MAX_STATES: usize = 1 << 13;
/// Probabilities that were typed, or kept in single precision, do not add up exactly.
const SUM_TOLERANCE: f64 = 1.001e-5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Backward,
}

/// What the data on one side of a step says of its state, as logarithms of at most zero.
#[derive(Clone)]
pub(super) struct Message {
    pub logs: Vec<f64>,
    scaled: Vec<f64>,
}

impl Message {
    pub fn from_logs(logs: Vec<f64>) -> Self {
        let floored = |&log: &f64| {
            if log.is_finite() {
                log.exp().max(FLOOR)
            } else {
                0.0
            }
        };
        Self {
            scaled: logs.iter().map(floored).collect(),
            logs,
        }
    }

    pub fn flat(n_states: usize, log: f64) -> Self {
        Self::from_logs(vec![log; n_states])
    }

    pub fn values(&self, arithmetic: Arithmetic) -> &[f64] {
        if arithmetic == Arithmetic::Scaled {
            &self.scaled
        } else {
            &self.logs
        }
    }

    /// Whether some state is possible, but too unlikely for scaled arithmetic.
    pub fn is_extreme(&self) -> bool {
        self.scaled.contains(&FLOOR)
    }
}

pub struct Chain {
    pub(super) start: Message,
    transitions: Vec<f64>,
    /// Whether a message could fall below `TRUSTED`. None is less than the least transition.
    pub(super) has_faint_links: bool,
    is_triangular: OnceLock<bool>,
    matrices: [[OnceLock<Matrix>; 2]; 2],
    incoming: OnceLock<Ragged<(usize, f64)>>,
}

impl Chain {
    pub fn new(start: &[f64], transitions: Vec<f64>) -> Result<Self> {
        let n = start.len();
        require(
            (1..=MAX_STATES).contains(&n),
            "A model needs from 1 to 8,192 states.",
        )?;
        require(
            transitions.len() == n * n,
            "transmat needs a row and a column for each state.",
        )?;
        check_distributions("startprob", start, n)?;
        check_distributions("transmat", &transitions, n)?;
        let convert = |to: Arithmetic| start.iter().map(|&p| to.of_probability(p)).collect();
        Ok(Self {
            start: Message {
                logs: convert(Arithmetic::Logarithmic),
                scaled: convert(Arithmetic::Scaled),
            },
            has_faint_links: transitions.iter().any(|&p| p < TRUSTED),
            transitions,
            is_triangular: OnceLock::new(),
            matrices: Default::default(),
            incoming: OnceLock::new(),
        })
    }

    pub fn n_states(&self) -> usize {
        self.start.logs.len()
    }

    pub(super) fn matrix(&self, arithmetic: Arithmetic, direction: Direction) -> &Matrix {
        let n = self.n_states();
        let in_logs = arithmetic != Arithmetic::Scaled;
        self.matrices[usize::from(in_logs)][direction as usize].get_or_init(|| {
            Matrix::new(n, arithmetic, |source, target| match direction {
                Direction::Forward => self.transitions[source * n + target],
                Direction::Backward => self.transitions[target * n + source],
            })
        })
    }

    pub(super) fn is_left_to_right(&self) -> bool {
        let rows = self.transitions.chunks_exact(self.n_states()).enumerate();
        let is_triangular = move || {
            rows.rev()
                .all(|(i, row)| row[..i].iter().all(|&p| p == 0.0))
        };
        self.has_faint_links && *self.is_triangular.get_or_init(is_triangular)
    }

    pub(super) fn transitions(&self) -> &[f64] {
        &self.transitions
    }

    /// For each state, the states that lead to it, with the logarithm of that transition.
    pub(super) fn incoming(&self) -> &Ragged<(usize, f64)> {
        self.incoming.get_or_init(|| {
            let mut incoming = Ragged::default();
            for target in 0..self.n_states() {
                let column = self.transitions[target..].iter().step_by(self.n_states());
                let possible = column.enumerate().filter(|&(_, &p)| p > 0.0);
                incoming.push(possible.map(|(source, p)| (source, p.ln())));
            }
            incoming
        })
    }

    /// Fills `states` with a random walk that begins at `first`.
    pub fn walk(&self, first: usize, seed: u64, states: &mut [i64]) -> Result<()> {
        let n = self.n_states();
        require(first < n, "The first state is not one of the model's.")?;
        let mut running_totals = self.transitions.clone();
        for row in running_totals.chunks_exact_mut(n) {
            (1..n).for_each(|i| row[i] += row[i - 1]);
        }
        let (mut random, mut state) = (Stream::new(seed, 0), first);
        for slot in states {
            *slot = state as i64;
            state = random.choose(&running_totals[state * n..][..n]);
        }
        Ok(())
    }
}

/// Fails unless each row of `width` values is a probability distribution.
pub(super) fn check_distributions(name: &str, values: &[f64], width: usize) -> Result<()> {
    require(width > 0, "A distribution needs at least one outcome.")?;
    for (index, row) in values.chunks_exact(width).enumerate() {
        let (total, is_negative) = row.iter().fold((0.0, false), |(total, is_negative), &p| {
            (total + p, is_negative | (p < 0.0))
        });
        if !is_negative && (total - 1.0).abs() <= SUM_TOLERANCE {
            continue;
        }
        let fault = match row.iter().find(|p| p.is_nan() || **p < 0.0) {
            Some(value) => format!("holds {value}"),
            None => format!("sums to {total}"),
        };
        let place = if values.len() > width {
            format!("Row {index} of {name}")
        } else {
            name.into()
        };
        return Err(Error::Invalid(format!(
            "{place} {fault}. Give probabilities that sum to 1."
        )));
    }
    Ok(())
}
