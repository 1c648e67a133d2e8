//! Forward-backward: each step's state probabilities given its whole sequence, and the E-step.
//!
//! A backward pass first leaves one message for each bundle of a long sequence. Each bundle is
//! then swept both ways and used up at once, so no lattice is as long as the data.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::arithmetic::{Arithmetic, specialised};
use super::chain::Direction;
use super::grids::{Block, blocks};
use super::matrix::Matrix;
use super::plan::{Piece, Task};
use super::rows::Rows;
use super::sheet::{Blocks, Sheet};
use super::trellis::{Futures, Job, Pass, Trellis};
use crate::error::Result;
use crate::parallel::Workers;

/// Expected counts of first states and of transitions, and what the emission family tallies.
#[derive(Default)]
pub struct Statistics {
    pub starts: Vec<f64>,
    pub transitions: Vec<f64>,
    pub emissions: Vec<f64>,
}

impl Trellis<'_> {
    /// Writes the state probabilities, and returns the log-likelihood of each sequence.
    pub fn posteriors(&self, workers: Workers, out: &mut [f64]) -> Result<Vec<f64>> {
        let mut out = Rows::new(out, self.n_steps(), self.chain.n_states())?;
        let futures = self.futures(workers)?;
        let new_job = |task: &_| Posteriors(out.take(task));
        self.traverse(
            workers,
            Pass::Both(&futures),
            self.plan.tasks(),
            new_job,
            drop,
        )
    }

    /// The E-step: the log-likelihood of each sequence, and the statistics of all.
    pub fn expect(&self, workers: Workers) -> Result<(Vec<f64>, Statistics)> {
        let size = self.emission.n_statistics() + self.chain.transitions().len();
        let trellis = Trellis {
            plan: self.plan.with_statistics(size),
            ..*self
        };
        let futures = trellis.futures(workers)?;
        let mut total = Statistics::default();
        let scores = trellis.traverse(
            workers,
            Pass::Both(&futures),
            trellis.plan.tasks(),
            |_| Statistics::default(),
            |part| total.absorb(part),
        )?;
        Ok((scores, total))
    }

    fn futures(&self, workers: Workers) -> Result<Futures> {
        // Nothing comes before a sequence's first bundle, so that one need not be swept.
        let needed = |task| match task {
            Task::Long(stretch) if !stretch.opens() => Some(Task::Long(stretch)),
            Task::Long(stretch) if stretch.links > self.plan.span => {
                Some(Task::Long(stretch.part(self.plan.span..stretch.links)))
            }
            _ => None,
        };
        let tasks: Vec<_> = self.plan.tasks().filter_map(needed).collect();
        let mut futures = Futures::new();
        if !tasks.is_empty() {
            let in_reverse = tasks.into_iter().rev();
            self.traverse(
                workers,
                Pass::Backward,
                in_reverse,
                |_| Futures::new(),
                |part| futures.extend(part),
            )?;
        }
        Ok(futures)
    }
}

impl Job for Futures {
    fn visit(&mut self, _: &Trellis, sheet: &Sheet, _: &mut Blocks) {
        self.insert(
            sheet.bundle.pieces()[0].start,
            sheet.exit(Direction::Backward),
        );
    }
}

struct Posteriors<'a>(Rows<'a, f64>);

impl Job for Posteriors<'_> {
    fn visit(&mut self, trellis: &Trellis, sheet: &Sheet, [posteriors, ..]: &mut Blocks) {
        let arithmetic = sheet.arithmetic;
        for rows in blocks(sheet.bundle.rows()) {
            specialised!(trellis.level, arithmetic, simd => {
                smooth(simd, arithmetic, sheet, rows.clone(), posteriors, None);
            }; Scaled Logarithmic);
            self.0
                .write(trellis.level, &sheet.bundle, &rows, posteriors);
        }
    }
}

impl Statistics {
    fn absorb(&mut self, part: Self) {
        if self.starts.is_empty() {
            *self = part;
            return;
        }
        let totals = [&mut self.starts, &mut self.transitions, &mut self.emissions];
        for (totals, parts) in
            totals
                .into_iter()
                .zip([part.starts, part.transitions, part.emissions])
        {
            totals
                .iter_mut()
                .zip(parts)
                .for_each(|(total, part)| *total += part);
        }
    }
}

