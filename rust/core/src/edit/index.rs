//! Exact search for the nearest strings.
//!
//! A string's length and the number of the query's symbols that it lacks bound its distance from
//! below. Strings are measured in the order of that bound, until it passes the worst result kept.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::batch::{self, BATCH};
use super::measure::Measure;
use super::tally::{self, Tally};
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::room::room_for;
use crate::text::Text;

/// Measuring fewer strings at once would leave lanes empty.
const FEWEST_CANDIDATES: usize = 24;
/// A search looks for more room whenever it has found this many more.
const HITS_A_LOOK: usize = 1 << 14;
/// In symbols of the query that a string lacks.
const FAR: usize = 8;
const MOST_HITS: usize = 200_000_000;
const TOO_MANY_HITS: &str = "There are more than 200 million matches. Lower max_distance or k.";
const TASK_STEPS: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq)]
pub struct Hit {
    pub distance: f64,
    pub position: u32,
}

impl Eq for Hit {}

impl Ord for Hit {
    fn cmp(&self, other: &Self) -> Ordering {
        self.distance
            .total_cmp(&other.distance)
            .then(self.position.cmp(&other.position))
    }
}

impl PartialOrd for Hit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// What is left of a group of one length: the strings that lack at least so many symbols.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rest {
    /// The bits of the least distance, which sort as it does.
    bound: u64,
    group: usize,
    lacking: usize,
    /// Where the group's counts are, once they have been made.
    counts: Option<usize>,
}

/// Where a string is kept, and its position in the user's list.
#[derive(Clone, Copy)]
struct Entry {
    start: usize,
    length: u32,
    position: u32,
}

/// The strings are ranked by length.
pub struct Index {
    entries: Vec<Entry>,
    /// Starts count through these three as if they were one.
    symbols: (Vec<u8>, Vec<u16>, Vec<u32>),
    /// Each length, with its ranks.
    groups: Vec<(usize, Range<usize>)>,
    tally: Tally,
}

impl Index {
    pub fn new(strings: &[Text]) -> Result<Self> {
        let longest = strings
            .iter()
            .map(|string| string.len())
            .fold(strings.len(), usize::max);
        require(
            longest < 1 << 31,
            "An index holds up to 2³¹ strings, of up to 2³¹ symbols.",
        )?;
        let bytes = strings
            .iter()
            .map(|string| 64 + 2 * string.len() * string.width());
        room_for(1, bytes.sum())?;
        let mut entries: Vec<_> = (0..)
            .zip(strings)
            .map(|(position, string)| Entry {
                start: 0,
                length: string.len() as u32,
                position,
            })
            .collect();
        entries.sort_by_key(|entry| entry.length);
        let (mut narrow, mut wide, mut full) = (Vec::new(), Vec::new(), Vec::new());
        for pass in 0..3 {
            for entry in &mut entries {
                let start = narrow.len() + wide.len() + full.len();
                match (pass, strings[entry.position as usize]) {
                    (0, Text::Narrow(symbols)) => narrow.extend_from_slice(symbols),
                    (1, Text::Wide(symbols)) => wide.extend_from_slice(symbols),
                    (2, Text::Full(symbols)) => full.extend_from_slice(symbols),
                    _ => continue,
                }
                entry.start = start;
            }
        }
        let mut rank = 0;
        let groups = entries.chunk_by(|a, b| a.length == b.length).map(|group| {
            rank += group.len();
            (group[0].length as usize, rank - group.len()..rank)
        });
        Ok(Self {
            groups: groups.collect(),
            tally: Tally::new(entries.iter().map(|entry| strings[entry.position as usize]))?,
            symbols: (narrow, wide, full),
            entries,
        })
    }

