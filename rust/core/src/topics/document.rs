//! Inference on one document, held with one row a topic and its words in the lanes.
//!
//! A pass sets `factors[z] = sum_w n[w] β[z][w] / sum_y weights[y] β[y][w]`, so that topic z expects
//! `weights[z] * factors[z]` tokens. For EM the weights are the shares θ, and for variational
//! inference exp(ψ(γ)). A document is passed over dozens of times, which repays transposing it:
//! no lane is padding, and a topic that has died away can simply be skipped.

use fearless_simd::{f32x4, prelude::*};

use super::table::{FLOOR, Layout};
use crate::simd::{
    digamma, exponentiate, four_rows, four_sums, gamma_remainder, lanes_of, row, transpose,
    unrolled, weighted_logs, weighted_sum,
};

/// How much of its last step EM takes again. It halves the passes, and the optimum is the same.
const MOMENTUM: f32 = 0.6;
/// A topic that expects fewer tokens than this, and fewer than it did, is set aside.
const DYING: f32 = 0.03;

/// When to stop passing over a document.
#[derive(Clone, Copy)]
pub struct Patience {
    pub tolerance: f32,
    pub max_passes: usize,
}

pub struct Document<S: Simd> {
    simd: S,
    layout: Layout,
    length: f64,
    counts: Vec<S::f32s>,
    /// One row a topic, each as long as `counts`.
    topics: Vec<S::f32s>,
    probabilities: Vec<S::f32s>,
    /// The topics that passes visit. Weights and factors are in this order.
    active: Vec<u32>,
    pub weights: Vec<S::f32s>,
    factors: Vec<S::f32s>,
}

impl<S: Simd> Document<S> {
    #[inline(always)]
    pub fn new(simd: S, layout: Layout) -> Self {
        let row = vec![S::f32s::splat(simd, 0.0); layout.vectors::<S>()];
        let (counts, topics, probabilities, active) = Default::default();
        Self {
            simd,
            layout,
            length: 0.0,
            counts,
            topics,
            probabilities,
            active,
            weights: row.clone(),
            factors: row,
        }
    }

    /// Takes a document's counts, and for each of them a row of `table`.
    #[inline(always)]
    pub fn load(&mut self, counts: &[f32], table: &[S::f32s], rows: &[u32]) {
        let (lanes, vectors, zero) = (
            S::f32s::LEN,
            self.layout.vectors::<S>(),
            S::f32s::splat(self.simd, 0.0),
        );
        let chunks = counts.len().div_ceil(lanes);
        self.length = counts.iter().map(|&count| f64::from(count)).sum();
        self.counts.clear();
        self.counts.resize(chunks, zero);
        self.probabilities.resize(chunks, zero);
        self.topics
            .resize(self.topics.len().max(chunks * vectors * lanes), zero);
        for (chunk, (counts, rows)) in counts.chunks(lanes).zip(rows.chunks(lanes)).enumerate() {
            self.counts[chunk].as_mut_slice()[..counts.len()].copy_from_slice(counts);
            // Spare lanes repeat the last word, with a count of zero.
            let mut words = [table; 16];
            for (lane, word) in words[..lanes].iter_mut().enumerate() {
                *word = row(table, rows[lane.min(rows.len() - 1)], vectors);
            }
            for (v, out) in self
                .topics
                .chunks_exact_mut(chunks * lanes)
                .take(vectors)
                .enumerate()
            {
                let mut square = [zero; 16];
                for lane in 0..lanes {
                    square[lane] = words[lane][v];
                }
                transpose::<S>(&mut square);
                for lane in 0..lanes {
                    out[lane * chunks + chunk] = square[lane];
                }
            }
        }
        self.activate_all();
    }

    /// EM from the shares in `weights`, until none moves by the tolerance. Returns the shares.
    #[inline(always)]
    pub fn settle_shares(&mut self, alpha: &[S::f32s], patience: Patience) -> Vec<S::f32s> {
        let scale = (self.length + sum::<S>(alpha, self.layout)).recip() as f32;
        let mut shares = self.weights.clone();
        for pass in 0..patience.max_passes {
            self.pass(true);
            let momentum = if pass == 0 { 0.0 } else { MOMENTUM };
            let mut change = S::f32s::splat(self.simd, 0.0);
            let rows = self
                .weights
                .iter_mut()
                .zip(&self.factors)
                .zip(alpha)
                .zip(&mut shares);
            for (((weight, &factor), &alpha), share) in rows {
                // Padding starts at zero and must stay there; a share that fell to zero could not return.
                let next = factor.mul_add(*weight, alpha) * scale;
                let next = weight.simd_gt(0.0).select(next.max(FLOOR), *weight);
                change = change.max((next - *weight).abs());
                *weight = (next - std::mem::replace(share, next))
                    .mul_add(momentum, next)
                    .max(next * 0.5);
            }
            if change.reduce_max() < patience.tolerance {
                break;
            }
        }
        shares
    }