impl Job for Statistics {
    fn visit(
        &mut self,
        trellis: &Trellis,
        sheet: &Sheet,
        [posteriors, x, before, after]: &mut Blocks,
    ) {
        let Trellis {
            level,
            chain,
            emission,
            ..
        } = *trellis;
        let (arithmetic, bundle, n) = (sheet.arithmetic, &sheet.bundle, chain.n_states());
        self.starts.resize(n, 0.0);
        self.transitions.resize(n * n, 0.0);
        self.emissions.resize(emission.n_statistics(), 0.0);
        let matrix = chain.matrix(arithmetic, Direction::Forward);
        let is_product = arithmetic == Arithmetic::Scaled && !matrix.is_sparse();
        for rows in blocks(bundle.rows()) {
            specialised!(level, arithmetic, simd => {
                smooth(simd, arithmetic, sheet, rows.clone(), posteriors, Some((before, after)));
                if !is_product {
                    count_by_entry(simd, arithmetic, matrix, before, after, &mut self.transitions);
                }
            }; Scaled Logarithmic);
            if is_product {
                let (counts, transitions) = (&mut self.transitions[..], chain.transitions());
                before.products(level, after, |i, j, dot| {
                    counts[i * n + j] +=
                        dot * Arithmetic::Scaled.of_probability(transitions[i * n + j]);
                });
            }
            if rows.start == 0 {
                for (lane, _) in bundle
                    .pieces()
                    .iter()
                    .enumerate()
                    .filter(|(_, piece)| piece.opens())
                {
                    for (count, column) in self.starts.iter_mut().zip(posteriors.columns()) {
                        *count += column[0].0[lane];
                    }
                }
            }
            x.reshape(rows.len(), emission.n_columns());
            trellis
                .data
                .observations
                .read(level, &bundle.steps(&rows, Piece::n_steps), x);
            emission.tally(level, x, posteriors, &mut self.emissions);
        }
    }

    fn reset(&mut self) {
        *self = Self::default();
    }
}

/// Fills `posteriors`, with zeros past the end of a lane. With `pair`, also fills two blocks such
/// that before[i] * a[i][j] * after[j] is the probability of going from i to j at that row.
#[inline(always)]
fn smooth<S: Simd>(
    simd: S,
    arithmetic: Arithmetic,
    sheet: &Sheet,
    rows: Range<usize>,
    posteriors: &mut Block,
    mut pair: Option<(&mut Block, &mut Block)>,
) {
    let n = sheet.forward.width;
    let steps = f64x8::load_array(simd, sheet.bundle.counts(Piece::n_steps));
    let links = f64x8::load_array(simd, sheet.bundle.counts(|piece| piece.links));
    let zero = f64x8::splat(simd, arithmetic.zero());
    posteriors.reshape(rows.len(), n);
    if let Some((before, after)) = &mut pair {
        before.reshape(rows.len(), n);
        after.reshape(rows.len(), n);
    }
    let (n_rows, posteriors) = (rows.len(), posteriors.cells_mut());
    let mut pair = pair.map(|(before, after)| {
        (
            &mut before.cells_mut()[..posteriors.len()],
            &mut after.cells_mut()[..posteriors.len()],
        )
    });
    for (i, row) in rows.enumerate() {
        let (is_step, is_link) = (steps.simd_gt(row as f64), links.simd_gt(row as f64));
        let next = (row + 1).min(sheet.bundle.rows() - 1);
        let share = arithmetic.inverse(sheet.overlap(simd, arithmetic, row));
        let unscale = arithmetic.inverse(sheet.backward.scales[next].load(simd));
        let (forward, emissions) = (&sheet.forward.row(row)[..n], &sheet.emissions.row(row)[..n]);
        let (backward, next_backward) = (
            &sheet.backward.row(row)[..n],
            &sheet.backward.row(next)[..n],
        );
        let next_emissions = &sheet.emissions.row(next)[..n];
        for state in 0..n {
            let filtered = arithmetic.times(forward[state].load(simd), emissions[state].load(simd));
            let filtered = arithmetic.times(filtered, share);
            let posterior =
                is_step.select(arithmetic.times(filtered, backward[state].load(simd)), zero);
            posteriors[state * n_rows + i].store(arithmetic.probability(posterior));
            if let Some((before, after)) = &mut pair {
                let ahead = arithmetic.times(
                    next_emissions[state].load(simd),
                    next_backward[state].load(simd),
                );
                before[state * n_rows + i].store(is_link.select(filtered, zero));
                after[state * n_rows + i]
                    .store(is_link.select(arithmetic.times(ahead, unscale), zero));
            }
        }
    }
}

#[inline(always)]
fn count_by_entry<S: Simd>(
    simd: S,
    arithmetic: Arithmetic,
    matrix: &Matrix,
    before: &Block,
    after: &Block,
    counts: &mut [f64],
) {
    for (target, after) in after.columns().enumerate() {
        for (source, weight) in matrix.entries(target) {
            if weight == arithmetic.zero() {
                continue;
            }
            let mut count = f64x8::splat(simd, 0.0);
            for (before, after) in before.column(source).iter().zip(after) {
                let link = arithmetic.times(f64x8::splat(simd, weight), after.load(simd));
                count += arithmetic.probability(arithmetic.times(before.load(simd), link));
            }
            counts[source * matrix.n + target] += count.reduce_sum();
        }
    }
}
