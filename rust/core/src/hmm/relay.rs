//! Sweeps a bundle, and makes its consecutive pieces meet.
//!
//! A piece should begin with the message that the one before it ends with, which is not known in
//! advance. So all begin from a guess, and then again from their neighbours' ends. Most chains
//! forget how they began, so the second sweep soon agrees with the first and can stop (Maleki,
//! Musuvathi and Mytkowicz 2014, "Parallelizing dynamic programming through rank convergence").
//! If it does not, one more piece is exact, and the round repeats.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::arithmetic::Arithmetic;
use super::chain::Direction;
use super::grids::{peak, reserve};
use super::plan::{Bundle, Joints, Piece};
use super::sweep::Sweep;
use crate::simd::octet::Octet;

const ROWS_BETWEEN_CHECKS: usize = 16;
/// Up to this many states, eight rounds cost no more than sweeping each piece alone.
const FEW_STATES: usize = 6;

pub(super) struct Relay<'a> {
    pub sweep: Sweep<'a>,
    pub bundle: &'a Bundle,
    pub direction: Direction,
    /// Whether the chain could forget how it began.
    pub forgets: bool,
    /// The message with which each lane begins.
    pub entries: &'a mut Vec<Octet>,
    pub spare: &'a mut Vec<Octet>,
}