    /// Coordinate ascent on γ from an even spread, until its mean change is below the tolerance.
    ///
    /// Dying topics sit out until the rest have settled. The test is always passed by all.
    #[inline(always)]
    pub fn find_gamma(&mut self, gamma: &mut [S::f32s], alpha: &[S::f32s], patience: Patience) {
        let share = (self.length / self.layout.n_topics as f64) as f32;
        for (gamma, &alpha) in gamma.iter_mut().zip(alpha) {
            *gamma = alpha.simd_gt(0.0).select(alpha + share, alpha);
        }
        let (limit, dying) = (self.limit(patience), DYING.min(share / 2.0));
        let (mut live, mut live_alpha) = (gamma.to_vec(), alpha.to_vec());
        let mut is_whole = true;
        for pass in 1..=patience.max_passes {
            let vectors = self.active.len().div_ceil(S::f32s::LEN);
            let (change, n_alive) = self.step(&mut live[..vectors], &live_alpha[..vectors], dying);
            let is_over = change < limit || pass == patience.max_passes;
            if !is_over && (n_alive == 0 || 4 * n_alive.next_multiple_of(4) > 3 * self.active.len())
            {
                continue;
            }
            for (slot, &topic) in self.active.iter().enumerate() {
                *lane::<S>(gamma, topic as usize) = *lane::<S>(&mut live, slot);
            }
            if !is_over {
                self.keep_alive(&mut live, &mut live_alpha);
                is_whole = false;
            } else if std::mem::replace(&mut is_whole, true) {
                break;
            } else {
                self.activate_all();
                live.copy_from_slice(gamma);
                live_alpha.copy_from_slice(alpha);
            }
        }
    }

    /// The same ascent from the γ given, and on every topic, so that it cannot lower the bound.
    #[inline(always)]
    pub fn improve_gamma(&mut self, gamma: &mut [S::f32s], alpha: &[S::f32s], patience: Patience) {
        for _ in 0..patience.max_passes {
            if self.step(gamma, alpha, 0.0).0 < self.limit(patience) {
                break;
            }
        }
    }

    /// The document's part of the variational bound, less the terms in α alone.
    ///
    /// Leaves the `weights` of this γ in place, and sets `logs` to E[ln θ].
    #[inline(always)]
    pub fn bound(&mut self, gamma: &[S::f32s], alpha: &[S::f32s], logs: &mut [S::f32s]) -> f64 {
        let Self { simd, layout, .. } = *self;
        let total = S::f32s::splat(simd, sum::<S>(gamma, layout) as f32);
        let (total_log, total_remainder) = (digamma::<S>(total)[0], gamma_remainder::<S>(total)[0]);
        let scale = f64::from(self.weigh(gamma)) - f64::from(total_log);
        self.pass(false);
        let tokens = weighted_logs(
            simd,
            self.counts
                .iter()
                .copied()
                .zip(self.probabilities.iter().copied()),
        ) + self.length * scale;
        for v in 0..gamma.len() {
            logs[v] = digamma::<S>(gamma[v]) - total_log;
            self.factors[v] = alpha[v].mul_add(logs[v], gamma_remainder::<S>(gamma[v]));
        }
        tokens + sum::<S>(&self.factors, layout) - f64::from(total_remainder)
    }

    fn limit(&self, patience: Patience) -> f32 {
        patience.tolerance * self.layout.n_topics as f32
    }

    /// One update of γ. Returns its total change and the number of topics that are not dying,
    /// and leaves the factors of those at one and the others' at zero.
    #[inline(always)]
    fn step(&mut self, gamma: &mut [S::f32s], alpha: &[S::f32s], dying: f32) -> (f32, usize) {
        self.weigh(gamma);
        self.pass(true);
        let zero = S::f32s::splat(self.simd, 0.0);
        let (mut change, mut alive) = (zero, zero);
        for (((gamma, &alpha), &weight), factor) in gamma
            .iter_mut()
            .zip(alpha)
            .zip(&self.weights)
            .zip(&mut self.factors)
        {
            let tokens = *factor * weight;
            let growth = (tokens + alpha) - std::mem::replace(gamma, tokens + alpha);
            *factor = (tokens.simd_gt(dying) | growth.simd_gt(1e-6)).select(zero + 1.0, zero);
            change += growth.abs();
            alive += *factor;
        }
        (change.reduce_sum(), alive.reduce_sum() as usize)
    }

