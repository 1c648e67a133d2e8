//! The lattice of a second-order HMM over tags, searched with a beam.
//!
//! A node is a tag with the one before it. Only the nodes that come near the best at their
//! position are kept, which for most tokens is one or two.

use std::ops::Range;

use fearless_simd::{dispatch, i16x32, prelude::*};

use super::transitions::{LANES, Transitions, history};
use super::viterbi::{Viterbi, Way};
use super::weights::{Lanes, MARGIN, Weights};
use crate::simd::Level;

/// Where the weights cannot tell tags apart, no more than this many are tried at one position.
const MAX_CANDIDATES: usize = 12;

/// Everything that gives a path its score.
#[derive(Clone, Copy)]
pub struct Lattice<'a> {
    pub transitions: &'a Transitions,
    pub weights: &'a Weights,
    /// A row for each position, between margins.
    pub scores: &'a [Lanes],
    pub beam: i16,
}

#[derive(Default)]
pub struct Search {
    viterbi: Viterbi,
    /// For each live node, its score with each next tag, less that of the best live node.
    outlooks: Vec<[i16; LANES]>,
    /// The best of those for each tag.
    prospects: Vec<[i16; LANES]>,
    candidates: Vec<usize>,
}

impl Search {
    /// Continues `tags` in the best way.
    ///
    /// If the `right` tags are given, it stops as soon as they have fallen out of the beam.
    pub fn run(
        &mut self,
        level: Level,
        lattice: Lattice,
        right: Option<&[u16]>,
        tags: &mut Vec<u16>,
    ) {
        let n_positions = lattice.scores.len() / lattice.weights.stride - 2 * MARGIN;
        let width = lattice.transitions.width;
        self.viterbi.restart(history(tags, tags.len()));
        self.outlooks
            .resize(MAX_CANDIDATES * MAX_CANDIDATES * width, [0; LANES]);
        self.prospects.resize(width, [0; LANES]);
        let (mut live, mut lead) = (0..1, 0);
        dispatch!(level, simd => for position in tags.len()..n_positions {
            let best = self.look_ahead(simd, lattice, position, live.clone(), lead, position + 1 == n_positions);
            self.extend(simd, live.clone(), lead, best.saturating_sub(lattice.beam));
            (live, lead) = (live.end..self.viterbi.n_nodes(), lead + i64::from(best));
            let is_live = |label| live.clone().any(|node| self.viterbi.label(node) == label);
            if right.is_some_and(|right| !is_live(history(right, position + 1))) {
                break;
            }
        });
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

    /// Fills the outlooks and the prospects, and returns the best.
    #[inline(always)]
    fn look_ahead<S: Simd>(
        &mut self,
        simd: S,
        lattice: Lattice,
        position: usize,
        live: Range<usize>,
        lead: i64,
        is_last: bool,
    ) -> i16 {
        let Lattice {
            transitions,
            weights,
            scores,
            ..
        } = lattice;
        let scores = &scores.as_flattened()[8 * (MARGIN + position) * weights.stride..];
        let (cells, width) = (weights.cells().as_flattened(), transitions.width);
        let mut best = i16x32::splat(simd, i16::MIN);
        for (part, prospects) in self.prospects.iter_mut().enumerate() {
            let load = |row: &[i16]| i16x32::from_slice(simd, &row[part * LANES..][..LANES]);
            let (emission, mut prospect) = (load(scores), i16x32::splat(simd, i16::MIN));
            for (index, node) in live.clone().enumerate() {
                let ([shorter, longer], ceilings) =
                    transitions.after(self.viterbi.label(node), is_last);
                let lag = (self.viterbi.way(node, 0).score - lead) as i16;
                let total = emission
                    .saturating_add(load(&cells[shorter..]))
                    .saturating_add(load(&cells[longer..]));
                // Whatever is allowed stays well above whatever is not.
                let total = total
                    .saturating_add(lag)
                    .max(i16::MIN / 2)
                    .min(load(ceilings));
                total.store_array(&mut self.outlooks[index * width + part]);
                prospect = prospect.max(total);
            }
            prospect.store_array(prospects);
            best = best.max(prospect);
        }
        best.reduce_max()
    }

    /// Adds the nodes of the next position that score at least `least`, tag by tag.
    #[inline(always)]
    fn extend<S: Simd>(&mut self, simd: S, live: Range<usize>, lead: i64, least: i16) {
        self.candidates.clear();
        for (part, prospects) in self.prospects.iter().enumerate() {
            let mut near = i16x32::load_array_ref(simd, prospects)
                .simd_ge(least)
                .to_bitmask();
            while near != 0 {
                self.candidates
                    .push(part * LANES + near.trailing_zeros() as usize);
                near &= near - 1;
            }
        }
        if self.candidates.len() > MAX_CANDIDATES {
            self.candidates
                .sort_by_key(|&tag| !self.prospects.as_flattened()[tag]);
            self.candidates.truncate(MAX_CANDIDATES);
        }
        let (outlooks, row) = (self.outlooks.as_flattened(), self.prospects.len() * LANES);
        for &tag in &self.candidates {
            // Live nodes with the same last tag lie together, and lead to the same new node.
            let mut best = Way::NONE;
            for (index, node) in live.clone().enumerate() {
                let total = lead + i64::from(outlooks[index * row + tag]);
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
    use crate::tagging::transitions::{keys, moves};

    #[test]
    fn with_a_wide_beam_the_search_finds_the_best_of_all_taggings() {
        const TAGS: u16 = 3;
        let forbidden = [(0, 1), (3, 2), (1, 3)];
        let mut transitions = Transitions::new(TAGS.into(), &forbidden).unwrap();
        for seed in 0..200 {
            let (mut random, length) = (Stream::new(seed, 0), seed as u32 % 6);
            let mut weights = Weights::new(TAGS.into());
            let tags = || (0..TAGS).chain([512]);
            let histories = tags().flat_map(|a| tags().map(move |b| history(&[a, b], 2)));
            histories
                .flat_map(keys)
                .for_each(|key| _ = weights.place(key, 1));
            transitions.locate(&weights);
            let mut scores = vec![[0; 8]; length as usize + 2 * MARGIN];
            for cell in weights
                .values_mut()
                .iter_mut()
                .chain(scores.as_flattened_mut())
            {
                *cell = random.bits() as i16 % 50;
            }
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
                let moves = moves(tags, 0).map(|(key, tag)| weights.get(key)[0][usize::from(tag)]);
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
            let lattice = Lattice {
                transitions: &transitions,
                weights: &weights,
                scores: &scores,
                beam: 5000,
            };
            Search::default().run(Level::new(), lattice, None, &mut found);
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
