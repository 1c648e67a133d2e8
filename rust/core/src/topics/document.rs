//! Inference on one document, whose words' rows are copied together because every pass reads them.
//!
//! EM and variational inference share the pass, `counts[z] = weights[z] * factors[z]`, and differ
//! in the weights: the shares θ for one, and exp(ψ(γ)) for the other.

use std::slice::ChunksExactMut;

use fearless_simd::prelude::*;

use super::mixing::{Quad, add_factors, push_quads};
use super::table::{FLOOR, Layout};
use crate::simd::{LogSum, digamma, exponentiate, gamma_remainder, lanes_of, unrolled};
use crate::sparse::Row;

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
    positions: Vec<u32>,
    quads: Vec<Quad>,
    words: Vec<S::f32s>,
    pub weights: Vec<S::f32s>,
    factors: Vec<S::f32s>,
}

impl<S: Simd> Document<S> {
    #[inline(always)]
    pub fn new(simd: S, layout: Layout) -> Self {
        let row = vec![S::f32s::splat(simd, 0.0); layout.vectors::<S>()];
        let (positions, quads, words) = Default::default();
        Self {
            simd,
            layout,
            length: 0.0,
            positions,
            quads,
            words,
            weights: row.clone(),
            factors: row,
        }
    }

    /// Takes a document's counts, and returns its words' rows for the caller to fill.
    #[inline(always)]
    pub fn load(&mut self, values: &[f32]) -> ChunksExactMut<'_, S::f32s> {
        self.positions
            .extend(self.positions.len() as u32..values.len() as u32);
        let entries = Row {
            columns: &self.positions[..values.len()],
            values,
        };
        self.length = entries.total();
        self.quads.clear();
        push_quads(&mut self.quads, 0, entries);
        let vectors = self.layout.vectors::<S>();
        self.words
            .resize(values.len() * vectors, S::f32s::splat(self.simd, 0.0));
        self.words.chunks_exact_mut(vectors)
    }

    /// EM on the shares in `weights`, until none moves by the tolerance.
    ///
    /// The counts and `alpha` must add up to one.
    #[inline(always)]
    pub fn settle_shares(&mut self, alpha: &[S::f32s], patience: Patience) {
        let (vectors, zero) = (self.layout.vectors::<S>(), S::f32s::splat(self.simd, 0.0));
        unrolled!(vectors => for _ in 0..patience.max_passes {
            self.pass(vectors, None);
            let mut change = zero;
            for ((share, &factor), &alpha) in self.weights.iter_mut().zip(&self.factors).zip(&alpha[..vectors]) {
                let next = factor.mul_add(*share, alpha).max(FLOOR);
                change = change.max((next - std::mem::replace(share, next)).abs());
            }
            if change.reduce_max() < patience.tolerance {
                break;
            }
        });
    }

    /// Sets γ to the prior plus an even share of the tokens.
    #[inline(always)]
    pub fn spread_evenly(&self, gamma: &mut [S::f32s], alpha: &[S::f32s]) {
        let share = (self.length / self.layout.n_topics as f64) as f32;
        for (gamma, &alpha) in gamma.iter_mut().zip(alpha) {
            *gamma = alpha.simd_gt(0.0).select(alpha + share, alpha);
        }
    }

    /// Coordinate ascent on γ, until its mean change is below the tolerance.
    #[inline(always)]
    pub fn settle_gamma(&mut self, gamma: &mut [S::f32s], alpha: &[S::f32s], patience: Patience) {
        let (vectors, zero) = (self.layout.vectors::<S>(), S::f32s::splat(self.simd, 0.0));
        unrolled!(vectors => for _ in 0..patience.max_passes {
            let (gamma, alpha) = (&mut gamma[..vectors], &alpha[..vectors]);
            self.weigh(gamma);
            self.pass(vectors, None);
            let (weights, factors) = (&self.weights[..vectors], &self.factors[..vectors]);
            let mut change = zero;
            for v in 0..vectors {
                let next = factors[v].mul_add(weights[v], alpha[v]);
                change += (next - std::mem::replace(&mut gamma[v], next)).abs();
            }
            if change.reduce_sum() < patience.tolerance * self.layout.n_topics as f32 {
                break;
            }
        });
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
        let mut likelihood = LogSum::new();
        self.pass(gamma.len(), Some(&mut likelihood));
        for v in 0..gamma.len() {
            logs[v] = digamma::<S>(gamma[v]) - total_log;
            self.factors[v] = alpha[v].mul_add(logs[v], gamma_remainder::<S>(gamma[v]));
        }
        likelihood.total(simd) + self.length * scale + sum::<S>(&self.factors, layout)
            - f64::from(total_remainder)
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

    #[inline(always)]
    fn pass(&mut self, vectors: usize, likelihood: Option<&mut LogSum>) {
        let factors = &mut self.factors[..vectors];
        factors.fill(S::f32s::splat(self.simd, 0.0));
        add_factors(
            self.simd,
            vectors,
            &self.quads,
            [&self.weights[..vectors], &self.words],
            factors,
            likelihood,
        );
    }
}

/// The sum of a row without its padding.
#[inline(always)]
fn sum<S: Simd>(row: &[S::f32s], layout: Layout) -> f64 {
    lanes_of::<S>(row).take(layout.n_topics).sum()
}
