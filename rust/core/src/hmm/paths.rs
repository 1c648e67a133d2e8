//! More paths than the likeliest, for one sequence: the n best, and samples from the posterior.

use std::collections::BTreeSet;

use super::trellis::{Pass, Trellis};
use super::viterbi::best_source;
use crate::buffer::Buffer;
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::random::Stream;
use crate::room::room_for;

/// A path that shares its parent's states after `step`, is in `state` there, and before that takes
/// the best way. Every path is one of these in just one way (Eppstein 1998, "Finding the k shortest
/// paths").
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Detour {
    /// The bits of how much less likely this is than the best path. They sort as the number does.
    loss: u64,
    parent: usize,
    step: usize,
    state: usize,
}

/// Log-scores by step and state, up to a constant for each step.
struct Scores<'a> {
    values: Buffer<f64>,
    /// The score of the whole sequence.
    total: f64,
    trellis: &'a Trellis<'a>,
    ending: Vec<(usize, f64)>,
}

impl Scores<'_> {
    fn row(&self, step: usize) -> &[f64] {
        &self.values[step * self.ending.len()..][..self.ending.len()]
    }

    /// The states in which `path` could be at `step`, with the weight of going on as it does.
    fn choices(&self, path: &[i64], step: usize) -> &[(usize, f64)] {
        let incoming = self.trellis.chain.incoming();
        path.get(step + 1)
            .map_or(&self.ending, |&next| incoming.row(next as usize))
    }
}

impl Trellis<'_> {
    fn scores(&self, workers: Workers, pass: Pass) -> Result<Scores<'_>> {
        require(self.data.lengths.len() == 1, "Give one sequence at a time.")?;
        let n = self.chain.n_states();
        let mut values = Buffer::zeros(self.n_steps(), n)?;
        let total = self.filtered(
            workers,
            pass,
            true,
            &mut values,
            &mut Buffer::zeros(self.n_steps(), 1)?,
        )?[0];
        Ok(Scores {
            values,
            total,
            trellis: self,
            ending: (0..n).map(|state| (state, 0.0)).collect(),
        })
    }

    /// Up to `count` paths with their log-probabilities, likeliest first. None is impossible.
    pub fn n_best(&self, workers: Workers, count: usize) -> Result<Vec<(f64, Vec<i64>)>> {
        room_for(count.saturating_add(2), 8 * self.n_steps() + 256)?;
        let mut best = vec![0; self.n_steps()];
        let best_score = self.viterbi(workers, &mut best)?[0];
        if !best_score.is_finite() {
            return Ok(Vec::new());
        }
        let scores = self.scores(workers, Pass::Viterbi)?;
        let mut found = vec![(best_score, best)];
        let mut detours = BTreeSet::new();
        let (mut loss, mut free_steps) = (0.0, self.n_steps());
        while found.len() < count {
            workers.check_interrupt()?;
            let (parent, room) = (found.len() - 1, count - found.len());
            let path = &found[parent].1;
            let mut limit = f64::INFINITY;
            for step in 0..free_steps {
                let (row, choices) = (scores.row(step), scores.choices(path, step));
                let (_, best) = best_source(choices, |state| row[state]);
                for &(state, weight) in choices {
                    let loss = loss + (best - (row[state] + weight));
                    if loss < limit && state as i64 != path[step] {
                        detours.insert(Detour {
                            loss: loss.to_bits(),
                            parent,
                            step,
                            state,
                        });
                        if detours.len() > room {
                            limit = detours
                                .pop_last()
                                .map_or(limit, |worst| f64::from_bits(worst.loss));
                        }
                    }
                }
            }
            let Some(detour) = detours.pop_first() else {
                break;
            };
            let mut path = found[detour.parent].1.clone();
            path[detour.step] = detour.state as i64;
            for step in (0..detour.step).rev() {
                path[step] =
                    best_source(scores.choices(&path, step), |state| scores.row(step)[state]).0
                        as i64;
            }
            (loss, free_steps) = (f64::from_bits(detour.loss), detour.step);
            found.push((best_score - loss, path));
        }
        Ok(found)
    }

    /// Fills each row of `paths` with a draw from the posterior, and returns the log-likelihood.
    pub fn sample_paths(&self, workers: Workers, seed: u64, paths: &mut [i64]) -> Result<f64> {
        let scores = self.scores(workers, Pass::Forward)?;
        if scores.total.is_finite() {
            let workers = workers.for_steps(paths.len().saturating_mul(16 * self.chain.n_states()));
            workers.map(
                paths.chunks_exact_mut(self.n_steps()).zip(0..),
                |(path, index)| {
                    let (mut random, mut running_totals) = (Stream::new(seed, index), Vec::new());
                    for step in (0..path.len()).rev() {
                        let (row, choices) = (scores.row(step), scores.choices(path, step));
                        let (_, best) = best_source(choices, |state| row[state]);
                        running_totals.clear();
                        running_totals.extend(choices.iter().scan(
                            0.0,
                            |total, &(state, weight)| {
                                *total += (row[state] + weight - best).exp();
                                Some(*total)
                            },
                        ));
                        path[step] = choices[random.choose(&running_totals)].0 as i64;
                    }
                },
            )?;
        }
        Ok(scores.total)
    }
}
