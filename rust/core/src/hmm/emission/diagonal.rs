//! Gaussians with independent columns.
//!
//! A state's statistics are its weight and then, column by column, three sums over the values that
//! are present: of w, of w (x - mean) and of w (x - mean)². Centring keeps large offsets harmless.

use std::f64::consts::TAU;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{Block, Emission, Level, Scores};
use crate::error::{Result, require};
use crate::hmm::grids::sum;
use crate::simd::octet::Octet;

#[derive(Clone, Copy)]
struct Normal {
    mean: f64,
    /// 1 / sqrt(2 variance)
    steepness: f64,
    log_peak: f64,
}

pub struct DiagonalGaussian {
    normals: Vec<Normal>,
    n_columns: usize,
}

impl DiagonalGaussian {
    /// `variances` has one value for each state, or one for each state and column.
    pub fn new(means: &[f64], variances: &[f64], n_columns: usize) -> Result<Self> {
        let is_spherical = variances.len() * n_columns == means.len();
        require(
            n_columns > 0 && (is_spherical || variances.len() == means.len()),
            "covars does not match means in shape.",
        )?;
        require(
            means.iter().all(|mean| mean.is_finite()),
            "means must be finite.",
        )?;
        require(
            variances
                .iter()
                .all(|v| (f64::MIN_POSITIVE..f64::MAX / TAU).contains(v)),
            "covars must be positive and finite.",
        )?;
        let normal = |(index, &mean)| {
            let variance: f64 = variances[if is_spherical {
                index / n_columns
            } else {
                index
            }];
            Normal {
                mean,
                steepness: (0.5 / variance).sqrt(),
                log_peak: -0.5 * (TAU * variance).ln(),
            }
        };
        Ok(Self {
            normals: means.iter().enumerate().map(normal).collect(),
            n_columns,
        })
    }

    #[inline(always)]
    fn log_densities<S: Simd>(&self, simd: S, x: &Block, has_missing: bool, scores: &mut Block) {
        for (scores, normals) in scores
            .columns_mut()
            .zip(self.normals.chunks_exact(self.n_columns))
        {
            scores.fill(Octet::splat(
                normals.iter().map(|normal| normal.log_peak).sum(),
            ));
            for (column, normal) in x.columns().zip(normals) {
                for (score, x) in scores.iter_mut().zip(column) {
                    let (x, before) = (x.load(simd), score.load(simd));
                    let z = (x - normal.mean) * normal.steepness;
                    let after = (-z).mul_add(z, before);
                    score.store(if has_missing {
                        x.is_nan().select(before - normal.log_peak, after)
                    } else {
                        after
                    });
                }
            }
        }
    }

    #[inline(always)]
    fn add_moments<S: Simd>(&self, simd: S, x: &Block, weights: &Block, statistics: &mut [f64]) {
        let (zero, d) = (f64x8::splat(simd, 0.0), self.n_columns);
        let states = weights.columns().zip(self.normals.chunks_exact(d));
        for ((weights, normals), statistics) in states.zip(statistics.chunks_exact_mut(1 + 3 * d)) {
            statistics[0] += sum(simd, weights);
            for (index, (column, normal)) in x.columns().zip(normals).enumerate() {
                let mut moments = [zero; 3];
                for (x, weight) in column.iter().zip(weights) {
                    let deviation = x.load(simd) - normal.mean;
                    let is_present = deviation.simd_eq(deviation);
                    let (deviation, weight) = (
                        is_present.select(deviation, zero),
                        is_present.select(weight.load(simd), zero),
                    );
                    let weighted = weight * deviation;
                    moments = [
                        moments[0] + weight,
                        moments[1] + weighted,
                        weighted.mul_add(deviation, moments[2]),
                    ];
                }
                for (order, moment) in moments.into_iter().enumerate() {
                    statistics[1 + order * d + index] += moment.reduce_sum();
                }
            }
        }
    }
}

impl Emission for DiagonalGaussian {
    fn n_states(&self) -> usize {
        self.normals.len() / self.n_columns
    }

    fn n_columns(&self) -> usize {
        self.n_columns
    }

    fn evaluate(&self, level: Level, x: &Block, _: Scores, scores: &mut Block) -> Scores {
        dispatch!(level, simd => match x.has_missing(simd) {
            true => self.log_densities(simd, x, true, scores),
            false => self.log_densities(simd, x, false, scores),
        });
        Scores::LogDensities
    }

    fn n_statistics(&self) -> usize {
        self.n_states() * (1 + 3 * self.n_columns)
    }

    fn tally(&self, level: Level, x: &Block, weights: &Block, statistics: &mut [f64]) {
        dispatch!(level, simd => self.add_moments(simd, x, weights, statistics));
    }
}
