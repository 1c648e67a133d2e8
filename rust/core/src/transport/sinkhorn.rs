//! Transport with an entropy term (Cuturi 2013), stable at any regularisation.
//!
//! The plan is a kernel exp((u[i] + v[j] - cost) / reg) with its rows and columns scaled. Rows are
//! scaled to fit exactly, which leaves a smooth convex function of the columns' log scales. L-BFGS
//! minimises that, with Sinkhorn's own step as its first guess. Large scales are moved into the
//! potentials (Schmitzer 2019), and a sharp problem starts from the exact solution's.

use std::collections::VecDeque;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::exact::solve;
use super::ground::{Ground, each_row};
use super::masses::{Balance, Masses};
use crate::buffer::Buffer;
use crate::error::Result;
use crate::parallel::Workers;
use crate::room::room_for;
use crate::simd::octet::{self, Octet};

/// If costs span more than this many times `reg`, the exact potentials are the better start.
const SHARP: f64 = 1000.0;
/// No log scale changes by more than this in a step, or passes `LARGEST_SCALE` for long.
const LONGEST_STEP: f64 = 20.0;
const LARGEST_SCALE: f64 = 100.0;
const WIDE: usize = 64;
const MEMORY: usize = 12;
/// Entries below the exponential of this are zero, since denormal products are slow.
const NEGLIGIBLE: f64 = -400.0;
const TASK_ENTRIES: usize = 1 << 18;

pub struct Entropic {
    /// Without the entropy term, for each unit of mass.
    pub cost: f64,
    /// The share of the mass by which the plan misses the sinks' masses.
    pub error: f64,
}

pub fn sinkhorn(
    workers: Workers,
    level: Level,
    ground: &dyn Ground,
    (a, b, balance): (&[f64], &[f64], Balance),
    reg: f64,
    (tolerance, most_passes): (f64, usize),
) -> Result<Entropic> {
    room_for(a.len() + b.len(), 8 * (2 * MEMORY + 16))?;
    let masses = Masses::new(a, b, balance)?;
    // The search is over the columns' scales, so those should be the fewer.
    if b.len() > WIDE * a.len() {
        let stop = (tolerance, most_passes);
        return sinkhorn(
            workers,
            level,
            &*ground.transposed()?,
            (b, a, balance),
            reg,
            stop,
        );
    }
    let shares: Vec<_> = masses
        .units
        .iter()
        .map(|&units| units as f64 / masses.moved as f64)
        .collect();
    let ((a, b), selected) = (
        shares.split_at(masses.shape.0),
        (masses.shape != ground.shape())
            .then(|| ground.select(&masses.kept[0], &masses.kept[1]))
            .transpose()?,
    );
    let ground = selected.as_deref().unwrap_or(ground);
    let (mut least, mut most) = (f64::INFINITY, f64::NEG_INFINITY);
    each_row(ground, 0..a.len(), |_, costs| {
        for &cost in costs {
            (least, most) = (
                if cost < least { cost } else { least },
                if cost > most { cost } else { most },
            );
        }
    });
    let mut potentials = vec![0.0; b.len()];
    if most - least >= SHARP * reg || !most.is_finite() {
        let plan = solve(workers, level, ground, a, b, Balance::Normalize)?;
        // The entropy of a plan is bounded, and so is what it can add to the cost.
        if reg * (a.len().min(b.len()) as f64).ln() <= tolerance.max(1e-12) * plan.distance.abs() {
            return Ok(Entropic {
                cost: plan.distance,
                error: 0.0,
            });
        }
        [_, potentials] = plan.potentials(level, ground, Balance::Normalize);
    }
    let entries = Buffer::zeros(a.len(), b.len().div_ceil(8))?;
    let mut kernel = Kernel {
        workers,
        level,
        ground,
        a,
        b,
        reg,
        potentials,
        entries,
        passes: 0,
    };
    kernel.minimise(tolerance, most_passes)
}

struct Kernel<'a> {
    workers: Workers<'a>,
    level: Level,
    ground: &'a dyn Ground,
    a: &'a [f64],
    b: &'a [f64],
    reg: f64,
    /// The sinks'. Each source's is such that its row's largest entry is one.
    potentials: Vec<f64>,
    entries: Buffer<Octet>,
    passes: usize,
}

/// The function at some log scales.
struct Point {
    scales: Vec<f64>,
    value: f64,
    /// What each sink receives, less its mass.
    gradient: Vec<f64>,
}

fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

fn plus(x: &[f64], factor: f64, y: &[f64]) -> Vec<f64> {
    x.iter().zip(y).map(|(x, y)| x + factor * y).collect()
}

