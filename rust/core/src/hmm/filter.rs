//! Filtering: each step's state probabilities, given the steps up to it.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::arithmetic::{Arithmetic, specialised};
use super::chain::Message;
use super::grids::{Block, blocks};
use super::rows::Rows;
use super::sheet::{Blocks, Sheet};
use super::trellis::{Job, Pass, Trellis};
use crate::error::{Result, require};
use crate::parallel::Workers;

struct Filter<'a> {
    beliefs: Rows<'a, f64>,
    predictive: Rows<'a, f64>,
    in_logs: bool,
}

impl Trellis<'_> {
    /// Writes the state probabilities, and each step's log-probability given the steps before.
    pub fn filter(
        &self,
        workers: Workers,
        beliefs: &mut [f64],
        predictive: &mut [f64],
    ) -> Result<Vec<f64>> {
        self.filtered(workers, Pass::Forward, false, beliefs, predictive)
    }

    /// The same, from log-probabilities of the first state, and with log-probabilities as beliefs.
    pub fn resume(
        &self,
        workers: Workers,
        start: Option<Vec<f64>>,
        beliefs: &mut [f64],
        predictive: &mut [f64],
    ) -> Result<Vec<f64>> {
        let start = start.map(Message::from_logs);
        let start = start.as_ref().unwrap_or(self.start);
        require(
            start.logs.len() == self.chain.n_states(),
            "The number of states has changed.",
        )?;
        Trellis { start, ..*self }.filtered(workers, Pass::Forward, true, beliefs, predictive)
    }

    pub(super) fn filtered(
        &self,
        workers: Workers,
        pass: Pass,
        in_logs: bool,
        beliefs: &mut [f64],
        predictive: &mut [f64],
    ) -> Result<Vec<f64>> {
        let mut beliefs = Rows::new(beliefs, self.n_steps(), self.chain.n_states())?;
        let mut predictive = Rows::new(predictive, self.n_steps(), 1)?;
        let new_job = |task: &_| Filter {
            beliefs: beliefs.take(task),
            predictive: predictive.take(task),
            in_logs,
        };
        self.traverse(workers, pass, self.plan.tasks(), new_job, drop)
    }
}

impl Job for Filter<'_> {
    fn visit(&mut self, trellis: &Trellis, sheet: &Sheet, [beliefs, predictive, ..]: &mut Blocks) {
        let (level, arithmetic) = (trellis.level, sheet.arithmetic);
        for rows in blocks(sheet.bundle.rows()) {
            beliefs.reshape(rows.len(), sheet.forward.width);
            predictive.reshape(rows.len(), 1);
            specialised!(level, arithmetic, simd => {
                self.fill(simd, arithmetic, sheet, rows.clone(), beliefs, predictive);
            });
            self.beliefs.write(level, &sheet.bundle, &rows, beliefs);
            self.predictive
                .write(level, &sheet.bundle, &rows, predictive);
        }
    }
}

impl Filter<'_> {
    #[inline(always)]
    fn fill<S: Simd>(
        &self,
        simd: S,
        arithmetic: Arithmetic,
        sheet: &Sheet,
        rows: Range<usize>,
        beliefs: &mut Block,
        predictive: &mut Block,
    ) {
        for (i, row) in rows.enumerate() {
            let evidence = sheet.evidence(simd, arithmetic, row);
            let share = arithmetic.inverse(evidence);
            let mut before = arithmetic.empty_sum(simd);
            let factors = sheet.forward.row(row).iter().zip(sheet.emissions.row(row));
            for (state, (message, emission)) in factors.enumerate() {
                let message = message.load(simd);
                arithmetic.add_product(&mut before, message, f64x8::splat(simd, arithmetic.one()));
                let belief =
                    arithmetic.times(arithmetic.times(message, emission.load(simd)), share);
                let belief = if self.in_logs {
                    arithmetic.log(belief)
                } else {
                    arithmetic.probability(belief)
                };
                beliefs.at_mut(i, state).store(belief);
            }
            let ratio = arithmetic.times(evidence, arithmetic.inverse(arithmetic.total(before)));
            let shift = sheet.emissions.scales[row].load(simd);
            predictive.at_mut(i, 0).store(arithmetic.log(ratio) + shift);
        }
    }
}