    /// Narrows the active topics, and both rows, to those that `step` found alive.
    #[inline(always)]
    fn keep_alive(&mut self, gamma: &mut [S::f32s], alpha: &mut [S::f32s]) {
        let mut kept = 0;
        for slot in 0..self.active.len() {
            self.active[kept] = self.active[slot];
            *lane::<S>(gamma, kept) = *lane::<S>(gamma, slot);
            *lane::<S>(alpha, kept) = *lane::<S>(alpha, slot);
            kept += *lane::<S>(&mut self.factors, slot) as usize;
        }
        self.active.truncate(kept);
        for slot in kept..kept.next_multiple_of(S::f32s::LEN) {
            (*lane::<S>(gamma, slot), *lane::<S>(alpha, slot)) = (0.0, 0.0);
        }
    }

    fn activate_all(&mut self) {
        self.active.clear();
        self.active.extend(0..self.layout.n_topics as u32);
    }

    /// Sets the weights to exp(ψ(γ)) over the largest of them, whose logarithm it returns.
    #[inline(always)]
    fn weigh(&mut self, gamma: &[S::f32s]) -> f32 {
        let weights = &mut self.weights[..gamma.len()];
        for (weight, &gamma) in weights.iter_mut().zip(gamma) {
            *weight = digamma::<S>(gamma);
        }
        exponentiate::<S>(weights)
    }

    /// Sets each word's probability under the weights and, if `with_factors`, the factors.
    #[inline(always)]
    fn pass(&mut self, with_factors: bool) {
        let Self {
            simd,
            counts,
            topics,
            probabilities,
            active,
            weights,
            factors,
            ..
        } = self;
        let (simd, chunks) = (*simd, counts.len() as u32 as usize);
        // Not inlined into its many callers, since it is compiled several times over.
        simd.vectorize(#[inline(always)] || {
            // A short document's probabilities stay in registers.
            let mut few = [S::f32s::splat(simd, 0.0); 4];
            unrolled!(chunks => {
                let sums = if chunks <= few.len() { &mut few[..chunks] } else { &mut probabilities[..chunks] };
                mix(simd, topics, active, weights, sums);
                if with_factors {
                    for j in 0..chunks {
                        sums[j] = counts[j] / sums[j];
                    }
                    gather(simd, topics, active, sums, factors);
                } else if chunks <= few.len() {
                    probabilities.copy_from_slice(&few[..chunks]);
                }
            })
        });
    }
}

/// Sets `sums` to the active rows of `topics`, weighted and added up.
#[inline(always)]
fn mix<S: Simd>(
    simd: S,
    topics: &[S::f32s],
    active: &[u32],
    weights: &[S::f32s],
    sums: &mut [S::f32s],
) {
    sums.fill(S::f32s::splat(simd, 0.0));
    for (active, weights) in active.chunks(S::f32s::LEN).zip(weights) {
        for (active, &weights) in active.chunks(4).zip(weights.as_slice().as_chunks().0) {
            let [a, b, c, d] = four_rows(topics, four(active), sums.len());
            for j in 0..sums.len() {
                sums[j] +=
                    weighted_sum::<S>([a[j], b[j], c[j], d[j]], f32x4::load_array(simd, weights));
            }
        }
    }
}

/// Sets `factors` to each active row of `topics` times `ratios`.
#[inline(always)]
fn gather<S: Simd>(
    simd: S,
    topics: &[S::f32s],
    active: &[u32],
    ratios: &[S::f32s],
    factors: &mut [S::f32s],
) {
    let zero = S::f32s::splat(simd, 0.0);
    for (active, factors) in active.chunks(S::f32s::LEN).zip(factors) {
        *factors = zero;
        for (active, factors) in active
            .chunks(4)
            .zip(factors.as_mut_slice().as_chunks_mut().0)
        {
            let rows = four_rows(topics, four(active), ratios.len());
            let mut sums = [zero; 4];
            for j in 0..ratios.len() {
                for i in 0..4 {
                    sums[i] = rows[i][j].mul_add(ratios[j], sums[i]);
                }
            }
            *factors = four_sums(simd, sums).to_array();
        }
    }
}

/// Up to four topics, filled up with the first. A filler's weight is the floor, and stays there.
#[inline(always)]
fn four(topics: &[u32]) -> [u32; 4] {
    topics
        .first_chunk()
        .copied()
        .unwrap_or_else(|| std::array::from_fn(|i| *topics.get(i).unwrap_or(&topics[0])))
}

#[inline(always)]
fn lane<S: Simd>(row: &mut [S::f32s], index: usize) -> &mut f32 {
    &mut row[index / S::f32s::LEN].as_mut_slice()[index % S::f32s::LEN]
}

/// The sum of a row without its padding.
#[inline(always)]
fn sum<S: Simd>(row: &[S::f32s], layout: Layout) -> f64 {
    lanes_of::<S>(row).take(layout.n_topics).sum()
}
