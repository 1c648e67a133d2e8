//! The lattice of a second-order HMM over tags, searched with a beam.
//!
//! A node is a tag with the one before it. Only the nodes that come near the best at their
//! position are kept, which for most tokens is one or two.

use std::ops::Range;

use super::features::Template;
use super::viterbi::{Viterbi, Way};
use super::weights::{Lanes, MARGIN, Weights, add};
use crate::error::{Result, require};

pub const MAX_TAGS: usize = 512;
/// Stands for the tags before a sentence.
const EDGE: u16 = MAX_TAGS as u16;
/// Where the weights cannot tell tags apart, no more than this many are tried at one position.
const MAX_CANDIDATES: usize = 12;
const FORBIDDEN: i32 = i32::MIN / 4;

/// Which tags may follow which.
pub struct Grammar {
    pub(super) n_tags: usize,
    /// A row for each tag, then one for the start and one for the end: zero or `FORBIDDEN`.
    penalties: Vec<i32>,
}

impl Grammar {
    /// In `forbidden` pairs, `n_tags` stands for either edge of the sentence.
    pub fn new(n_tags: usize, forbidden: &[(usize, usize)]) -> Result<Self> {
        require(
            (1..=MAX_TAGS).contains(&n_tags),
            "A tagger needs from 1 to 512 different tags.",
        )?;
        let mut penalties = vec![0; (n_tags + 2) * n_tags];
        for &(first, second) in forbidden {
            require(
                first.max(second) <= n_tags && first.min(second) < n_tags,
                "There is no such tag.",
            )?;
            penalties[if second == n_tags {
                (n_tags + 1) * n_tags + first
            } else {
                first * n_tags + second
            }] = FORBIDDEN;
        }
        Ok(Self { n_tags, penalties })
    }

    #[inline(always)]
    fn after(&self, tag: u16) -> &[i32] {
        &self.penalties[usize::from(tag).min(self.n_tags) * self.n_tags..][..self.n_tags]
    }

    fn at_end(&self) -> &[i32] {
        &self.penalties[(self.n_tags + 1) * self.n_tags..]
    }
}

/// The keys of the transitions out of the last tag, and out of the last two.
#[inline(always)]
fn history_keys(history: u32) -> [u64; 2] {
    [1 << 32 | u64::from(history as u16), history.into()].map(|value| Template::History.key(value))
}

/// The two tags before `index`, as a node's label.
fn history(tags: &[u16], index: usize) -> u32 {
    let back = |steps| index.checked_sub(steps).map_or(EDGE, |index| tags[index]);
    u32::from(back(2)) << 16 | u32::from(back(1))
}

/// Each tag from `first` on, with each key of its history.
pub fn transitions(tags: &[u16], first: usize) -> impl Iterator<Item = (u64, u16)> {
    (first..tags.len()).flat_map(move |i| history_keys(history(tags, i)).map(|key| (key, tags[i])))
}

#[derive(Default)]
pub struct Search {
    viterbi: Viterbi,
    /// For each live node, its score for each next tag, less that of the best live node.
    outlooks: Vec<i32>,
    /// The best of those for each tag.
    prospects: Vec<i32>,
    sums: Vec<Lanes>,
    candidates: Vec<usize>,
}

impl Search {
    /// Continues `tags` in the best way, given a row of `scores` for each position between margins.
    ///
    /// If the `right` tags are given, it stops as soon as they have fallen out of the beam.
    pub fn run(
        &mut self,
        grammar: &Grammar,
        weights: &Weights,
        scores: &[Lanes],
        beam: i32,
        right: Option<&[u16]>,
        tags: &mut Vec<u16>,
    ) {
        let n_positions = scores.len() / weights.stride - 2 * MARGIN;
        self.viterbi.restart(history(tags, tags.len()));
        let (mut live, mut lead) = (0..1, 0);
        for position in tags.len()..n_positions {
            let row = &scores[(MARGIN + position) * weights.stride..][..weights.stride];
            self.look_ahead(
                grammar,
                weights,
                row,
                live.clone(),
                lead,
                position + 1 == n_positions,
            );
            let best = self.prospects.iter().copied().max().unwrap_or(0);
            self.extend(live.clone(), lead, best - beam);
            (live, lead) = (live.end..self.viterbi.n_nodes(), lead + i64::from(best));
            let is_live = |label| live.clone().any(|node| self.viterbi.label(node) == label);
            if right.is_some_and(|right| !is_live(history(right, position + 1))) {
                break;
            }
        }
        let (first, last) = (
            tags.len(),
            live.map(|node| self.viterbi.way(node, 0))
                .fold(Way::NONE, Way::or),
        );
        tags.extend(
            self.viterbi
                .labels_back_from(last)
                .map(|label| label as u16),
        );
        tags[first..].reverse();
    }

