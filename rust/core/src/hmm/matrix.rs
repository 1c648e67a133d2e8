//! The transition matrix, and its product with a message: out[j] = sum_i x[i] * a[i][j].
//!
//! A panel is eight targets j with a list of entries. An entry has one weight for each target, and
//! in a sparse matrix one source i for each. Both products add a target's terms in the same order,
//! so they give the same bits.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::arithmetic::{Arithmetic, Sum};
use super::grids::lanes_of_f64;
use crate::simd::octet::Octet;

/// A sparse entry costs about this many dense ones.
const SPARSE_COST: usize = 3;

pub(super) struct Matrix {
    pub n: usize,
    weights: Vec<Octet>,
    /// Empty if the matrix is dense, in which case entry i of each panel has source i.
    sources: Vec<[u16; 8]>,
    panels: Vec<Range<usize>>,
}

impl Matrix {
    pub fn new(
        n: usize,
        arithmetic: Arithmetic,
        probability: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let probability = |source, target| {
            if target < n {
                probability(source, target)
            } else {
                0.0
            }
        };
        let n_panels = n.div_ceil(8);
        if n_panels > 1 {
            let sparse = Self::sparse(n, arithmetic, probability);
            if sparse.weights.len() * SPARSE_COST < n * n_panels {
                return sparse;
            }
        }
        let mut weights = vec![Octet::splat(arithmetic.zero()); n * n_panels];
        for source in 0..n {
            for target in 0..n {
                weights[target / 8 * n + source].0[target % 8] =
                    arithmetic.of_probability(probability(source, target));
            }
        }
        Self {
            n,
            weights,
            sources: Vec::new(),
            panels: Vec::new(),
        }
    }

    /// Stops early, with too many entries, if the matrix proves dense.
    fn sparse(n: usize, arithmetic: Arithmetic, probability: impl Fn(usize, usize) -> f64) -> Self {
        let (mut weights, mut sources, mut panels) = (Vec::new(), Vec::new(), Vec::new());
        for first_target in (0..n).step_by(8) {
            let first_entry = weights.len();
            if first_entry * SPARSE_COST >= n * n.div_ceil(8) {
                break;
            }
            for lane in 0..8 {
                let column =
                    (0..n).map(|source| (source, probability(source, first_target + lane)));
                for (entry, (source, p)) in (first_entry..).zip(column.filter(|&(_, p)| p > 0.0)) {
                    if entry == weights.len() {
                        weights.push(Octet::splat(arithmetic.zero()));
                        sources.push([0; 8]);
                    }
                    weights[entry].0[lane] = arithmetic.of_probability(p);
                    sources[entry][lane] = source as u16;
                }
            }
            panels.push(first_entry..weights.len());
        }
        Self {
            n,
            weights,
            sources,
            panels,
        }
    }

    #[inline(always)]
    pub fn is_sparse(&self) -> bool {
        !self.sources.is_empty()
    }

    /// A row of weights for each of the `n` sources. The caller may know `n` as a constant.
    #[inline(always)]
    pub fn dense_panel(&self, panel: usize, n: usize) -> &[Octet] {
        &self.weights[panel * n..][..n]
    }

    /// Every stored (source, weight) of a target. Some weights are zero.
    #[inline(always)]
    pub fn entries(&self, target: usize) -> impl Iterator<Item = (usize, f64)> {
        let (panel, lane) = (target / 8, target % 8);
        let dense = panel * self.n..(panel + 1) * self.n;
        let entries = self.panels.get(panel).unwrap_or(&dense).clone();
        entries.enumerate().map(move |(position, entry)| {
            let source = self
                .sources
                .get(entry)
                .map_or(position, |sources| sources[lane].into());
            (source, self.weights[entry].0[lane])
        })
    }

