//! Every term of a corpus with its frequencies, and the matrix of those that are chosen.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use super::tally::{Frequency, IGNORED, Tally, keep};
use crate::error::{Result, require};
use crate::parallel::{Workers, pieces};
use crate::ragged::Ragged;
use crate::room::room_for;

/// The terms are in no fixed order: nothing may be numbered by it.
pub struct Census {
    /// Each tally's terms.
    terms: Vec<Ragged<u8>>,
    /// The distinct terms, each under the tally and number of one of its copies.
    distinct: Vec<Term>,
    /// For each tally, the place in `distinct` of each of its numbers.
    places: Vec<Vec<u32>>,
    /// In document order: a tally, and rows of (its number for a term, count).
    batches: Vec<(usize, Ragged<(u32, u32)>)>,
}

struct Term {
    tally: u32,
    number: u32,
    frequency: Frequency,
}

/// Compressed rows with sorted columns.
pub struct Matrix {
    pub offsets: Vec<i64>,
    pub columns: Vec<i32>,
    pub counts: Vec<i64>,
}

const TERMS_PER_TASK: usize = 4096;

impl Census {
    pub(super) fn new(workers: Workers, tallies: Vec<Tally>) -> Result<Self> {
        room_for(
            1,
            tallies
                .iter()
                .map(|tally| tally.lexicon.bytes_to_grow())
                .sum(),
        )?;
        let mut distinct: Vec<Term> = Vec::new();
        let mut places: Vec<Vec<u32>> = Vec::new();
        for (index, Tally { lexicon, .. }) in tallies.iter().enumerate() {
            // The look-ups are the slow part, and they only read.
            let find_earlier = |number: usize| {
                let span = lexicon.terms.offsets()[number]..lexicon.terms.offsets()[number + 1];
                tallies.iter().zip(&places).find_map(|(earlier, places)| {
                    let found = earlier.lexicon.find(lexicon.terms.values(), span.clone());
                    found
                        .filter(|&found| found != IGNORED)
                        .map(|found| places[found as usize])
                })
            };
            let n_terms = lexicon.frequencies.len();
            let found = workers.map((1..n_terms).step_by(TERMS_PER_TASK), |first| {
                (first..n_terms.min(first + TERMS_PER_TASK))
                    .map(find_earlier)
                    .collect::<Vec<_>>()
            })?;
            let own_places = (1..)
                .zip(found.into_iter().flatten())
                .map(|(number, earlier)| {
                    let place = earlier.unwrap_or_else(|| {
                        distinct.push(Term {
                            tally: index as u32,
                            number,
                            frequency: Frequency::default(),
                        });
                        distinct.len() as u32 - 1
                    });
                    let (total, own) = (
                        &mut distinct[place as usize].frequency,
                        lexicon.frequencies[number as usize],
                    );
                    total.documents += own.documents;
                    total.tokens += own.tokens;
                    place
                });
            places.push([0].into_iter().chain(own_places).collect());
        }
        let (mut terms, mut batches) = (Vec::new(), Vec::new());
        for (index, tally) in tallies.into_iter().enumerate() {
            terms.push(tally.lexicon.terms);
            batches.extend(
                tally
                    .batches
                    .into_iter()
                    .map(|(first, rows)| (first, index, rows)),
            );
        }
        batches.sort_unstable_by_key(|&(first, ..)| first);
        let batches = batches
            .into_iter()
            .map(|(_, tally, rows)| (tally, rows))
            .collect();
        Ok(Self {
            terms,
            distinct,
            places,
            batches,
        })
    }

    pub fn n_documents(&self) -> usize {
        self.batches.iter().map(|(_, rows)| rows.n_rows()).sum()
    }

    pub fn terms(&self) -> impl ExactSizeIterator<Item = &str> {
        self.distinct.iter().map(|term| self.spelling(term))
    }

    pub fn document_frequencies(&self) -> Vec<u32> {
        self.distinct
            .iter()
            .map(|term| term.frequency.documents)
            .collect()
    }

