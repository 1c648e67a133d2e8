//! The lattices of one bundle: its emissions, and its messages in each direction.
//!
//! A forward message is P(state | steps before) and a backward one P(steps after | state), each up
//! to a scale. Rows past the end of a lane hold no meaning, and may hold NaN.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};

use super::arithmetic::{Arithmetic, TRUSTED, specialised};
use super::chain::{Direction, Message};
use super::emission::Scores;
use super::grids::{Block, Lattice, blocks};
use super::plan::{Bundle, Joints, Piece};
use super::relay::{Relay, excess};
use super::sweep::Sweep;
use super::trellis::Trellis;
use crate::simd::Level;
use crate::simd::octet::Octet;

#[derive(Default)]
pub(super) struct Sheet {
    pub arithmetic: Arithmetic,
    pub bundle: Bundle,
    /// The scales here are logarithms, in any arithmetic.
    pub emissions: Lattice,
    pub forward: Lattice,
    pub backward: Lattice,
    spare_rows: [Vec<Octet>; 3],
}

/// Blocks for reading and writing. They are apart from the sheet, so that both can be borrowed.
pub(super) type Blocks = [Block; 4];

impl Sheet {
    pub fn bytes(&self) -> usize {
        4 * self.emissions.cells.len() * size_of::<Octet>()
    }

    /// Evaluates the emissions of `bundle`.
    pub fn load(
        &mut self,
        trellis: &Trellis,
        bundle: &Bundle,
        arithmetic: Arithmetic,
        spare: &mut Blocks,
    ) {
        let (level, n) = (trellis.level, trellis.chain.n_states());
        let [x, scores, ..] = spare;
        (self.bundle, self.arithmetic) = (*bundle, arithmetic);
        self.emissions.reshape(bundle.rows(), n);
        let wanted = match arithmetic {
            Arithmetic::Scaled => Scores::Probabilities,
            _ => Scores::LogProbabilities,
        };
        for rows in blocks(bundle.rows()) {
            let steps = bundle.steps(&rows, |piece| piece.links + 1);
            x.reshape(rows.len(), trellis.emission.n_columns());
            trellis.data.observations.read(level, &steps, x);
            scores.reshape(rows.len(), n);
            let given = trellis.emission.evaluate(level, x, wanted, scores);
            if let Some(states) = trellis.data.known_states {
                x.reshape(rows.len(), 1);
                states.read(level, &steps, x);
                dispatch!(level, simd => rule_out_others(simd, x.column(0), given, scores));
            }
            specialised!(level, arithmetic, simd => self.store(simd, arithmetic, rows.clone(), given, scores));
        }
    }

    #[inline(always)]
    fn store<S: Simd>(
        &mut self,
        simd: S,
        arithmetic: Arithmetic,
        rows: Range<usize>,
        given: Scores,
        scores: &Block,
    ) {
        let n = scores.width();
        let cells = &mut self.emissions.cells[rows.start * n..rows.end * n];
        let shifts = &mut self.emissions.scales[rows];
        let (n_rows, scores) = (scores.rows(), scores.cells());
        if given != Scores::LogDensities {
            for (row, (cells, shift)) in cells.chunks_exact_mut(n).zip(shifts).enumerate() {
                *shift = Octet::default();
                for (state, cell) in cells.iter_mut().enumerate() {
                    cell.store(scores[state * n_rows + row].load(simd));
                }
            }
            return;
        }
        shifts.fill(Octet::splat(f64::MIN));
        for column in scores.chunks_exact(n_rows) {
            for (shift, score) in shifts.iter_mut().zip(column) {
                shift.store(shift.load(simd).max(score.load(simd)));
            }
        }
        for (row, (cells, shift)) in cells.chunks_exact_mut(n).zip(shifts).enumerate() {
            for (state, cell) in cells.iter_mut().enumerate() {
                cell.store(
                    arithmetic.of_log(scores[state * n_rows + row].load(simd) - shift.load(simd)),
                );
            }
        }
    }

    pub fn sweep(&mut self, trellis: &Trellis, direction: Direction, entry: &Message) {
        let (level, arithmetic) = (trellis.level, self.arithmetic);
        let messages = match direction {
            Direction::Forward => &mut self.forward,
            Direction::Backward => &mut self.backward,
        };
        messages.reshape(self.bundle.rows(), self.emissions.width);
        let [spare, entries, relay_spare] = &mut self.spare_rows;
        let matrix = trellis.chain.matrix(arithmetic, direction);
        let sweep = Sweep {
            level,
            arithmetic,
            matrix,
            emissions: &self.emissions,
            messages,
            spare,
        };
        Relay {
            sweep,
            bundle: &self.bundle,
            direction,
            forgets: !trellis.chain.is_left_to_right(),
            entries,
            spare: relay_spare,
        }
        .run(entry.values(arithmetic));
        if direction == Direction::Forward {
            specialised!(level, arithmetic, simd => self.close(simd, arithmetic));
        }
    }

    /// Gives each piece's last row a scale, such that all scales multiply to the likelihood.
    #[inline(always)]
    fn close<S: Simd>(&mut self, simd: S, arithmetic: Arithmetic) {
        let mut total = (usize::MAX, f64x8::splat(simd, 0.0));
        for (lane, piece) in self.bundle.pieces().iter().enumerate() {
            if piece.closes() && total.0 != piece.links {
                total = (piece.links, self.evidence(simd, arithmetic, piece.links));
            }
            self.forward.scales[piece.links].0[lane] = match piece.closes() {
                true => total.1[lane],
                false => arithmetic.one() + self.excess(lane),
            };
        }
    }

    fn excess(&self, lane: usize) -> f64 {
        let message = self.forward.lane(self.bundle.pieces()[lane].links, lane);
        excess(self.arithmetic, self.bundle.joints, message)
    }

