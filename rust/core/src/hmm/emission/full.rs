//! Gaussians with full covariance matrices.
//!
//! A state's statistics are sums of w, of w (x - mean) and of w (x - mean)(x - mean)ᵀ. Missing
//! values take their expectation given the rest of their row, and add their covariance.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::sync::OnceLock;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::cholesky::Whitener;
use super::{Block, Emission, Level, Scores};
use crate::error::{Error, Result, require};
use crate::hmm::grids::sum;
use crate::simd::octet::Octet;

struct Normal {
    mean: Vec<f64>,
    whitener: Whitener,
    log_peak: f64,
    precision: OnceLock<Vec<f64>>,
}

/// For each set of missing columns, the (row, lane) of the steps that lack just those.
type Gaps = BTreeMap<Vec<usize>, Vec<(usize, usize)>>;

pub struct FullGaussian {
    normals: Vec<Normal>,
    n_columns: usize,
}

impl FullGaussian {
    pub fn new(means: &[f64], covariances: &[f64], d: usize) -> Result<Self> {
        require(
            d > 0 && covariances.len() == means.len() * d,
            "covars does not match means in shape.",
        )?;
        require(
            means.iter().all(|mean| mean.is_finite()),
            "means must be finite.",
        )?;
        let normal = |(index, (mean, matrix)): (usize, (&[f64], &[f64]))| {
            let at = |i: usize, j: usize| matrix[i * d + j];
            let mirrors =
                |i, j| (at(i, j) - at(j, i)).abs() <= 1e-5 * at(i, i).sqrt() * at(j, j).sqrt();
            let whitener =
                Whitener::new(d, at).filter(|_| (0..d).all(|i| (0..i).all(|j| mirrors(i, j))));
            let whitener = whitener.ok_or_else(|| {
                Error::Invalid(format!(
                    "Matrix {index} of covars must be symmetric and positive definite."
                ))
            })?;
            let log_peak = whitener.log_determinant() - 0.5 * TAU.ln() * d as f64;
            Ok(Normal {
                mean: mean.to_vec(),
                whitener,
                log_peak,
                precision: OnceLock::new(),
            })
        };
        let normals = means
            .chunks_exact(d)
            .zip(covariances.chunks_exact(d * d))
            .enumerate()
            .map(normal);
        Ok(Self {
            normals: normals.collect::<Result<_>>()?,
            n_columns: d,
        })
    }
}

impl Normal {
    #[inline(always)]
    fn centre<S: Simd>(&self, simd: S, x: &Block, deviations: &mut Block) {
        for ((deviations, column), &mean) in
            deviations.columns_mut().zip(x.columns()).zip(&self.mean)
        {
            for (deviation, x) in deviations.iter_mut().zip(column) {
                deviation.store(x.load(simd) - mean);
            }
        }
    }

    /// Fills in the `missing` columns at `places`. Returns their covariance given the other
    /// columns, and their log-density at the values filled in.
    fn impute(
        &self,
        missing: &[usize],
        places: &[(usize, usize)],
        deviations: &mut Block,
    ) -> (Vec<f64>, f64) {
        let (d, m) = (self.mean.len(), missing.len());
        let precision = self.precision.get_or_init(|| self.whitener.inverse());
        let Some(part) = Whitener::new(m, |i, j| precision[missing[i] * d + missing[j]]) else {
            return (vec![0.0; m * m], 0.0);
        };
        let (covariance, mut pulls) = (part.inverse(), vec![0.0; m]);
        for &(row, lane) in places {
            missing
                .iter()
                .for_each(|&i| deviations.at_mut(row, i).0[lane] = 0.0);
            for (pull, &i) in pulls.iter_mut().zip(missing) {
                *pull = (0..d)
                    .map(|j| precision[i * d + j] * deviations.at(row, j).0[lane])
                    .sum();
            }
            for (weights, &i) in covariance.chunks_exact(m).zip(missing) {
                deviations.at_mut(row, i).0[lane] =
                    weights.iter().zip(&pulls).map(|(a, b)| -a * b).sum();
            }
        }
        (
            covariance,
            -part.log_determinant() - 0.5 * TAU.ln() * m as f64,
        )
    }

