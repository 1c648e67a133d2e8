//! The lattice of a segmenter.
//!
//! After each unit it has two nodes: at a boundary, and inside a word. B, M, E and S are the four
//! arcs between them, and each dictionary word is an arc from boundary to boundary.

use super::dictionary::{B, E, M, Places, S};
use super::lexicon::Match;
use super::viterbi::{Viterbi, Way};

/// Outweighs every other score that a word could meet.
const PROTECTION: i64 = 1 << 28;
const NO_WORD: i32 = -(1 << 28);
/// Words of two up to this many units have a place of their own at each end.
const SHORT: usize = 4;
const INSIDE: u32 = 0;

#[derive(Default)]
pub struct Cuts {
    viterbi: Viterbi,
    /// For each end, the score of the word of each short length.
    short_words: Vec<[i32; SHORT - 1]>,
    /// The (end, start, score) of other words, the last first.
    other_words: Vec<(usize, usize, i64)>,
    cuts: Vec<u32>,
}

impl Cuts {
    /// Begins a lattice of `n_units`, with an arc for each word of the dictionary among `words`.
    pub fn reset(&mut self, n_units: usize, words: &[Match]) {
        self.short_words.clear();
        self.short_words.resize(n_units + 1, [NO_WORD; SHORT - 1]);
        self.other_words.clear();
        for word in words.iter().filter(|word| word.entry.score != 0) {
            let (end, length, score) = (word.end as usize, word.length as usize, word.entry.score);
            match self.short_words[end].get_mut(length - 2) {
                Some(slot) => *slot = score.into(),
                None => self.other_words.push((end, end - length, score.into())),
            }
        }
    }

    /// Adds arcs such that no cut falls inside a protected word. Of two that overlap, the longer
    /// wins. If `by_dictionary`, a word of the dictionary may hold one whole.
    pub fn protect(&mut self, words: &[Match], by_dictionary: bool) {
        let mut words = words.to_vec();
        words.sort_by_key(|word| word.end);
        let mut latest = (0, 0);
        for Match { end, length, entry } in words {
            let start = end - length;
            if entry.protection != 0 {
                latest = (start, PROTECTION * i64::from(length).pow(2));
            }
            if start <= latest.0 && (entry.protection != 0 || (by_dictionary && entry.score != 0)) {
                self.other_words.push((
                    end as usize,
                    start as usize,
                    latest.1 + i64::from(entry.score),
                ));
            }
        }
    }

    /// The number of units before each boundary of the best path, the last first.
    #[inline(always)]
    pub fn best(&mut self, places: impl Fn(usize) -> Places) -> &[u32] {
        let Self {
            viterbi,
            short_words,
            other_words,
            cuts,
        } = self;
        other_words.sort_unstable_by_key(|&word| std::cmp::Reverse(word));
        viterbi.restart(0);
        viterbi.push(Way::NONE, INSIDE);
        // Ways out of the last few boundaries, and out of the last node inside a word.
        let (mut boundaries, mut inside) = ([viterbi.way(0, 0); SHORT], viterbi.way(1, 0));
        for (end, words) in short_words.iter().enumerate().skip(1) {
            let places = places(end - 1).map(i64::from);
            let going_on = boundaries[0].plus(places[B]).or(inside.plus(places[M]));
            let by_words = boundaries[1..]
                .iter()
                .zip(words)
                .map(|(way, &score)| way.plus(score.into()));
            let mut best = boundaries[0]
                .plus(places[S])
                .or(by_words.fold(inside.plus(places[E]), Way::or));
            while let Some((_, start, score)) = other_words.pop_if(|word| word.0 == end) {
                best = best.or(viterbi.way(2 * start, score));
            }
            boundaries = [
                viterbi.push(best, end as u32),
                boundaries[0],
                boundaries[1],
                boundaries[2],
            ];
            inside = viterbi.push(going_on, INSIDE);
        }
        cuts.resize(cuts.len().max(short_words.len()), 0);
        let mut count = 0;
        for label in viterbi.labels_back_from(boundaries[0]) {
            cuts[count] = label;
            count += usize::from(label != INSIDE);
        }
        &cuts[..count]
    }
}