    #[inline(always)]
    fn look_ahead(
        &mut self,
        grammar: &Grammar,
        weights: &Weights,
        scores: &[Lanes],
        live: Range<usize>,
        lead: i64,
        is_last: bool,
    ) {
        let n_tags = grammar.n_tags;
        self.outlooks
            .resize(self.outlooks.len().max(live.len() * n_tags), 0);
        self.prospects.clear();
        self.prospects.resize(n_tags, i32::MIN);
        for (node, outlook) in live.zip(self.outlooks.chunks_exact_mut(n_tags)) {
            let label = self.viterbi.label(node);
            self.sums.clear();
            self.sums.extend_from_slice(scores);
            for key in history_keys(label) {
                add(&mut self.sums, weights.get(key));
            }
            let lag = (self.viterbi.way(node, 0).score - lead) as i32;
            let terms = self
                .sums
                .as_flattened()
                .iter()
                .zip(grammar.after(label as u16));
            outlook
                .iter_mut()
                .zip(terms)
                .for_each(|(total, (&sum, penalty))| *total = lag + i32::from(sum) + penalty);
            if is_last {
                outlook
                    .iter_mut()
                    .zip(grammar.at_end())
                    .for_each(|(total, penalty)| *total += penalty);
            }
            self.prospects
                .iter_mut()
                .zip(&*outlook)
                .for_each(|(best, &total)| *best = total.max(*best));
        }
    }

    /// Adds the nodes of the next position that score at least `least`, tag by tag.
    #[inline(always)]
    fn extend(&mut self, live: Range<usize>, lead: i64, least: i32) {
        let n_tags = self.prospects.len();
        self.candidates.clear();
        self.candidates
            .extend((0..n_tags).filter(|&tag| self.prospects[tag] >= least));
        if self.candidates.len() > MAX_CANDIDATES {
            self.candidates.sort_by_key(|&tag| -self.prospects[tag]);
            self.candidates.truncate(MAX_CANDIDATES);
        }
        for &tag in &self.candidates {
            // Live nodes with the same last tag lie together, and lead to the same new node.
            let mut best = Way::NONE;
            for (index, node) in live.clone().enumerate() {
                let total = lead + i64::from(self.outlooks[index * n_tags + tag]);
                best = best.or(self
                    .viterbi
                    .way(node, total - self.viterbi.way(node, 0).score));
                let last = self.viterbi.label(node) as u16;
                if node + 1 == live.end || self.viterbi.label(node + 1) as u16 != last {
                    if best.score >= lead + i64::from(least) {
                        self.viterbi.push(best, u32::from(last) << 16 | tag as u32);
                    }
                    best = Way::NONE;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;

    #[test]
    fn with_a_wide_beam_the_search_finds_the_best_of_all_taggings() {
        const TAGS: u16 = 3;
        let forbidden = [(0, 1), (3, 2), (1, 3)];
        let grammar = Grammar::new(TAGS.into(), &forbidden).unwrap();
        for seed in 0..200 {
            let (mut random, length) = (Stream::new(seed, 0), seed as u32 % 6);
            let mut weights = Weights::new(TAGS.into());
            let histories = [0, 1, 2, EDGE]
                .into_iter()
                .flat_map(|a| [0, 1, 2, EDGE].map(|b| history_keys(history(&[a, b], 2))));
            histories
                .flatten()
                .for_each(|key| _ = weights.place(key, 1));
            let mut scores = vec![[0; 8]; length as usize + 2 * MARGIN];
            weights
                .cells
                .iter_mut()
                .chain(&mut scores)
                .flatten()
                .for_each(|cell| *cell = random.bits() as i16 % 50);
            let score = |tags: &[u16]| {
                let padded: Vec<usize> = [&[TAGS], tags, &[TAGS]]
                    .concat()
                    .into_iter()
                    .map(usize::from)
                    .collect();
                let emissions = tags
                    .iter()
                    .zip(&scores[MARGIN..])
                    .map(|(&tag, row)| row[usize::from(tag)]);
                let moves =
                    transitions(tags, 0).map(|(key, tag)| weights.get(key)[0][usize::from(tag)]);
                let is_allowed = padded
                    .windows(2)
                    .all(|pair| !forbidden.contains(&(pair[0], pair[1])));
                is_allowed.then(|| emissions.chain(moves).sum::<i16>())
            };
            let tagging = |number: u16| {
                (0..length)
                    .map(|i| number / TAGS.pow(i) % TAGS)
                    .collect::<Vec<_>>()
            };
            let mut found = Vec::new();
            Search::default().run(&grammar, &weights, &scores, 10_000, None, &mut found);
            assert_eq!(found.len(), length as usize);
            assert_eq!(
                score(&found),
                (0..TAGS.pow(length))
                    .filter_map(|number| score(&tagging(number)))
                    .max()
            );
        }
    }
}
