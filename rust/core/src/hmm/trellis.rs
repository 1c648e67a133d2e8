//! Takes a model through its data, and shows each finished sheet to a job.
//!
//! A stretch of a long sequence begins with a message guessed from the steps just before it, so
//! that threads need not wait for each other. The guess counts only if it meets the message that
//! the stretch before really ends with; otherwise the task is run again from that.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::arithmetic::Arithmetic;
use super::chain::Direction::{self, Backward, Forward};
use super::chain::{Chain, Message};
use super::emission::Emission;
use super::observations::Observations;
use super::plan::{Bundle, Joints, Plan, Task};
use super::relay::allowance;
use super::sheet::{Blocks, Sheet};
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::simd::Level;

const TASKS_FOR_EACH_THREAD: usize = 8;
const KEPT_SHEET_BYTES: usize = 32 << 20;

thread_local! {
    /// Kept between calls, because fresh memory costs more than a small job does.
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}
type Scratch = (Sheet, Blocks);

#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub observations: &'a dyn Observations,
    pub lengths: &'a [usize],
    /// One column, negative where the state is not known.
    pub known_states: Option<&'a dyn Observations>,
}

pub struct Trellis<'a> {
    pub(super) level: Level,
    pub(super) chain: &'a Chain,
    pub(super) emission: &'a dyn Emission,
    pub(super) data: Data<'a>,
    pub(super) plan: Plan<'a>,
    /// The message with which every sequence begins.
    pub(super) start: &'a Message,
}

/// What one task makes of its sheets.
pub(super) trait Job: Send {
    fn visit(&mut self, trellis: &Trellis, sheet: &Sheet, spare: &mut Blocks);

    /// Forgets what the visits so far have added up, because the task is to be run again.
    fn reset(&mut self) {}
}

impl Job for () {
    fn visit(&mut self, _: &Trellis, _: &Sheet, _: &mut Blocks) {}
}

/// The backward message of each bundle that needs one from another, by the step that it ends with.
pub(super) type Futures = BTreeMap<usize, Message>;

#[derive(Clone, Copy)]
pub(super) enum Pass<'a> {
    Forward,
    Viterbi,
    Backward,
    Both(&'a Futures),
}

impl Pass<'_> {
    /// The first is the direction in which tasks follow each other.
    fn directions(self) -> &'static [Direction] {
        match self {
            Self::Forward | Self::Viterbi => &[Forward],
            Self::Backward => &[Backward],
            Self::Both(_) => &[Forward, Backward],
        }
    }

    fn arithmetic(self) -> Arithmetic {
        if matches!(self, Self::Viterbi) {
            Arithmetic::Viterbi
        } else {
            Arithmetic::Scaled
        }
    }
}

/// What a task found: a score for each of its sequences, and the message that it passes on.
struct Outcome {
    first_sequence: usize,
    scores: Vec<f64>,
    exit: Option<Message>,
}

impl<'a> Trellis<'a> {
    pub fn new(
        level: Level,
        chain: &'a Chain,
        emission: &'a dyn Emission,
        data: Data<'a>,
    ) -> Result<Self> {
        let Data {
            observations,
            lengths,
            known_states,
        } = data;
        let total = lengths
            .iter()
            .try_fold(0_usize, |total, &length| total.checked_add(length));
        let shape = (observations.n_steps(), 1);
        require(
            emission.n_states() == chain.n_states(),
            "The parameters differ in their number of states.",
        )?;
        require(
            emission.n_columns() == observations.n_columns(),
            "X has the wrong number of columns.",
        )?;
        require(
            total == Some(shape.0),
            "lengths must add up to the number of rows in X.",
        )?;
        require(
            !lengths.is_empty() && !lengths.contains(&0),
            "A sequence needs at least one step.",
        )?;
        require(
            known_states.is_none_or(|states| (states.n_steps(), states.n_columns()) == shape),
            "states needs one value for each row of X.",
        )?;
        let plan = Plan::new(lengths, chain.n_states());
        Ok(Self {
            level,
            chain,
            emission,
            data,
            plan,
            start: &chain.start,
        })
    }

    pub fn n_steps(&self) -> usize {
        self.data.observations.n_steps()
    }

    /// The log-likelihood of each sequence.
    pub fn score(&self, workers: Workers) -> Result<Vec<f64>> {
        self.traverse(workers, Pass::Forward, self.plan.tasks(), |_| (), drop)
    }

    /// Runs a job for each task, hands the jobs back in order, and returns each sequence's score.
    pub(super) fn traverse<J: Job>(
        &self,
        workers: Workers,
        pass: Pass,
        tasks: impl Iterator<Item = Task>,
        mut new_job: impl FnMut(&Task) -> J,
        mut finish: impl FnMut(J),
    ) -> Result<Vec<f64>> {
        let n = self.chain.n_states();
        let workers = workers.for_steps(self.n_steps().saturating_mul(n * (n + 4)));
        let mut tasks = tasks.map(|task| (new_job(&task), task));
        let mut scores = vec![0.0; self.data.lengths.len()];
        let (mut carried, mut guessed_well) = (None, true);
        let mut attempts = Vec::new().into_iter();
        loop {
            // Threads are of no use while every guess fails.
            if attempts.len() == 0 && workers.threads() > 1 && guessed_well {
                let wave: Vec<_> = tasks
                    .by_ref()
                    .take(workers.threads() * TASKS_FOR_EACH_THREAD)
                    .collect();
                let attempt = |(mut job, task)| {
                    let guess = self.guess(pass, &task);
                    let outcome = self.run(pass, &task, guess.as_ref(), &mut job);
                    (job, task, guess, Some(outcome))
                };
                attempts = workers.map(wave, attempt)?.into_iter();
            }
            let untried = || {
                tasks
                    .next()
                    .map(|(job, task)| (job, task.clone(), self.guess(pass, &task), None))
            };
            let Some((mut job, task, mut entry, mut outcome)) = attempts.next().or_else(untried)
            else {
                return Ok(scores);
            };
            workers.check_interrupt()?;
            guessed_well = true;
            if let (Some(guess), Some(truth)) = (&entry, carried)
                && !meet(guess, &truth)
            {
                job.reset();
                (entry, outcome, guessed_well) = (Some(truth), None, false);
            }
            let outcome =
                outcome.unwrap_or_else(|| self.run(pass, &task, entry.as_ref(), &mut job));
            for (total, score) in scores[outcome.first_sequence..]
                .iter_mut()
                .zip(outcome.scores)
            {
                *total += score;
            }
            carried = outcome.exit;
            finish(job);
        }
    }