    pub fn token_frequencies(&self) -> Vec<u64> {
        self.distinct
            .iter()
            .map(|term| term.frequency.tokens)
            .collect()
    }

    /// The `limit` commonest terms whose number of documents is in range, in code point order,
    /// and every term's column: its position there, or -1.
    pub fn select(&self, documents: RangeInclusive<u32>, limit: usize) -> (Vec<&str>, Vec<i32>) {
        let in_range = self
            .distinct
            .iter()
            .enumerate()
            .filter(|(_, term)| documents.contains(&term.frequency.documents));
        let mut chosen: Vec<_> = in_range
            .map(|(place, term)| {
                (
                    Reverse(term.frequency.tokens),
                    sort_key(self.spelling(term)),
                    place,
                )
            })
            .collect();
        if chosen.len() > limit {
            chosen.select_nth_unstable(limit);
            chosen.truncate(limit);
        }
        chosen.sort_unstable_by_key(|&(_, key, _)| key);
        let mut columns = vec![-1; self.distinct.len()];
        for (column, &(.., place)) in (0..).zip(&chosen) {
            columns[place] = column;
        }
        (
            chosen.into_iter().map(|(_, (_, term), _)| term).collect(),
            columns,
        )
    }

    /// Counts each term in its column. Terms with a negative one are left out.
    pub fn matrix(&self, workers: Workers, columns: &[i32]) -> Result<Matrix> {
        require(
            columns.len() == self.distinct.len(),
            "Each term needs a column.",
        )?;
        room_for(self.n_documents() + columns.len(), 32)?;
        let column_at = |&place: &u32| columns.get(place as usize).copied().unwrap_or(-1);
        let own_columns = workers
            .for_steps(columns.len())
            .map(&self.places, |places| {
                places.iter().map(column_at).collect::<Vec<_>>()
            })?;
        let lengths = workers.map(&self.batches, |(tally, rows)| {
            let is_kept = |&&(term, _): &&(u32, u32)| own_columns[*tally][term as usize] >= 0;
            rows.rows()
                .map(|row| row.iter().filter(is_kept).count())
                .collect::<Vec<_>>()
        })?;
        let mut offsets = vec![0];
        for &length in lengths.iter().flatten() {
            offsets.push(offsets[offsets.len() - 1] + length as i64);
        }
        let sizes = || lengths.iter().map(|lengths| lengths.iter().sum::<usize>());
        room_for(sizes().sum(), 12)?;
        let mut matrix = Matrix {
            offsets,
            columns: vec![0; sizes().sum()],
            counts: vec![0; sizes().sum()],
        };
        let outputs = pieces(&mut matrix.columns, sizes())
            .into_iter()
            .zip(pieces(&mut matrix.counts, sizes()));
        workers.map(
            self.batches.iter().zip(outputs),
            |((tally, rows), (columns, counts))| {
                let mut outputs = columns.iter_mut().zip(counts);
                let mut entries = Vec::new();
                for row in rows.rows() {
                    entries.extend(row.iter().map(|&(term, count)| {
                        i64::from(own_columns[*tally][term as usize]) << 32 | i64::from(count)
                    }));
                    keep(&mut entries, |entry| entry >= 0);
                    entries.sort_unstable();
                    for (entry, (column, count)) in entries.drain(..).zip(&mut outputs) {
                        (*column, *count) = ((entry >> 32) as i32, entry & 0xffff_ffff);
                    }
                }
            },
        )?;
        Ok(matrix)
    }

    fn spelling(&self, term: &Term) -> &str {
        str::from_utf8(self.terms[term.tally as usize].row(term.number as usize))
            .expect("terms are checked as they are learned")
    }
}

/// Orders as the term does, but settles most comparisons with one integer.
fn sort_key(term: &str) -> (u64, &str) {
    let prefix = std::array::from_fn(|i| term.as_bytes().get(i).copied().unwrap_or(0));
    (u64::from_be_bytes(prefix), term)
}