    /// Subtracts half the squared Mahalanobis distance from each score.
    #[inline(always)]
    fn subtract_distances<S: Simd>(&self, simd: S, deviations: &Block, scores: &mut [Octet]) {
        const ROWS: usize = 4;
        let last_row = deviations.rows() - 1;
        for (first, scores) in (0..).step_by(ROWS).zip(scores.chunks_mut(ROWS)) {
            let zeros = [f64x8::splat(simd, 0.0); ROWS];
            let mut squares = zeros;
            for i in 0..self.mean.len() {
                let mut whitened = zeros;
                for (&weight, column) in self.whitener.row(i).iter().zip(deviations.columns()) {
                    for (row, z) in (first..).zip(&mut whitened) {
                        *z = column[row.min(last_row)].load(simd).mul_add(weight, *z);
                    }
                }
                for (square, z) in squares.iter_mut().zip(whitened) {
                    *square = z.mul_add(z, *square);
                }
            }
            for (score, square) in scores.iter_mut().zip(squares) {
                let density = square.mul_add(-0.5, score.load(simd));
                score.store(
                    density
                        .is_nan()
                        .select(f64x8::splat(simd, f64::NEG_INFINITY), density),
                );
            }
        }
    }
}

fn gaps(level: Level, x: &Block) -> Gaps {
    let mut gaps = Gaps::new();
    if dispatch!(level, simd => x.has_missing(simd)) {
        for (row, lane) in (0..x.rows()).flat_map(|row| (0..8).map(move |lane| (row, lane))) {
            let missing: Vec<_> = (0..x.width())
                .filter(|&i| x.at(row, i).0[lane].is_nan())
                .collect();
            if !missing.is_empty() {
                gaps.entry(missing).or_default().push((row, lane));
            }
        }
    }
    gaps
}

impl Emission for FullGaussian {
    fn n_states(&self) -> usize {
        self.normals.len()
    }

    fn n_columns(&self) -> usize {
        self.n_columns
    }

    fn evaluate(&self, level: Level, x: &Block, _: Scores, scores: &mut Block) -> Scores {
        let (gaps, mut deviations) = (gaps(level, x), Block::new(x.rows(), x.width()));
        dispatch!(level, simd => for (normal, scores) in self.normals.iter().zip(scores.columns_mut()) {
            normal.centre(simd, x, &mut deviations);
            scores.fill(Octet::splat(normal.log_peak));
            for (missing, places) in &gaps {
                // p(present) = p(present, imputed) / p(imputed | present)
                let (_, log_density) = normal.impute(missing, places, &mut deviations);
                places.iter().for_each(|&(row, lane)| scores[row].0[lane] -= log_density);
            }
            normal.subtract_distances(simd, &deviations, scores);
        });
        Scores::LogDensities
    }

    fn n_statistics(&self) -> usize {
        self.normals.len() * (1 + self.n_columns * (1 + self.n_columns))
    }

    fn tally(&self, level: Level, x: &Block, weights: &Block, statistics: &mut [f64]) {
        let (d, gaps) = (self.n_columns, gaps(level, x));
        let (mut deviations, mut weighted) = (Block::new(x.rows(), d), Block::new(x.rows(), d));
        let states = self.normals.iter().zip(weights.columns());
        for ((normal, weights), statistics) in
            states.zip(statistics.chunks_exact_mut(1 + d + d * d))
        {
            let (sums, scatter) = statistics.split_at_mut(1 + d);
            dispatch!(level, simd => normal.centre(simd, x, &mut deviations));
            for (missing, places) in &gaps {
                let (covariance, _) = normal.impute(missing, places, &mut deviations);
                let weight: f64 = places.iter().map(|&(row, lane)| weights[row].0[lane]).sum();
                let pairs = missing
                    .iter()
                    .flat_map(|i| missing.iter().map(move |j| i * d + j));
                pairs
                    .zip(covariance)
                    .for_each(|(index, value)| scatter[index] += weight * value);
            }
            dispatch!(level, simd => {
                sums[0] += sum(simd, weights);
                for ((weighted, column), total) in weighted.columns_mut().zip(deviations.columns()).zip(&mut sums[1..]) {
                    for ((out, deviation), weight) in weighted.iter_mut().zip(column).zip(weights) {
                        out.store(deviation.load(simd) * weight.load(simd));
                    }
                    *total += sum(simd, weighted);
                }
            });
            weighted.products(level, &deviations, |i, j, dot| scatter[i * d + j] += dot);
        }
    }
}