    /// The likely first message of a task, if it depends on another task.
    fn guess(&self, pass: Pass, task: &Task) -> Option<Message> {
        let Task::Long(stretch) = task else {
            return None;
        };
        let run_up = stretch.run_up(pass.directions()[0], self.plan.run_up());
        if run_up.links == 0 {
            return None;
        }
        let (pass, flat) = match pass {
            Pass::Both(_) => (Pass::Forward, 0.0),
            Pass::Viterbi => (pass, Arithmetic::Viterbi.fresh()),
            _ => (pass, 0.0),
        };
        let flat = Message::flat(self.chain.n_states(), flat);
        self.run(pass, &Task::Long(run_up), Some(&flat), &mut ())
            .exit
    }

    fn run(&self, pass: Pass, task: &Task, entry: Option<&Message>, job: &mut dyn Job) -> Outcome {
        let direction = pass.directions()[0];
        let sequences = match task {
            Task::Short { sequences, .. } => sequences.clone(),
            Task::Long(stretch) => stretch.sequence..stretch.sequence + 1,
        };
        let mut scores = vec![0.0; sequences.len()];
        let mut carried = entry.cloned();
        let no_future = pass
            .directions()
            .contains(&Backward)
            .then(|| Message::flat(self.chain.n_states(), 0.0));
        let mut scratch = SCRATCH.take().unwrap_or_default();
        self.plan.bundles(task, direction, |bundle| {
            let entries = match pass {
                Pass::Backward => [carried.as_ref().or(no_future.as_ref()), None],
                Pass::Both(futures) if !bundle.last().closes() => {
                    [carried.as_ref(), futures.get(&bundle.last().end())]
                }
                _ => [carried.as_ref(), no_future.as_ref()],
            };
            let entries = entries.map(|entry| entry.unwrap_or(self.start));
            self.solve(pass, bundle, entries, &mut scratch, |sheet, spare| {
                if direction == Forward {
                    sheet.add_scores(self.level, |sequence, score| {
                        scores[sequence - sequences.start] += score
                    });
                }
                job.visit(self, sheet, spare);
            });
            let goes_on = if direction == Forward {
                !bundle.last().closes()
            } else {
                !bundle.pieces()[0].opens()
            };
            carried = goes_on.then(|| scratch.0.exit(direction));
        });
        if scratch.0.bytes() <= KEPT_SHEET_BYTES {
            SCRATCH.set(Some(scratch));
        }
        Outcome {
            first_sequence: sequences.start,
            scores,
            exit: carried,
        }
    }

    /// Sweeps a bundle, in logarithms wherever scaling is in doubt, and visits the result.
    fn solve(
        &self,
        pass: Pass,
        bundle: &Bundle,
        entries: [&Message; 2],
        (sheet, spare): &mut Scratch,
        mut visit: impl FnMut(&Sheet, &mut Blocks),
    ) {
        let directions = pass.directions();
        let mut attempt = |bundle: &Bundle, arithmetic| {
            sheet.load(self, bundle, arithmetic, spare);
            for (&direction, entry) in directions.iter().zip(entries) {
                sheet.sweep(self, direction, entry);
            }
            let doubts = if arithmetic == Arithmetic::Scaled {
                sheet.doubts(self, directions)
            } else {
                0
            };
            if doubts == 0 {
                visit(sheet, spare);
            }
            doubts
        };
        let is_continued = !bundle.pieces()[0].opens() && directions[0] == Forward
            || matches!(pass, Pass::Backward);
        let doubts = match pass.arithmetic() {
            Arithmetic::Scaled if is_continued && entries[0].is_extreme() => u64::MAX,
            arithmetic => attempt(bundle, arithmetic),
        };
        if doubts == 0 {
            return;
        }
        if bundle.joints != Joints::None {
            attempt(bundle, Arithmetic::Logarithmic);
            return;
        }
        // Sequences do not share their fate, so that none depends on its company.
        for (bit, arithmetic) in [(0, Arithmetic::Scaled), (1, Arithmetic::Logarithmic)] {
            let lanes = bundle
                .pieces()
                .iter()
                .enumerate()
                .filter(|(lane, _)| doubts >> lane & 1 == bit);
            let part = Bundle::new(lanes.map(|(_, &piece)| piece), Joints::None);
            if !part.pieces().is_empty() {
                attempt(&part, arithmetic);
            }
        }
    }
}

fn meet(guess: &Message, truth: &Message) -> bool {
    guess.logs.iter().zip(&truth.logs).all(|(&a, &b)| {
        a == b || (a - b).abs() <= allowance(Arithmetic::Logarithmic, a.abs().min(b.abs()))
    })
}