impl Relay<'_> {
    /// Sweeps from `entry`, which goes to every piece if they are separate, and else to the first.
    pub fn run(&mut self, entry: &[f64]) {
        self.entries.clear();
        if self.bundle.joints == Joints::None {
            self.entries
                .extend(entry.iter().map(|&value| Octet::splat(value)));
            self.round(false);
            return;
        }
        let (count, lead) = (self.bundle.pieces().len(), self.lane(0));
        self.entries
            .resize(entry.len(), Octet::splat(self.sweep.arithmetic.fresh()));
        self.entries
            .iter_mut()
            .zip(entry)
            .for_each(|(cell, &value)| cell.0[lead] = value);
        let rounds = self.patience().min(count);
        for round in 0..rounds {
            if self.round(round > 0) {
                return;
            }
            (round + 1..count).for_each(|position| self.hand_over(position));
        }
        if rounds < count {
            self.one_by_one(entry);
        }
    }

    fn one_by_one(&mut self, entry: &[f64]) {
        let Sweep {
            level, arithmetic, ..
        } = self.sweep;
        let (rows, width) = (self.bundle.rows(), entry.len().div_ceil(8));
        let (mut message, mut lanes) = (std::mem::take(self.entries), std::mem::take(self.spare));
        message.clear();
        message.resize(width, Octet::splat(arithmetic.zero()));
        bytemuck::cast_slice_mut(&mut message)[..entry.len()].copy_from_slice(entry);
        reserve(&mut lanes, 8 * rows * width);
        self.sweep.emissions.split_lanes(level, rows, &mut lanes);
        for position in 0..self.bundle.pieces().len() {
            let lane = self.lane(position);
            let ends = self.ends(&self.bundle.pieces()[lane]);
            self.sweep
                .alone(lane, ends, &mut message, &mut lanes[lane * rows * width..]);
            let values: &mut [f64] = bytemuck::cast_slice_mut(&mut message);
            let excess = excess(arithmetic, self.bundle.joints, values.iter().copied());
            values.iter_mut().for_each(|value| *value -= excess);
        }
        self.sweep.messages.join_lanes(level, rows, &lanes);
        (*self.entries, *self.spare) = (message, lanes);
    }

    /// How many rounds to try before sweeping the pieces one by one.
    fn patience(&self) -> usize {
        let Sweep {
            matrix, arithmetic, ..
        } = self.sweep;
        let is_logarithmic = arithmetic == Arithmetic::Logarithmic;
        match self.bundle.joints {
            _ if matrix.n <= if is_logarithmic { 2 } else { FEW_STATES } => 8,
            Joints::Exact => 0,
            _ if !self.forgets => 0,
            // States that are all but lost, in a sparse chain, are the mark of a long memory.
            _ if matrix.is_sparse() && is_logarithmic => 0,
            _ => 3,
        }
    }

    fn lane(&self, position: usize) -> usize {
        match self.direction {
            Direction::Forward => position,
            Direction::Backward => self.bundle.pieces().len() - 1 - position,
        }
    }

    /// The rows in which a piece's sweep begins and ends.
    fn ends(&self, piece: &Piece) -> (usize, usize) {
        match self.direction {
            Direction::Forward => (0, piece.links),
            Direction::Backward => (piece.links, 0),
        }
    }

    fn enter(&mut self, lane: usize, row: usize) {
        for (cell, entry) in self
            .sweep
            .messages
            .row_mut(row)
            .iter_mut()
            .zip(&*self.entries)
        {
            cell.0[lane] = entry.0[lane];
        }
    }

    fn hand_over(&mut self, position: usize) {
        let (giver, taker) = (self.lane(position - 1), self.lane(position));
        let (_, row) = self.ends(&self.bundle.pieces()[giver]);
        let message = self.sweep.messages.lane(row, giver);
        let excess = excess(self.sweep.arithmetic, self.bundle.joints, message.clone());
        for (entry, value) in self.entries.iter_mut().zip(message) {
            entry.0[taker] = value - excess;
        }
    }

    /// Sweeps all lanes. If `is_repeat`, stops where they rejoin the earlier round, and says so.
    fn round(&mut self, is_repeat: bool) -> bool {
        let pieces = self.bundle.pieces();
        let (mut row, last) = self.ends(&pieces[0]);
        let stride = if is_repeat {
            ROWS_BETWEEN_CHECKS
        } else {
            self.bundle.rows()
        };
        self.sweep
            .messages
            .row_mut(row)
            .copy_from_slice(self.entries);
        while row != last {
            let next = match self.direction {
                Direction::Forward => last.min(row + stride),
                // Shorter pieces join on the way.
                Direction::Backward => {
                    let joining = pieces
                        .iter()
                        .map(|piece| piece.links)
                        .find(|&links| links < row);
                    joining.unwrap_or(0).max(row.saturating_sub(stride))
                }
            };
            if is_repeat {
                reserve(self.spare, self.entries.len());
                self.spare[..self.entries.len()].copy_from_slice(self.sweep.messages.row(next));
            }
            self.sweep.abreast(row, next);
            row = next;
            for (lane, piece) in pieces.iter().enumerate() {
                if self.ends(piece).0 == row {
                    self.enter(lane, row);
                }
            }
            if is_repeat && dispatch!(self.sweep.level, simd => self.rejoin(simd, row)) {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn rejoin<S: Simd>(&mut self, simd: S, row: usize) -> bool {
        let (arithmetic, messages) = (self.sweep.arithmetic, &mut *self.sweep.messages);
        let (earlier, is_exact) = (
            &self.spare[..messages.width],
            self.bundle.joints == Joints::Exact,
        );
        // Viterbi's messages are not scaled, so the rounds may differ by a constant.
        let mut lead = f64x8::splat(simd, 0.0);
        if arithmetic == Arithmetic::Viterbi && !is_exact {
            lead = peak(simd, messages.row(row)).max(f64::MIN) - peak(simd, earlier).max(f64::MIN);
        }
        let rows = f64x8::load_array(simd, self.bundle.counts(|piece| piece.links + 1));
        let is_idle = rows.simd_le(row as f64);
        for (now, earlier) in messages.row(row).iter().zip(earlier) {
            let (now, earlier) = (now.load(simd) - lead, earlier.load(simd));
            let mut meet = is_idle | now.simd_eq(earlier);
            if !is_exact {
                let size = now.abs().min(earlier.abs());
                meet |= (now - earlier).abs().simd_le(allowance(arithmetic, size));
            }
            if meet.any_false() {
                return false;
            }
        }
        if arithmetic == Arithmetic::Viterbi {
            messages.row_mut(row).copy_from_slice(earlier);
            messages.scales[row - 1].store(lead);
        }
        true
    }
}

/// How far two messages of a given size may lie apart and still meet: a little above rounding.
#[inline(always)]
pub(super) fn allowance<T>(arithmetic: Arithmetic, size: T) -> T
where
    T: std::ops::Add<f64, Output = T> + std::ops::Mul<f64, Output = T>,
{
    match arithmetic {
        Arithmetic::Scaled => size * 1e-12,
        _ => size * 1e-14 + 1e-12,
    }
}

/// What to subtract from the message that ends a piece, before another piece begins with it.
pub(super) fn excess(
    arithmetic: Arithmetic,
    joints: Joints,
    message: impl Iterator<Item = f64>,
) -> f64 {
    if arithmetic != Arithmetic::Viterbi || joints == Joints::Exact {
        return 0.0;
    }
    message.fold(f64::MIN, f64::max) - arithmetic.fresh()
}