fn longest(x: &[f64]) -> f64 {
    x.iter().fold(0.0, |longest, x| x.abs().max(longest))
}

fn octets(numbers: impl ExactSizeIterator<Item = f64>, filler: f64) -> Vec<Octet> {
    let mut octets = vec![Octet::splat(filler); numbers.len().div_ceil(8)];
    numbers
        .enumerate()
        .for_each(|(at, number)| octets[at / 8].0[at % 8] = number);
    octets
}

impl Kernel<'_> {
    fn minimise(&mut self, tolerance: f64, most_passes: usize) -> Result<Entropic> {
        let start: Vec<_> = self.b.iter().map(|share| share.ln()).collect();
        self.rebuild(&start)?;
        let mut point = self.evaluate(vec![0.0; self.b.len()])?;
        let error = |point: &Point| {
            point
                .gradient
                .iter()
                .map(|excess| excess.abs())
                .sum::<f64>()
        };
        let (mut history, mut stride) = (VecDeque::new(), 1.0_f64);
        while error(&point) > tolerance && self.passes < most_passes {
            let mut direction = self.direction(&point, &history);
            if dot(&direction, &point.gradient) >= -1e-12 * error(&point).powi(2) {
                history.clear();
                direction = self.direction(&point, &history);
            }
            let slope = dot(&direction, &point.gradient);
            let mut length = stride.min(LONGEST_STEP / longest(&direction));
            let next = loop {
                let next = self.evaluate(plus(&point.scales, length, &direction))?;
                // Near the minimum the values agree to rounding, and only the slope can tell.
                let new_slope = dot(&direction, &next.gradient);
                let is_lower = next.value <= point.value + 1e-4 * length * slope;
                let is_flatter = new_slope <= -0.8 * slope && next.value <= point.value + 1e-12;
                if is_lower || is_flatter || self.passes >= most_passes {
                    break next;
                }
                length *= (slope / (slope - new_slope)).clamp(0.1, 0.5);
            };
            let (step, change) = (
                plus(&next.scales, -1.0, &point.scales),
                plus(&next.gradient, -1.0, &point.gradient),
            );
            let curvature = dot(&step, &change);
            // Where the function is flat, Sinkhorn's steps are tiny, so each is twice the last.
            stride = if curvature < 0.1 * (length * slope).abs() {
                (2.0 * length).max(1.0)
            } else {
                1.0
            };
            if length > 1e-3 && curvature > 1e-10 * (length * slope).abs() {
                history.truncate(MEMORY - 1);
                history.push_front((step, change, curvature));
            } else {
                history.clear();
            }
            point = next;
            if longest(&point.scales) > LARGEST_SCALE {
                self.rebuild(&point.scales)?;
                point = self.evaluate(vec![0.0; self.b.len()])?;
            }
        }
        Ok(Entropic {
            cost: self.cost(&point.scales),
            error: error(&point),
        })
    }

    /// The two loops of L-BFGS, over (step, change of gradient, their product), latest first.
    fn direction(&self, point: &Point, history: &VecDeque<(Vec<f64>, Vec<f64>, f64)>) -> Vec<f64> {
        let (mut direction, mut weights) =
            (plus(&point.gradient, -2.0, &point.gradient), Vec::new());
        for (step, change, curvature) in history {
            weights.push(dot(step, &direction) / curvature);
            direction = plus(&direction, -weights[weights.len() - 1], change);
        }
        // This alone would give Sinkhorn's step, the log of a mass over what its sink receives.
        let inverse: Vec<_> = point
            .gradient
            .iter()
            .zip(self.b)
            .map(|(excess, share)| {
                let ratio = (excess / share).max(-1.0 + 1e-9);
                if ratio.abs() < 1e-3 {
                    1.0 / share
                } else {
                    ratio.ln_1p() / ratio / share
                }
            })
            .collect();
        let stretch = history.front().map_or(1.0, |(_, change, curvature)| {
            curvature
                / change
                    .iter()
                    .zip(&inverse)
                    .map(|(x, inverse)| x * x * inverse)
                    .sum::<f64>()
        });
        direction
            .iter_mut()
            .zip(inverse)
            .for_each(|(x, inverse)| *x *= stretch * inverse);
        for ((step, change, curvature), weight) in history.iter().zip(weights).rev() {
            direction = plus(
                &direction,
                weight - dot(change, &direction) / curvature,
                step,
            );
        }
        // What all have in common changes nothing. The rest is limited one by one, or a sink with
        // next to no mass would hold back all the others.
        let common = dot(&direction, self.b);
        direction
            .into_iter()
            .map(|x| (x - common).clamp(-LONGEST_STEP, LONGEST_STEP))
            .collect()
    }

    /// Moves `scales` into the potentials.
    fn rebuild(&mut self, scales: &[f64]) -> Result<()> {
        self.potentials = plus(&self.potentials, self.reg, scales);
        let (ground, level, reg, width) =
            (self.ground, self.level, self.reg, self.b.len().div_ceil(8));
        let (potentials, each) = (&self.potentials, TASK_ENTRIES.div_ceil(8 * width));
        let workers = self.workers.for_steps(8 * self.entries.len());
        workers.map(self.entries.chunks_mut(each * width).enumerate(), |(task, entries)| {
            let rows = task * each..task * each + entries.len() / width;
            dispatch!(level, simd => each_row(ground, rows, #[inline(always)] |row, costs| {
                let entries = &mut entries[row % each * width..][..width];
                entries[width - 1] = Octet::splat(f64::NEG_INFINITY);
                let gains: &mut [f64] = bytemuck::cast_slice_mut(entries);
                for (gain, (potential, cost)) in gains.iter_mut().zip(potentials.iter().zip(costs)) {
                    *gain = potential - cost;
                }
                let mut best = entries[0].load(simd);
                for gains in &*entries {
                    best = best.max(gains.load(simd));
                }
                let (best, zero) = (best.reduce_max(), f64x8::splat(simd, 0.0));
                for entry in entries {
                    let exponent = (entry.load(simd) - best) / reg;
                    entry.store(exponent.simd_gt(NEGLIGIBLE).select(octet::exp(exponent), zero));
                }
            }));
        }).map(drop)
    }

    /// One pass over the kernel: each row is used both ways while it is in the cache.
    fn evaluate(&mut self, scales: Vec<f64>) -> Result<Point> {
        self.passes += 1;
        let factors = octets(scales.iter().map(|scale| scale.exp()), 0.0);
        let (level, width, each) = (
            self.level,
            factors.len(),
            TASK_ENTRIES.div_ceil(8 * factors.len()).max(32),
        );
        let tasks = self.entries.chunks(each * width).zip(self.a.chunks(each));
        let parts = self.workers.for_steps(4 * self.entries.len()).map(tasks, |(entries, a)| {
            let (mut received, mut value) = (vec![Octet::default(); width], 0.0);
            dispatch!(level, simd => for (row, share) in entries.chunks_exact(width).zip(a) {
                let mut sums = [f64x8::splat(simd, 0.0); 4];
                for (entry, factor) in row.iter().zip(&factors) {
                    sums = [sums[1], sums[2], sums[3], entry.load(simd).mul_add(factor.load(simd), sums[0])];
                }
                let sum = (sums[0] + sums[1] + (sums[2] + sums[3])).reduce_sum();
                if sum == 0.0 {
 continue; // a crumb of mass that has only forbidden moves
 }
                let scale = share / sum;
                for (received, entry) in received.iter_mut().zip(row) {
                    received.store(entry.load(simd).mul_add(scale, received.load(simd)));
                }
                value += share * sum.ln();
            });
            (received, value)
        })?;
        let (mut gradient, mut value) = (vec![0.0; self.b.len()], -dot(self.b, &scales));
        for (received, part) in parts {
            gradient = plus(&gradient, 1.0, bytemuck::cast_slice(&received));
            value += part;
        }
        for ((sum, factor), share) in gradient
            .iter_mut()
            .zip(bytemuck::cast_slice::<_, f64>(&factors))
            .zip(self.b)
        {
            *sum = *sum * factor - share;
        }
        Ok(Point {
            scales,
            value,
            gradient,
        })
    }

    fn cost(&self, scales: &[f64]) -> f64 {
        let factors: Vec<_> = scales.iter().map(|scale| scale.exp()).collect();
        let (entries, width, mut total): (&[f64], _, _) = (
            bytemuck::cast_slice(&self.entries),
            factors.len().next_multiple_of(8),
            0.0,
        );
        each_row(self.ground, 0..self.a.len(), |row, costs| {
            let (mut mass, mut work) = (0.0, 0.0);
            for ((entry, factor), cost) in entries[row * width..].iter().zip(&factors).zip(costs) {
                mass += entry * factor;
                work += entry * factor * if *cost < f64::MAX { *cost } else { f64::MAX };
            }
            total += if mass > 0.0 {
                self.a[row] * work / mass
            } else {
                0.0
            };
        });
        total
    }
}
