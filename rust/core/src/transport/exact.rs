//! The optimal plan for any masses and costs.

use fearless_simd::Level;

use super::coarse;
use super::ground::{Ground, LARGEST, Matrix, WithSpare, each_row};
use super::masses::{Balance, Masses};
use super::simplex::Simplex;
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::room::room_for;

/// Costs that are slow to compute are stored, up to this many.
const MOST_STORED: usize = 1 << 24;
/// A flow that is only rounding is dropped if it costs this many times more than any real one.
const OUT_OF_SCALE: f64 = 1e3;
/// Arcs are found row by row, so a problem this many times wider than tall is turned on its side.
const WIDE: usize = 4;
const FEW_COSTS: usize = 1 << 10;

/// The tree, the listed arcs and the coarser problems.
const POINT_BYTES: usize = 2048;

pub struct Plan {
    /// Each source, sink and mass.
    pub flows: Vec<(u32, u32, f64)>,
    pub work: f64,
    /// The work for each unit of mass that moves.
    pub distance: f64,
    /// Those of the kept sources and sinks.
    potentials: [Vec<f64>; 2],
    kept: [Vec<u32>; 2],
}

#[derive(Clone, Copy)]
struct Flow {
    source: usize,
    sink: usize,
    units: i64,
    cost: f64,
}

pub fn solve(
    workers: Workers,
    level: Level,
    ground: &dyn Ground,
    a: &[f64],
    b: &[f64],
    balance: Balance,
) -> Result<Plan> {
    room_for(a.len() + b.len(), POINT_BYTES)?;
    let (masses, (sources, sinks)) = (Masses::new(a, b, balance)?, ground.shape());
    if masses.shape.1 <= WIDE * masses.shape.0 || sources * sinks < FEW_COSTS {
        return solve_masses(workers, level, ground, masses);
    }
    let mut plan = solve_masses(workers, level, &*ground.transposed()?, masses.swapped())?;
    plan.flows
        .iter_mut()
        .for_each(|flow| (flow.0, flow.1) = (flow.1, flow.0));
    plan.potentials.reverse();
    plan.kept.reverse();
    Ok(plan)
}

fn solve_masses(
    workers: Workers,
    level: Level,
    ground: &dyn Ground,
    masses: Masses,
) -> Result<Plan> {
    let [rows, columns] = &masses.kept;
    let (selected, stored);
    let (mut ground, shape) = (ground, (rows.len(), columns.len()));
    if shape != ground.shape() {
        selected = ground.select(rows, columns)?;
        ground = &*selected;
    }
    if ground.steps() > 1 && ground.places().is_none() && shape.0 * shape.1 <= MOST_STORED {
        stored = Matrix::of(workers, ground)?;
        ground = &stored;
    }
    let guess = coarse::guess(workers, level, ground, masses.shape, &masses.units)?;
    let with_spare = WithSpare {
        ground,
        shape: masses.shape,
    };
    let ground = with_spare.if_needed();
    let mut simplex = Simplex::new(workers, level, ground, &masses.units, guess)?;
    let flows = loop {
        simplex.optimise()?;
        let mut flows = Vec::with_capacity(masses.units.len());
        flows.extend(simplex.tree.flows().map(|(source, sink, units)| Flow {
            source,
            sink,
            units,
            cost: ground.cost(source, sink),
        }));
        let real = flows.iter().filter(|flow| flow.units > masses.noise);
        let largest = real.fold(0.0, |largest, flow| flow.cost.abs().max(largest));
        require(
            largest <= LARGEST,
            "No flow avoids the infinite costs. Allow more moves.",
        )?;
        // Dear arcs in the tree make potentials large, and rounding then hides small gains.
        let cap = simplex.prohibitive(largest);
        if simplex
            .tree
            .nodes
            .iter()
            .all(|node| node.cost.abs() <= 2.0 * cap)
        {
            flows.retain(|flow| flow.cost <= OUT_OF_SCALE * largest);
            break flows;
        }
        simplex.cap_costs(cap);
    };

    let (sources, sinks) = simplex.tree.potentials.split_at(masses.shape.0);
    // A spare's potential is zero, so that it adds nothing to the dual's value.
    let spare = sources
        .get(shape.0)
        .or(sinks[..masses.shape.1].get(shape.1))
        .unwrap_or(&0.0);
    let potentials = [
        sources[..shape.0]
            .iter()
            .map(|potential| potential - spare)
            .collect(),
        sinks[..shape.1]
            .iter()
            .map(|potential| spare - potential)
            .collect(),
    ];
    let real = flows
        .iter()
        .filter(|flow| flow.source < shape.0 && flow.sink < shape.1);
    let moved: i64 = real.clone().map(|flow| flow.units).sum();
    let in_units = real.clone().fold(0.0, |sum, flow| {
        sum + flow.units as f64 / 2_f64.powi(60) * flow.cost
    });
    let flow = |flow: &Flow| {
        (
            rows[flow.source],
            columns[flow.sink],
            flow.units as f64 * masses.unit,
        )
    };
    Ok(Plan {
        flows: real.map(flow).collect(),
        work: in_units * (masses.unit * 2_f64.powi(60)),
        distance: in_units / (moved as f64 / 2_f64.powi(60)),
        potentials,
        kept: masses.kept,
    })
}

impl Plan {
    /// `u` and `v` such that no cost is below `u[i] + v[j]`, and those with flow equal it.
    pub fn potentials(&self, level: Level, ground: &dyn Ground, balance: Balance) -> [Vec<f64>; 2] {
        let (sources, sinks) = ground.shape();
        let [mut u, mut v] = [vec![f64::NAN; sources], vec![f64::NAN; sinks]];
        for ((all, kept), known) in [&mut u, &mut v]
            .into_iter()
            .zip(&self.kept)
            .zip(&self.potentials)
        {
            kept.iter()
                .zip(known)
                .for_each(|(&point, &potential)| all[point as usize] = potential);
        }
        // A point without mass takes the highest potential that its costs allow.
        let ceiling = |highest: f64| {
            if balance == Balance::Partial || highest > LARGEST {
                highest.min(0.0)
            } else {
                highest
            }
        };
        if self.kept[1].len() < sinks {
            let mut lowest = vec![f64::NEG_INFINITY; sinks];
            each_row(ground, 0..sources, |row, costs| {
                coarse::raise(level, &mut lowest, u[row], costs)
            });
            for (v, lowest) in v.iter_mut().zip(lowest).filter(|(v, _)| v.is_nan()) {
                *v = ceiling(-lowest);
            }
        }
        let mut buffer = Vec::new();
        for (row, u) in u.iter_mut().enumerate().filter(|(_, u)| u.is_nan()) {
            let costs = ground.rows(row..row + 1, &mut buffer).iter().zip(&v);
            *u = ceiling(costs.fold(f64::INFINITY, |least, (cost, v)| least.min(cost - v)));
        }
        [u, v]
    }
}
