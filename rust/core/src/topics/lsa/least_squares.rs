//! One half-step of weighted alternating least squares.

use fearless_simd::{Level, dispatch};
use ndarray::{ArrayView2, ArrayViewMut2};

use crate::error::{Result, require};
use crate::parallel::{Workers, pieces};
use crate::sparse::{Counts, Row, balanced_ranges};
use crate::topics::table::TASK_STEPS;

/// Relative to the equations' scale. It picks the shortest solution where there are many.
const JITTER: f64 = 1e-11;

/// Sets each row u of `out` to minimise `sum_j weight[j] (target[j] - u · others[j])² + ridge |u|²`,
/// and returns the sum of those minima. There is one target for each entry of `weights`.
pub fn least_squares(
    workers: Workers,
    level: Level,
    weights: Counts,
    targets: &[f64],
    others: ArrayView2<f64>,
    ridge: f64,
    out: ArrayViewMut2<f64>,
) -> Result<f64> {
    let rank = others.ncols();
    let fits =
        rank > 0 && targets.len() == weights.n_entries() && others.nrows() == weights.n_columns();
    require(
        fits && out.dim() == (weights.n_rows(), rank),
        "The factors do not fit the matrix.",
    )?;
    require(
        others.is_standard_layout() && out.is_standard_layout(),
        "The factors must be contiguous.",
    )?;
    let (others, out) = (
        others.to_slice().expect("checked"),
        out.into_slice().expect("checked"),
    );
    let tasks = balanced_ranges(
        weights.offsets(),
        weights.n_entries().saturating_mul(rank * rank) / TASK_STEPS,
    );
    let outputs = pieces(out, tasks.iter().map(|rows| rows.len() * rank));
    let losses = workers.map(tasks.into_iter().zip(outputs), |(rows, out)| {
        let mut equations = vec![0.0; rank * rank];
        let solve_row = |(row, out): (usize, &mut [f64])| {
            let targets = &targets[weights.offsets()[row]..];
            dispatch!(level, _ => solve(weights.row(row), targets, others, ridge, &mut equations, out))
        };
        rows.zip(out.chunks_exact_mut(rank)).map(solve_row).sum::<f64>()
    })?;
    Ok(losses.iter().sum())
}

#[inline(always)]
fn solve(
    weights: Row,
    targets: &[f64],
    others: &[f64],
    ridge: f64,
    equations: &mut [f64],
    out: &mut [f64],
) -> f64 {
    let rank = out.len();
    let entries = || {
        let entry = |((column, weight), &target): ((u32, f32), &f64)| {
            (
                &others[column as usize * rank..][..rank],
                f64::from(weight),
                target,
            )
        };
        weights.entries().zip(targets).map(entry)
    };
    equations.fill(0.0);
    out.fill(0.0);
    // The normal equations, in their upper triangle.
    for (other, weight, target) in entries() {
        add_scaled(out, weight * target, other);
        for (i, equation) in equations.chunks_exact_mut(rank).enumerate() {
            add_scaled(&mut equation[i..], weight * other[i], &other[i..]);
        }
    }
    let trace: f64 = equations.iter().step_by(rank + 1).sum();
    let lift = ridge.max(JITTER * trace).max(f64::MIN_POSITIVE);
    equations
        .iter_mut()
        .step_by(rank + 1)
        .for_each(|diagonal| *diagonal += lift);
    // They are positive definite, so elimination needs no pivoting.
    for i in 0..rank {
        let (pivot, below) = equations[i * rank..].split_at_mut(rank);
        for (j, equation) in (i + 1..).zip(below.chunks_exact_mut(rank)) {
            let multiple = -pivot[j] / pivot[i];
            add_scaled(&mut equation[j..], multiple, &pivot[j..]);
            out[j] += multiple * out[i];
        }
    }
    for (i, equation) in equations.chunks_exact(rank).enumerate().rev() {
        out[i] = (out[i] - dot(&equation[i + 1..], &out[i + 1..])) / equation[i];
    }
    let errors =
        entries().map(|(other, weight, target)| weight * (target - dot(out, other)).powi(2));
    errors.sum::<f64>() + ridge * dot(out, out)
}

#[inline(always)]
fn add_scaled(sums: &mut [f64], scale: f64, values: &[f64]) {
    sums.iter_mut()
        .zip(values)
        .for_each(|(sum, value)| *sum += scale * value);
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    ndarray::aview1(left).dot(&ndarray::aview1(right))
}
