//! The likeliest path, traced back through each bundle's lattice while that is still in cache.
//!
//! The state in which a bundle of a long sequence ends is not known until the next is traced. But
//! the paths back from all states soon merge, so only the steps after that point are kept open.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::arithmetic::Arithmetic;
use super::chain::Direction;
use super::grids::blocks;
use super::matrix::Matrix;
use super::plan::{Joints, Piece};
use super::rows::Rows;
use super::sheet::{Blocks, Sheet};
use super::trellis::{Job, Pass, Trellis};
use crate::error::Result;
use crate::parallel::Workers;
use crate::simd::octet::{Octet, ROUNDER, indices, look_up};
use crate::simd::unrolled;

/// The last steps of a bundle: for each, from `end` backward, the predecessor of every state.
struct Tail {
    end: usize,
    predecessors: Vec<u16>,
}

struct Trace<'a> {
    path: Rows<'a, i64>,
    tails: Vec<Tail>,
}

impl Trellis<'_> {
    /// Writes the likeliest path, and returns its log-probability for each sequence.
    pub fn viterbi(&self, workers: Workers, path: &mut [i64]) -> Result<Vec<f64>> {
        let mut rows = Rows::new(path, self.n_steps(), 1)?;
        let new_job = |task: &_| Trace {
            path: rows.take(task),
            tails: Vec::new(),
        };
        let mut tails = Vec::new();
        let scores = self.traverse(
            workers,
            Pass::Viterbi,
            self.plan.tasks(),
            new_job,
            |trace| tails.extend(trace.tails),
        )?;
        for Tail { end, predecessors } in tails.iter().rev() {
            for (step, row) in (0..*end)
                .rev()
                .zip(predecessors.chunks_exact(self.chain.n_states()))
            {
                path[step] = row[path[step + 1] as usize].into();
            }
        }
        Ok(scores)
    }
}

/// The likeliest of `sources`, given each state's score. Ties go to the last, as in hmmlearn.
#[inline(always)]
pub(super) fn best_source(sources: &[(usize, f64)], score: impl Fn(usize) -> f64) -> (usize, f64) {
    let mut best = (0, f64::NEG_INFINITY);
    for &(source, weight) in sources {
        let total = score(source) + weight;
        best = (
            std::hint::select_unpredictable(total >= best.1, source, best.0),
            if total > best.1 { total } else { best.1 },
        );
    }
    best
}

/// The state with the highest score. Ties go to the first, as in hmmlearn.
fn best_state(scores: impl Iterator<Item = f64>) -> usize {
    let first_best =
        |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    scores
        .enumerate()
        .fold((0, f64::NEG_INFINITY), first_best)
        .0
}

impl Job for Trace<'_> {
    fn visit(&mut self, trellis: &Trellis, sheet: &Sheet, [states, ..]: &mut Blocks) {
        let pieces = sheet.bundle.pieces();
        let predecessor = |row: usize, lane: usize, state: usize| {
            let (messages, emissions) = (sheet.forward.row(row), sheet.emissions.row(row));
            let score =
                |source: usize| messages[source].0[lane % 8] + emissions[source].0[lane % 8];
            best_source(trellis.chain.incoming().row(state), score).0
        };
        let last_scores = |lane: usize| {
            let row = pieces[lane].links;
            sheet
                .forward
                .lane(row, lane)
                .zip(sheet.emissions.lane(row, lane))
                .map(|(a, b)| a + b)
        };

        // All lanes go back together from their best last states, so that none waits on itself.
        let mut current = Octet::default();
        (0..pieces.len()).for_each(|lane| current.0[lane] = best_state(last_scores(lane)) as f64);
        let matrix = trellis
            .chain
            .matrix(Arithmetic::Viterbi, Direction::Backward);
        for rows in blocks(sheet.bundle.rows()).rev() {
            states.reshape(rows.len(), 1);
            let states = states.cells_mut();
            if matrix.is_sparse() {
                for (row, states) in rows.clone().zip(&mut *states).rev() {
                    for (lane, _) in pieces
                        .iter()
                        .enumerate()
                        .filter(|(_, piece)| row < piece.links)
                    {
                        current.0[lane] = predecessor(row, lane, current.0[lane] as usize) as f64;
                    }
                    *states = current;
                }
            } else {
                dispatch!(trellis.level, simd => {
                    let n = matrix.n;
                    unrolled!(n => trace_dense(simd, n, matrix, sheet, rows.clone(), &mut current, states); 2 3 4);
                });
            }
            for (lane, steps) in sheet
                .bundle
                .steps(&rows, Piece::n_steps)
                .into_iter()
                .enumerate()
            {
                for (out, states) in self.path.of(steps).iter_mut().zip(&*states) {
                    *out = i64::from((states.0[lane] + ROUNDER).to_bits() as u16);
                }
            }
        }
        if sheet.bundle.joints == Joints::None {
            return;
        }

        // A piece really ends where the next begins. Correct it until the two paths merge.
        for (lane, piece) in pieces.iter().enumerate().rev().skip(1) {
            let mut state = *self.path.at(piece.end()) as usize;
            for row in (0..piece.links).rev() {
                state = predecessor(row, lane, state);
                if std::mem::replace(self.path.at(piece.start + row), state as i64) == state as i64
                {
                    break;
                }
            }
        }
        if !sheet.bundle.last().closes() {
            let is_possible = last_scores(pieces.len() - 1).map(f64::is_finite).collect();
            self.tails.push(open_tail(pieces, is_possible, predecessor));
        }
    }

    fn reset(&mut self) {
        self.tails.clear();
    }
}