    /// The product for eight messages, one in each lane, times `factor`.
    #[inline(always)]
    pub fn times_eight<S: Simd>(
        &self,
        arithmetic: Arithmetic,
        x: &[Octet],
        factor: f64x8<S>,
        out: &mut [Octet],
    ) {
        // As many sums as fill eight registers. Those in logarithms need more room, and no help.
        let tile = if arithmetic == Arithmetic::Logarithmic {
            2
        } else {
            lanes_of_f64(factor.simd)
        };
        for (index, out) in out.chunks_mut(tile).enumerate() {
            match out.len() {
                5.. if tile == 8 => self.tile::<S, 8>(arithmetic, index * tile, x, factor, out),
                3.. if tile >= 4 => self.tile::<S, 4>(arithmetic, index * tile, x, factor, out),
                _ => self.tile::<S, 2>(arithmetic, index * tile, x, factor, out),
            }
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const TILE: usize>(
        &self,
        arithmetic: Arithmetic,
        first_target: usize,
        x: &[Octet],
        factor: f64x8<S>,
        out: &mut [Octet],
    ) {
        let (simd, n) = (factor.simd, x.len());
        let (panel, first_lane) = (first_target / 8, first_target % 8 / TILE * TILE);
        let mut sums = [arithmetic.empty_sum(simd); TILE];
        if n > 8 && self.is_sparse() {
            let entries = self.panels[panel].clone();
            let entries = self.weights[entries.clone()]
                .iter()
                .zip(&self.sources[entries]);
            for (position, (weights, sources)) in entries.enumerate() {
                for (i, sum) in sums.iter_mut().enumerate() {
                    let x = x[usize::from(sources[first_lane + i])].load(simd);
                    let weight = f64x8::splat(simd, weights.0[first_lane + i]);
                    add_term(arithmetic, position, sum, x, weight);
                }
            }
        } else {
            for (weights, x) in self.dense_panel(panel, n).iter().zip(x) {
                for (i, sum) in sums.iter_mut().enumerate() {
                    let weight = f64x8::splat(simd, weights.0[first_lane + i]);
                    arithmetic.add_product(sum, x.load(simd), weight);
                }
            }
        }
        for (i, sum) in sums.into_iter().enumerate() {
            if let Some(out) = out.get_mut(i) {
                out.store(arithmetic.times(arithmetic.total(sum), factor));
            }
        }
    }

    /// The product for one message, with its states in the lanes, times `factor`.
    #[inline(always)]
    pub fn times_one<S: Simd>(
        &self,
        arithmetic: Arithmetic,
        x: &[Octet],
        factor: f64x8<S>,
        out: &mut [Octet],
    ) {
        let simd = factor.simd;
        let x: &[f64] = bytemuck::cast_slice(x);
        if self.is_sparse() {
            for (out, entries) in out.iter_mut().zip(&self.panels) {
                let mut sum = arithmetic.empty_sum(simd);
                for entry in entries.clone() {
                    let sources = &self.sources[entry];
                    let first = sources[0];
                    // In a banded matrix the sources lie side by side.
                    let x = match *sources == std::array::from_fn(|lane| first + lane as u16) {
                        true => f64x8::from_slice(simd, &x[first.into()..][..8]),
                        false => f64x8::from_fn(simd, |lane| x[usize::from(sources[lane])]),
                    };
                    add_term(
                        arithmetic,
                        entry - entries.start,
                        &mut sum,
                        x,
                        self.weights[entry].load(simd),
                    );
                }
                out.store(arithmetic.times(arithmetic.total(sum), factor));
            }
            return;
        }
        let group = if arithmetic == Arithmetic::Logarithmic {
            1
        } else {
            lanes_of_f64(simd)
        };
        for (out, weights) in out
            .chunks_mut(group)
            .zip(self.weights.chunks(group * self.n))
        {
            let x = &x[..self.n];
            match out.len() {
                5.. if group == 8 => panels::<S, 8>(arithmetic, weights, x, factor, out),
                3.. if group >= 4 => panels::<S, 4>(arithmetic, weights, x, factor, out),
                2.. if group >= 2 => panels::<S, 2>(arithmetic, weights, x, factor, out),
                _ => panels::<S, 1>(arithmetic, weights, x, factor, out),
            }
        }
    }
}

#[inline(always)]
fn add_term<S: Simd>(
    arithmetic: Arithmetic,
    position: usize,
    sum: &mut Sum<S>,
    x: f64x8<S>,
    weight: f64x8<S>,
) {
    if position == 0 && arithmetic == Arithmetic::Logarithmic {
        *sum = arithmetic.sum_of_product(x, weight);
    } else {
        arithmetic.add_product(sum, x, weight);
    }
}

/// Up to `COUNT` dense panels at once, so that their sums do not wait for each other.
#[inline(always)]
fn panels<S: Simd, const COUNT: usize>(
    arithmetic: Arithmetic,
    weights: &[Octet],
    x: &[f64],
    factor: f64x8<S>,
    out: &mut [Octet],
) {
    let (simd, n) = (factor.simd, x.len());
    let mut panels = [&weights[..n]; COUNT];
    for (i, panel) in panels.iter_mut().enumerate() {
        *panel = &weights[i.min(out.len() - 1) * n..][..n];
    }
    let mut sums = [arithmetic.empty_sum(simd); COUNT];
    for (source, &x) in x.iter().enumerate() {
        for (sum, panel) in sums.iter_mut().zip(panels) {
            arithmetic.add_product(sum, f64x8::splat(simd, x), panel[source].load(simd));
        }
    }
    for (i, sum) in sums.into_iter().enumerate() {
        if let Some(out) = out.get_mut(i) {
            out.store(arithmetic.times(arithmetic.total(sum), factor));
        }
    }
}
