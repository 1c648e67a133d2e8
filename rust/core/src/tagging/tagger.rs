//! A tagger: weights for the features of tokens, and for the transitions between tags.

use std::cell::Cell;

use super::features::{self, Token};
use super::keys::{KeyMap, join};
use super::perceptron::{Perceptron, Regime, STEP};
use super::search::{Lattice, Search};
use super::transitions::{Transitions, moves};
use super::weights::{Feature, Lanes, Weights};
use super::{counts, hints};
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::ragged::Ragged;
use crate::simd::Level;

/// The workspace of a sentence this long is too large to keep.
const LONG_SENTENCE: usize = 1 << 14;

/// Where transitions are constrained, the tags are this one, then B, M, E and S of each type.
const OUTSIDE: u16 = 0;

thread_local! {
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

/// Sentences of tokens, and the tag of each token.
#[derive(Default)]
pub struct Corpus<'a> {
    pub(super) tokens: Ragged<Token<'a>>,
    pub(super) tags: Ragged<u16>,
}

impl<'a> Corpus<'a> {
    pub fn push(&mut self, mut tokens: Vec<Token<'a>>, tags: Vec<u16>) {
        hints::add_places(&mut tokens);
        self.tokens.push(tokens);
        self.tags.push(tags);
    }

    /// From 0 to 1, how much of a problem new entities will be. The more, the more a model must
    /// lean towards finding them. Their share is about that of entities seen once (Good 1953).
    fn novelty(&self) -> f64 {
        let tagged: Vec<_> = self
            .tokens
            .values()
            .iter()
            .zip(self.tags.values())
            .collect();
        let mut counts = KeyMap::<u32>::default();
        let goes_on = |a: &(&Token, &u16), _: &_| matches!(a.1 % 4, 1 | 2);
        for entity in tagged.chunk_by(goes_on).filter(|run| *run[0].1 != OUTSIDE) {
            *counts
                .entry(entity.iter().fold(0, |key, pair| join(key, pair.0.word)))
                .or_default() += 1;
        }
        let once = counts.values().filter(|&&count| count == 1).count();
        ((once as f64 / f64::from(counts.values().sum::<u32>().max(1)) - 0.45) / 0.2)
            .clamp(0.0, 1.0)
    }
}

#[derive(Default)]
struct Workspace {
    features: Vec<Feature>,
    scores: Vec<Lanes>,
    search: Search,
}

pub struct Tagger {
    level: Level,
    transitions: Transitions,
    weights: Weights,
    is_counted: bool,
}

impl Tagger {
    /// The weights, for `new`.
    pub fn learn(
        workers: Workers,
        level: Level,
        corpus: &Corpus,
        transitions: Transitions,
        by_counts: bool,
    ) -> Result<Vec<u8>> {
        let n_tags = transitions.n_tags;
        require(
            corpus.tokens.offsets() == corpus.tags.offsets(),
            "Each token needs one tag.",
        )?;
        require(
            corpus
                .tags
                .values()
                .iter()
                .all(|&tag| usize::from(tag) < n_tags),
            "There is no such tag.",
        )?;
        let weights = match by_counts {
            true => counts::estimate(
                corpus,
                n_tags,
                if transitions.is_constrained {
                    corpus.novelty()
                } else {
                    0.0
                },
            ),
            false => train(workers, level, corpus, transitions)?,
        };
        Ok(weights.to_bytes())
    }

    pub fn new(
        level: Level,
        mut transitions: Transitions,
        weights: &[u8],
        is_counted: bool,
    ) -> Result<Self> {
        let weights = Weights::from_bytes(transitions.n_tags, weights)?;
        transitions.locate(&weights);
        Ok(Self {
            level,
            transitions,
            weights,
            is_counted,
        })
    }

    /// The tag of each token.
    pub fn tag(&self, tokens: &mut [Token]) -> Vec<u16> {
        let mut workspace = WORKSPACE.take().unwrap_or_default();
        let Workspace {
            features,
            scores,
            search,
        } = &mut *workspace;
        let Self {
            level,
            ref transitions,
            ref weights,
            is_counted,
        } = *self;
        hints::add_places(tokens);
        match is_counted {
            true => counts::find_features(weights, tokens, features),
            false => features::find(tokens, features),
        }
        weights.score(features, tokens.len(), scores);
        // The first token of an entity commits a path to the rest, so its rivals must live longer.
        let beam = match (is_counted, transitions.is_constrained) {
            (true, false) => 3 * counts::SCALE as i16,
            (true, true) if tokens.iter().all(|token| token.place == 0) => 5 * counts::SCALE as i16,
            (true, true) => 14 * counts::SCALE as i16,
            (false, false) => 12 * STEP,
            (false, true) => 40 * STEP,
        };
        let mut tags = Vec::with_capacity(tokens.len());
        search.run(
            level,
            Lattice {
                transitions,
                weights,
                scores,
                beam,
            },
            None,
            &mut tags,
        );
        if tokens.len() < LONG_SENTENCE {
            WORKSPACE.set(Some(workspace));
        }
        tags
    }
}

/// Where the search loses the right tags, the weights are corrected and it goes on from them
/// (Daumé and Marcu 2005, "Learning as search optimization").
fn train(
    workers: Workers,
    level: Level,
    corpus: &Corpus,
    mut transitions: Transitions,
) -> Result<Weights> {
    let is_for_entities = transitions.is_constrained;
    let regime = Regime::new(
        corpus.tags.values().len(),
        20,
        if is_for_entities { 0.15 } else { 0.1 },
    );
    let [outside, inside] = if is_for_entities {
        [10, 5 + (55.0 * corpus.novelty()) as i16]
    } else {
        [20, 20]
    };
    let (margin, beam) = (
        |tag| if tag == OUTSIDE { outside } else { inside },
        25 * STEP,
    );
    let mut weights = Weights::new(transitions.n_tags);
    corpus
        .tags
        .rows()
        .flat_map(|tags| moves(tags, 0))
        .for_each(|(key, _)| _ = weights.place(key, 1));
    transitions.locate(&weights);
    let Workspace {
        mut features,
        mut scores,
        mut search,
    } = Workspace::default();
    let (mut found, mut guesses) = (Vec::new(), Vec::new());
    Perceptron::train(
        workers,
        weights,
        corpus.tags.n_rows(),
        regime,
        |model, sentence| {
            let right = corpus.tags.row(sentence);
            features::find(corpus.tokens.row(sentence), &mut features);
            model.score(&mut features, right, margin, &mut scores);
            found.clear();
            guesses.clear();
            while found.len() < right.len() {
                let (first, weights) = (found.len(), &model.weights);
                search.run(
                    level,
                    Lattice {
                        transitions: &transitions,
                        weights,
                        scores: &scores,
                        beam,
                    },
                    Some(right),
                    &mut found,
                );
                for (right, found) in moves(right, first)
                    .zip(moves(&found, first))
                    .filter(|(a, b)| a != b)
                {
                    for ((key, tag), change) in [(right, STEP), (found, -STEP)] {
                        // A history that the corpus lacks has no weights.
                        if !model.weights.get(key).is_empty() {
                            model.nudge(key, 1, 0, tag, change);
                        }
                    }
                }
                guesses.extend_from_slice(&found[first..]);
                found[first..].copy_from_slice(&right[first..guesses.len()]);
            }
            model.correct(&features, right, &guesses);
        },
    )
}
