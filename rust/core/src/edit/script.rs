//! A cheapest alignment, in linear memory.
//!
//! Finding one cell that it passes through leaves two smaller problems (Hirschberg 1975). Small
//! tables are kept whole, and read backwards.

use fearless_simd::{Level, dispatch};

use super::band::Band;
use super::blocks::Blocks;
use super::costs::Costs;
use super::count::{check_length, in_bands, meet, table_cost};
use super::diagonals::{self, Outcome};
use super::measure::Metric;
use super::recurrence::{Rule, Slopes};
use super::short::{self, LINE, WORD};
use super::stripes::{self, Edge};
use super::symbols::{Symbol, reversed, trim, with_slices};
use super::weighted;
use crate::error::{Error, Result};
use crate::parallel::Workers;
use crate::room::room_for;
use crate::text::Text;

/// A table of real costs is kept whole up to this many cells.
const SMALL_TABLE: usize = 1 << 12;
/// The fronts of the diagonals are kept up to this many cells.
const MOST_KEPT_CELLS: usize = 1 << 21;
/// Columns of bits are kept for up to this many symbols.
const MOST_KEPT_COLUMNS: usize = 1 << 16;
const PASSES: usize = 3;
const FIRST_COLUMN: Slopes = Slopes {
    rises: u64::MAX,
    falls: 0,
};

/// A column of an alignment.
#[derive(Clone, Copy, PartialEq, bytemuck::NoUninit)]
#[repr(u8)]
pub enum Step {
    Keep = b'=',
    Substitute = b'X',
    Delete = b'D',
    Insert = b'I',
}

impl Step {
    pub fn count_edits(steps: &[Self]) -> usize {
        // Short sums stay in bytes, many to a vector.
        let edits = |steps: &[Self]| {
            steps
                .iter()
                .map(|&step| u8::from(step != Self::Keep))
                .sum::<u8>()
        };
        steps
            .chunks(128)
            .map(|steps| usize::from(edits(steps)))
            .sum()
    }
}

/// The steps that turn `a` into `b`, and their cost.
pub fn script(
    workers: Workers,
    level: Level,
    metric: &Metric,
    a: Text,
    b: Text,
) -> Result<(Vec<Step>, f64)> {
    check_length(a.len().max(b.len()))?;
    room_for(a.len() + b.len(), 48)?;
    let mut writer = Writer {
        workers,
        level,
        steps: Vec::with_capacity(a.len() + b.len()),
    };
    let cost = with_slices!(a, b => match metric {
        Metric::Edits(rule @ (Rule::Levenshtein | Rule::Indel)) => {
            writer.align(*rule, a, b, None)?;
            Step::count_edits(&writer.steps) as f64
        }
        Metric::Weighted(costs) => if let Some(rule) = costs.rule() {
            writer.align(rule, a, b, None)?;
            costs.of_edits(rule, Step::count_edits(&writer.steps), (a.len(), b.len()))
        } else {
            let (prefix, old, new) = if costs.by_operation().is_some() { trim(a, b) } else { (0, a, b) };
            let cost = weighted::distance(workers, level, costs, (old, new), f64::INFINITY)?;
            writer.repeat(Step::Keep, prefix);
            writer.align_weighted(costs, old, new, cost)?;
            writer.repeat(Step::Keep, a.len() - prefix - old.len());
            cost
        },
        _ => return Err(Error::Invalid("Only Levenshtein's distance has scripts.".into())),
    });
    Ok((writer.steps, cost))
}

struct Writer<'a> {
    workers: Workers<'a>,
    level: Level,
    steps: Vec<Step>,
}

