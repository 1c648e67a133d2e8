//! In how many windows of text each pair of a topic's words occurs.
//!
//! Windows are counted as gensim counts them, so that coherence equals the values people cite.
//! That has one quirk: when a token slides out, its word is absent until another copy slides in,
//! even if a copy is still inside.

use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::ragged::Ragged;
use crate::room::room_for;
use crate::sparse::balanced_ranges;

const TOKENS_PER_TASK: usize = 1 << 16;

/// Returns the number of windows, and each topic's square matrix of counts, flattened. The
/// diagonal counts the words alone.
///
/// Words are numbered, and a token of `u32::MAX` is none of them. A short document is one window.
pub fn co_occurrences(
    workers: Workers,
    topics: &[Vec<u32>],
    documents: &Ragged<u32>,
    window: usize,
) -> Result<(u64, Vec<Vec<u64>>)> {
    require(window > 0, "A window needs at least one token.")?;
    let mut places = vec![
        Vec::new();
        topics
            .iter()
            .flatten()
            .max()
            .map_or(0, |&last| last as usize + 1)
    ];
    for (topic, words) in topics.iter().enumerate() {
        words
            .iter()
            .enumerate()
            .for_each(|(rank, &word)| places[word as usize].push((topic, rank)));
    }
    let tasks = balanced_ranges(
        documents.offsets(),
        documents.values().len() / TOKENS_PER_TASK,
    );
    let pairs: usize = topics.iter().map(|words| words.len() * words.len()).sum();
    room_for(pairs, 8 * (workers.threads() + 1))?;
    let new_tally = || Tally {
        topics,
        places: &places,
        since: vec![None; places.len()],
        present: vec![Vec::new(); topics.len()],
        counts: topics
            .iter()
            .map(|words| vec![0; words.len() * words.len()])
            .collect(),
        n_windows: 0,
    };
    let tallies = workers.fold(tasks.into_iter(), new_tally, |tally, task| {
        task.for_each(|document| tally.slide(documents.row(document), window));
    })?;
    let mut sum = new_tally();
    for tally in tallies {
        sum.n_windows += tally.n_windows;
        sum.counts
            .iter_mut()
            .flatten()
            .zip(tally.counts.iter().flatten())
            .for_each(|(sum, count)| *sum += count);
    }
    Ok((sum.n_windows, sum.counts))
}

/// Work is done only when a word enters or leaves, and not for every window.
struct Tally<'a> {
    topics: &'a [Vec<u32>],
    /// Each word's (topic, rank).
    places: &'a [Vec<(usize, usize)>],
    /// For each word that is present, the window in which it entered.
    since: Vec<Option<usize>>,
    /// For each topic, the rank of each word that is present, and since when.
    present: Vec<Vec<(usize, usize)>>,
    counts: Vec<Vec<u64>>,
    n_windows: u64,
}

impl Tally<'_> {
    fn slide(&mut self, tokens: &[u32], window: usize) {
        let n_windows = tokens.len().saturating_sub(window) + 1;
        let n_words = self.places.len();
        let words = tokens.iter().map(|&word| word as usize).enumerate();
        let words: Vec<_> = words.filter(|&(_, word)| word < n_words).collect();
        let mut leaving = words.iter().peekable();
        for &(position, word) in &words {
            let now = (position + 1).saturating_sub(window);
            while let Some(&(position, word)) = leaving.next_if(|&&(position, _)| position < now) {
                self.leave(word, position + 1);
            }
            self.enter(word, now);
        }
        leaving.for_each(|&(position, word)| self.leave(word, n_windows.min(position + 1)));
        self.n_windows += n_windows as u64;
    }

    fn enter(&mut self, word: usize, now: usize) {
        if self.since[word].is_none() {
            self.since[word] = Some(now);
            self.places[word]
                .iter()
                .for_each(|&(topic, rank)| self.present[topic].push((rank, now)));
        }
    }

    fn leave(&mut self, word: usize, now: usize) {
        let Some(since) = self.since[word].take() else {
            return;
        };
        for &(topic, rank) in &self.places[word] {
            let (size, counts) = (self.topics[topic].len(), &mut self.counts[topic]);
            counts[rank * size + rank] += (now - since) as u64;
            self.present[topic].retain(|&(other, _)| other != rank);
            for &(other, other_since) in &self.present[topic] {
                let together = (now - since.max(other_since)) as u64;
                counts[rank * size + other] += together;
                counts[other * size + rank] += together;
            }
        }
    }
}