/// `best_source` for all lanes at once, back through `rows`. `matrix` is the transposed one.
#[inline(always)]
fn trace_dense<S: Simd>(
    simd: S,
    n: usize,
    matrix: &Matrix,
    sheet: &Sheet,
    rows: Range<usize>,
    current: &mut Octet,
    states: &mut [Octet],
) {
    let links = f64x8::load_array(simd, sheet.bundle.counts(|piece| piece.links));
    let (messages, emissions) = (&sheet.forward.cells[..], &sheet.emissions.cells[..]);
    let mut state = current.load(simd);
    for (row, out) in rows.zip(states).rev() {
        let (mut best, mut best_source) = (f64x8::splat(simd, f64::NEG_INFINITY), state);
        let mut source = f64x8::splat(simd, 0.0);
        let eights = messages[row * n..][..n]
            .chunks(8)
            .zip(emissions[row * n..][..n].chunks(8));
        for (index, (messages, emissions)) in eights.enumerate() {
            for (i, weight) in weights_into(state, matrix.dense_panel(index, n))
                .into_iter()
                .enumerate()
            {
                if let (Some(message), Some(emission)) = (messages.get(i), emissions.get(i)) {
                    let total = message.load(simd) + emission.load(simd) + weight;
                    best_source = total.simd_ge(best).select(source, best_source);
                    (best, source) = (best.max(total), source + 1.0);
                }
            }
        }
        state = links.simd_gt(row as f64).select(best_source, state);
        out.store(state);
    }
    current.store(state);
}

/// The weights from each of a panel's eight states into each lane's `state`.
#[inline(always)]
fn weights_into<S: Simd>(state: f64x8<S>, panel: &[Octet]) -> [f64x8<S>; 8] {
    if panel.len() > 4 {
        return look_up(state.simd, panel, &indices(state));
    }
    // With so few rows, it is quicker to choose among all than to wait for an address.
    let mut weights = [state; 8];
    for (target, row) in panel.iter().enumerate() {
        for (weight, &value) in weights.iter_mut().zip(&row.0) {
            let value = f64x8::splat(state.simd, value);
            *weight = if target == 0 {
                value
            } else {
                state.simd_eq(target as f64).select(value, *weight)
            };
        }
    }
    weights
}

/// Traces back from every state that is `alive` at the end, until one is left.
fn open_tail(
    pieces: &[Piece],
    mut alive: Vec<bool>,
    predecessor: impl Fn(usize, usize, usize) -> usize,
) -> Tail {
    let n = alive.len();
    let mut predecessors = Vec::new();
    let links = pieces
        .iter()
        .enumerate()
        .flat_map(|(lane, piece)| (0..piece.links).map(move |row| (row, lane)));
    for (row, lane) in links.rev() {
        if alive.iter().filter(|&&alive| alive).count() <= 1 {
            break;
        }
        let mut earlier = vec![false; n];
        predecessors.extend(alive.iter().enumerate().map(|(state, &is_alive)| {
            let source = if is_alive {
                predecessor(row, lane, state)
            } else {
                0
            };
            earlier[source] |= is_alive;
            source as u16
        }));
        alive = earlier;
    }
    Tail {
        end: pieces[pieces.len() - 1].end(),
        predecessors,
    }
}