    /// The sum over states of forward message times emission.
    #[inline(always)]
    pub fn evidence<S: Simd>(&self, simd: S, arithmetic: Arithmetic, row: usize) -> f64x8<S> {
        let mut sum = arithmetic.empty_sum(simd);
        for (message, emission) in self.forward.row(row).iter().zip(self.emissions.row(row)) {
            arithmetic.add_product(&mut sum, message.load(simd), emission.load(simd));
        }
        arithmetic.total(sum)
    }

    /// The sum over states of forward message times emission times backward message.
    #[inline(always)]
    pub fn overlap<S: Simd>(&self, simd: S, arithmetic: Arithmetic, row: usize) -> f64x8<S> {
        let mut sum = arithmetic.empty_sum(simd);
        let factors = self.forward.row(row).iter().zip(self.emissions.row(row));
        for ((forward, emission), backward) in factors.zip(self.backward.row(row)) {
            let filtered = arithmetic.times(forward.load(simd), emission.load(simd));
            arithmetic.add_product(&mut sum, filtered, backward.load(simd));
        }
        arithmetic.total(sum)
    }

    /// A bit for each lane in which scaled arithmetic may have gone wrong.
    pub fn doubts(&self, trellis: &Trellis, swept: &[Direction]) -> u64 {
        dispatch!(trellis.level, simd => {
            let rows = f64x8::load_array(simd, self.bundle.counts(|piece| piece.links + 1));
            let mut doubts = mask64x8::splat(simd, false);
            for &direction in swept {
                let (messages, first_scale) = match direction {
                    Direction::Forward => (&self.forward, 0),
                    Direction::Backward => (&self.backward, 1),
                };
                for row in first_scale..self.bundle.rows() {
                    let is_trusted = messages.scales[row].load(simd).simd_ge(TRUSTED);
                    doubts |= rows.simd_gt(row as f64) & !is_trusted;
                }
            }
            if trellis.chain.has_faint_links {
                for row in 0..self.bundle.rows() {
                    doubts |= rows.simd_gt(row as f64) & self.is_faint(simd, row, swept);
                }
            }
            doubts.to_bitmask()
        })
    }

    #[inline(always)]
    fn is_faint<S: Simd>(&self, simd: S, row: usize, swept: &[Direction]) -> mask64x8<S> {
        let mut is_faint = mask64x8::splat(simd, false);
        for direction in swept {
            let messages = match direction {
                // The first message was given, and is exact however small.
                Direction::Forward if row == 0 => continue,
                Direction::Forward => &self.forward,
                Direction::Backward => &self.backward,
            };
            for message in messages.row(row) {
                is_faint |= message.load(simd).simd_lt(TRUSTED) & message.load(simd).simd_gt(0.0);
            }
        }
        if swept.len() == 2 {
            is_faint |= self
                .overlap(simd, Arithmetic::Scaled, row)
                .simd_lt(TRUSTED * TRUSTED);
        }
        is_faint
    }

    /// Adds each piece's part of the log-likelihood to the score of its sequence.
    pub fn add_scores(&self, level: Level, mut add: impl FnMut(usize, f64)) {
        let (arithmetic, pieces) = (self.arithmetic, self.bundle.pieces());
        let is_exact = self.bundle.joints == Joints::Exact;
        let mut terms = Vec::with_capacity(if is_exact { self.bundle.rows() } else { 0 });
        let totals = specialised!(level, arithmetic, simd => {
            let rows = f64x8::load_array(simd, self.bundle.counts(|piece| piece.links + 1));
            let steps = f64x8::load_array(simd, self.bundle.counts(Piece::n_steps));
            let zero = f64x8::splat(simd, 0.0);
            let mut totals = zero;
            for row in 0..self.bundle.rows() {
                let scale = arithmetic.log(self.forward.scales[row].load(simd));
                let shift = steps.simd_gt(row as f64).select(self.emissions.scales[row].load(simd), zero);
                let term = rows.simd_gt(row as f64).select(scale + shift, zero);
                totals += term;
                if is_exact {
                    terms.push(term.to_array());
                }
            }
            totals.to_array()
        });
        if is_exact {
            // In the order of the steps, as an uncut sequence adds them.
            let in_order = (0..8).flat_map(|lane| terms.iter().map(move |term| term[lane]));
            add(pieces[0].sequence, in_order.sum());
        } else {
            pieces
                .iter()
                .zip(totals)
                .for_each(|(piece, total)| add(piece.sequence, total));
        }
    }

    /// The message that consecutive pieces pass on.
    pub fn exit(&self, direction: Direction) -> Message {
        let last = self.bundle.pieces().len() - 1;
        let (values, excess) = match direction {
            Direction::Forward => (
                self.forward.lane(self.bundle.last().links, last),
                self.excess(last),
            ),
            Direction::Backward => (self.backward.lane(0, 0), 0.0),
        };
        Message::from_logs(match self.arithmetic {
            Arithmetic::Scaled => values.map(f64::ln).collect(),
            _ => values.map(|log| log - excess).collect(),
        })
    }
}

/// Where the state is known, makes every other state impossible.
#[inline(always)]
fn rule_out_others<S: Simd>(simd: S, known: &[Octet], given: Scores, scores: &mut Block) {
    let impossible = if given == Scores::Probabilities {
        0.0
    } else {
        f64::NEG_INFINITY
    };
    for (state, column) in scores.columns_mut().enumerate() {
        for (score, known) in column.iter_mut().zip(known) {
            let known = known.load(simd);
            let is_other = known.simd_ge(0.0) & !known.simd_eq(state as f64);
            score.store(is_other.select(f64x8::splat(simd, impossible), score.load(simd)));
        }
    }
}