impl Writer<'_> {
    fn repeat(&mut self, step: Step, count: usize) {
        self.steps.resize(self.steps.len() + count, step);
    }

    fn align<U: Symbol>(
        &mut self,
        rule: Rule,
        a: &[U],
        b: &[U],
        edits: Option<usize>,
    ) -> Result<()> {
        let (prefix, middle_a, middle_b) = trim(a, b);
        self.repeat(Step::Keep, prefix);
        if middle_a.len() <= middle_b.len() {
            self.align_trimmed(rule, middle_a, middle_b, edits)?;
        } else {
            let first = self.steps.len();
            self.align_trimmed(rule, middle_b, middle_a, edits)?;
            for step in &mut self.steps[first..] {
                *step = match *step {
                    Step::Delete => Step::Insert,
                    Step::Insert => Step::Delete,
                    other => other,
                };
            }
        }
        self.repeat(Step::Keep, a.len() - prefix - middle_a.len());
        Ok(())
    }

    fn align_trimmed<U: Symbol>(
        &mut self,
        rule: Rule,
        short: &[U],
        long: &[U],
        edits: Option<usize>,
    ) -> Result<()> {
        if short.is_empty() {
            self.repeat(Step::Insert, long.len());
            return Ok(());
        }
        // Halving goes over the table several times, so the diagonals can take that much longer.
        let budget = (PASSES * table_cost(short.len(), long.len())).min(MOST_KEPT_CELLS);
        if rule == Rule::Levenshtein
            && short.len() > LINE
            && diagonals::cells(edits.unwrap_or(0)) <= budget
            && let Outcome::Met(meeting) = meet(
                self.level,
                short,
                long,
                edits.unwrap_or(usize::MAX),
                budget,
                true,
            )
        {
            meeting.retrace(short, long, &mut self.steps);
            return Ok(());
        }
        let is_kept = long.len() <= MOST_KEPT_COLUMNS;
        match short.len().div_ceil(LINE) {
            1 if long.len() <= WORD => self.read_words(rule, short, long),
            1 if is_kept => self.read_blocks::<U, 1>(rule, short, long),
            2 if is_kept => self.read_blocks::<U, 2>(rule, short, long),
            3 | 4 if is_kept => self.read_blocks::<U, 4>(rule, short, long),
            _ => {
                let ((row, column), (before, after)) =
                    self.cross_middle(rule, short, long, edits)?;
                self.align(rule, &short[..row], &long[..column], Some(before))?;
                self.align(rule, &short[row..], &long[column..], Some(after))?;
            }
        }
        Ok(())
    }

    /// A cell of the middle column on a cheapest alignment, and the edits before and after it.
    fn cross_middle<U: Symbol>(
        &self,
        rule: Rule,
        short: &[U],
        long: &[U],
        edits: Option<usize>,
    ) -> Result<((usize, usize), (usize, usize))> {
        let Self { workers, level, .. } = *self;
        let edits = match edits {
            // One stripe takes in the whole table, however narrow the band.
            None if short.len() <= stripes::MOST_ROWS => short.len() + long.len(),
            None => in_bands(workers, level, rule, short, long, usize::MAX)?,
            Some(edits) => edits,
        };
        let band = Band::new(
            short.len(),
            long.len(),
            (edits + short.len() - long.len()) / 2,
        );
        let values = |rows: &[U], columns: &[U]| {
            let Edge {
                first_row,
                first_value,
                slopes,
            } = stripes::last_column(workers, level, rule, rows, columns, band)?;
            let mut values = vec![u32::MAX / 2; rows.len() + 1];
            let mut value = first_value as i64;
            values[first_row] = value as u32;
            for (row, cell) in values[first_row + 1..]
                .iter_mut()
                .take(64 * slopes.len())
                .enumerate()
            {
                value += Slopes::at(&slopes, row);
                *cell = value as u32;
            }
            Ok::<_, Error>(values)
        };
        let (left, right) = long.split_at(long.len() / 2);
        let (before, after) = (
            values(short, left)?,
            values(&reversed(short), &reversed(right))?,
        );
        let sides = (0..).zip(before.into_iter().zip(after.into_iter().rev()));
        let (row, (before, after)) = sides.min_by_key(|(_, (x, y))| x + y).unwrap_or_default();
        Ok(((row, left.len()), (before as usize, after as usize)))
    }

    fn read_words<U: Symbol>(&mut self, rule: Rule, a: &[U], b: &[U]) {
        let (mut table, mut column) = ([[FIRST_COLUMN]; WORD + 1], 0);
        dispatch!(self.level, simd => short::sweep::<_, U, WORD>(simd, rule, a, b, |slopes| {
            column += 1;
            table[column] = [slopes];
        }));
        self.read_slopes(rule, a, b, &table);
    }

    fn read_blocks<U: Symbol, const N: usize>(&mut self, rule: Rule, a: &[U], b: &[U]) {
        let mut table = Vec::with_capacity(b.len() + 1);
        table.push([FIRST_COLUMN; N]);
        let blocks = Blocks::<N>::new(a);
        match rule {
            Rule::Indel => blocks.sweep(Rule::Indel, b, |column| table.push(column)),
            _ => blocks.sweep(Rule::Levenshtein, b, |column| table.push(column)),
        };
        self.read_slopes(rule, a, b, &table);
    }

    fn read_slopes<U: Symbol, const N: usize>(
        &mut self,
        rule: Rule,
        a: &[U],
        b: &[U],
        table: &[[Slopes; N]],
    ) {
        self.read_backwards(a, b, |row, column| {
            if a[row] == b[column] {
                Step::Keep
            } else if Slopes::at(&table[column + 1], row) > 0 {
                Step::Delete
            } else if Slopes::at(&table[column], row) < 0 || rule == Rule::Indel {
                Step::Insert
            } else {
                Step::Substitute
            }
        });
    }

    /// `last_step` says how a cheapest alignment ends, given the positions of its last symbols.
    fn read_backwards<U>(&mut self, a: &[U], b: &[U], last_step: impl Fn(usize, usize) -> Step) {
        let (first, mut rows, mut columns) = (self.steps.len(), a.len(), b.len());
        while rows > 0 && columns > 0 {
            let step = last_step(rows - 1, columns - 1);
            rows -= usize::from(step != Step::Insert);
            columns -= usize::from(step != Step::Delete);
            self.steps.push(step);
        }
        self.repeat(Step::Delete, rows);
        self.repeat(Step::Insert, columns);
        self.steps[first..].reverse();
    }

    fn align_weighted<U: Symbol>(
        &mut self,
        costs: &Costs,
        a: &[U],
        b: &[U],
        cost: f64,
    ) -> Result<()> {
        if a.len() <= 1 || a.len() * b.len() <= SMALL_TABLE {
            self.read_table(costs, a, b);
            return Ok(());
        }
        let band = Band::new(
            a.len(),
            b.len(),
            weighted::slack(costs, (a.len(), b.len()), cost),
        );
        let values =
            |a: &[U], b: &[U]| weighted::last_row(self.workers, self.level, costs, a, b, band);
        let (top, bottom) = a.split_at(a.len() / 2);
        let (column, before, after) = {
            let (before, after) = (values(top, b)?, values(&reversed(bottom), &reversed(b))?);
            let cells = (0..).zip(before).zip(after.into_iter().rev());
            let cells = cells.map(|((column, before), after)| (column, before, after));
            cells
                .min_by(|x, y| (x.1 + x.2).total_cmp(&(y.1 + y.2)))
                .unwrap_or_default()
        };
        self.align_weighted(costs, top, &b[..column], before)?;
        self.align_weighted(costs, bottom, &b[column..], after)
    }

    fn read_table<U: Symbol>(&mut self, costs: &Costs, a: &[U], b: &[U]) {
        let (mut table, width) = (Vec::new(), b.len() + 1);
        weighted::fill_rows(costs, a, b, &mut vec![0.0; width], |row| {
            table.extend_from_slice(row)
        });
        self.read_backwards(a, b, |row, column| {
            let (old, new, diagonal) = (a[row], b[column], row * width + column);
            let value = table[diagonal + width + 1];
            if table[diagonal] + costs.replace(old, costs.replacements(old), new) == value {
                if old == new {
                    Step::Keep
                } else {
                    Step::Substitute
                }
            } else if table[diagonal + 1] + costs.delete.of(old) == value {
                Step::Delete
            } else {
                Step::Insert
            }
        });
    }
}