    #[inline(always)]
    fn text(&self, entry: Entry) -> Text<'_> {
        let ((narrow, wide, full), length) = (&self.symbols, entry.length as usize);
        match entry.start {
            _ if length == 0 => Text::Narrow(&[]),
            start if start < narrow.len() => Text::Narrow(&narrow[start..][..length]),
            start if start < narrow.len() + wide.len() => {
                Text::Wide(&wide[start - narrow.len()..][..length])
            }
            start => Text::Full(&full[start - narrow.len() - wide.len()..][..length]),
        }
    }

    /// For each query, the `most` nearest strings within the limit: by distance, then by position.
    ///
    /// If `only_later`, a query sees only the positions after its own.
    pub fn search(
        &self,
        workers: Workers,
        measure: Measure,
        queries: &[Text],
        most: usize,
        only_later: bool,
    ) -> Result<Vec<Vec<Hit>>> {
        if let [query] = *queries {
            return Ok(vec![self.nearest(
                workers,
                measure,
                query,
                most,
                only_later.into(),
            )?]);
        }
        let typical = self
            .entries
            .get(self.entries.len() / 2)
            .map_or(0, |e| e.length as usize);
        let steps = measure
            .steps(typical, typical)
            .saturating_mul(self.entries.len() + 64);
        let each = (TASK_STEPS / steps).clamp(1, 64);
        let hits = AtomicUsize::new(0);
        let search = |workers: Workers, (position, &query): (usize, &Text)| {
            require(hits.load(Relaxed) <= MOST_HITS, TOO_MANY_HITS)?;
            let first = if only_later { position as u32 + 1 } else { 0 };
            let found = self.nearest(workers, measure, query, most, first)?;
            let before = hits.fetch_add(found.len(), Relaxed);
            let crosses = (before + found.len()) / HITS_A_LOOK > before / HITS_A_LOOK;
            room_for(usize::from(crosses), 4 * HITS_A_LOOK * size_of::<Hit>())?;
            Ok(found)
        };
        let workers = workers.for_steps((steps / 64).max(2048).saturating_mul(queries.len()));
        let found = workers.try_map(
            queries.chunks(each).enumerate(),
            |workers, (task, queries)| {
                let queries = (task * each..).zip(queries);
                queries
                    .map(|query| search(workers, query))
                    .collect::<Result<Vec<_>>>()
            },
        )?;
        Ok(found.into_iter().flatten().collect())
    }

    fn nearest(
        &self,
        workers: Workers,
        mut measure: Measure,
        query: Text,
        most: usize,
        first_position: u32,
    ) -> Result<Vec<Hit>> {
        room_for(self.entries.len().min(most.saturating_mul(4)), 64)?;
        let features = tally::features(query);
        let least = |measure: Measure, group: usize, lacking: usize| {
            let length = self.groups[group].0;
            measure.least((query.len(), length), length.min(query.len() - lacking))
        };
        let rest = |measure: Measure, group: usize, lacking: usize, counts: Option<usize>| {
            let bound = (lacking <= features.len()).then(|| least(measure, group, lacking))?;
            let rest = Rest {
                bound: bound.max(0.0).abs().to_bits(),
                group,
                lacking,
                counts,
            };
            bound.is_finite().then_some(Reverse(rest))
        };
        for (length, _) in &self.groups {
            measure.check_lengths(query.len(), *length)?;
        }
        let mut waiting: BinaryHeap<_> = (0..self.groups.len())
            .filter_map(|group| rest(measure, group, 0, None))
            .collect();
        let (mut counts, mut candidates, mut best) = (Vec::new(), Vec::new(), BinaryHeap::new());
        while let Some(Reverse(next)) = waiting.pop() {
            let (bound, Rest { group, lacking, .. }) = (f64::from_bits(next.bound), next);
            if bound > measure.limit {
                break;
            }
            let (ranks, first_block) = (&self.groups[group].1, next.counts.unwrap_or(counts.len()));
            if next.counts.is_none() {
                self.tally
                    .count(measure.level, &features, ranks, &mut counts);
            }
            // If every hit is wanted, the limit will not fall, and the order does not matter.
            let horizon = if most >= self.entries.len() {
                f64::MAX
            } else {
                bound
            };
            // Far from the query, single steps would cost more than the distances that they spare.
            let stride = if lacking >= FAR && measure.limit.is_finite() {
                lacking
            } else {
                1
            };
            let end = (lacking + stride..=features.len())
                .find(|&lacking| least(measure, group, lacking) > horizon)
                .unwrap_or(features.len() + 1);
            tally::select(
                measure.level,
                &counts[first_block..],
                ranks,
                lacking..end,
                &mut candidates,
            );
            waiting.extend(rest(measure, group, end, Some(first_block)));
            if candidates.len() >= FEWEST_CANDIDATES {
                self.keep_best(
                    workers,
                    &mut measure,
                    query,
                    (most, first_position),
                    &candidates,
                    &mut best,
                )?;
                candidates.clear();
            }
        }
        self.keep_best(
            workers,
            &mut measure,
            query,
            (most, first_position),
            &candidates,
            &mut best,
        )?;
        let mut best = best.into_vec();
        best.sort_unstable();
        Ok(best)
    }

    /// Keeps the `most` best in `best`, and lowers the limit to the worst of a full set.
    fn keep_best(
        &self,
        workers: Workers,
        measure: &mut Measure,
        query: Text,
        (most, first_position): (usize, u32),
        ranks: &[u32],
        best: &mut BinaryHeap<Hit>,
    ) -> Result<()> {
        // Long strings go a few at a time, so that each gains from the limit that the last set.
        let each = (BATCH * 64 / query.len().max(64))
            .div_ceil(query.len() / 256 + 1)
            .max(1);
        let queries = vec![query; each.min(ranks.len())];
        let (mut choices, mut positions) = (Vec::with_capacity(queries.len()), [0; BATCH]);
        let mut distances = [0.0; BATCH];
        for (batch, ranks) in ranks.chunks(each).enumerate() {
            if batch % 8 == 7 || each < 8 {
                workers.check_interrupt()?;
            }
            choices.clear();
            for entry in ranks.iter().map(|&rank| self.entries[rank as usize]) {
                if entry.position >= first_position {
                    positions[choices.len()] = entry.position;
                    choices.push(self.text(entry));
                }
            }
            batch::distances(
                workers,
                *measure,
                &queries[..choices.len()],
                &choices,
                &mut distances,
            )?;
            for (&position, &distance) in positions[..choices.len()].iter().zip(&distances) {
                if distance.is_finite() && distance <= measure.limit {
                    best.push(Hit { distance, position });
                    if best.len() > most {
                        best.pop();
                    }
                    if best.len() == most {
                        measure.limit = best.peek().map_or(0.0, |worst| worst.distance);
                    }
                }
            }
        }
        Ok(())
    }
}
