//! A tagger: weights for the features of tokens, and for the transitions between tags.

use std::cell::Cell;

use super::features::{self, Token};
use super::perceptron::{Perceptron, Regime, STEP};
use super::search::{Grammar, Search, transitions};
use super::weights::{Feature, Lanes, Weights};
use super::{counts, hints};
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::ragged::Ragged;

thread_local! {
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

/// Sentences of tokens, and the tag of each token.
#[derive(Default)]
pub struct Corpus {
    pub(super) tokens: Ragged<Token>,
    pub(super) tags: Ragged<u16>,
}

impl Corpus {
    pub fn push(&mut self, mut tokens: Vec<Token>, tags: Vec<u16>) {
        hints::add_places(&mut tokens);
        self.tokens.push(tokens);
        self.tags.push(tags);
    }
}

#[derive(Default)]
struct Workspace {
    features: Vec<Feature>,
    scores: Vec<Lanes>,
    search: Search,
}

pub struct Tagger {
    grammar: Grammar,
    weights: Weights,
    is_counted: bool,
}

impl Tagger {
    /// The weights, for `new`.
    pub fn learn(
        workers: Workers,
        corpus: &Corpus,
        grammar: &Grammar,
        by_counts: bool,
    ) -> Result<Vec<u8>> {
        let n_tags = grammar.n_tags;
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
        if by_counts {
            return Ok(counts::estimate(corpus, n_tags).to_bytes());
        }
        let regime = Regime {
            epochs: super::knob("EPOCHS", 10.0) as usize,
            margin: super::knob("MARGIN", 10.0) as i16,
            dropout: super::knob("DROP", 0.1) as f32,
        };
        let beam = super::knob("TBEAM", 40.0) as i32 * i32::from(STEP);
        let (
            Workspace {
                mut features,
                mut scores,
                mut search,
            },
            mut found,
        ) = (Workspace::default(), Vec::new());
        let mut guesses = Vec::new();
        let weights = Perceptron::train(
            workers,
            n_tags,
            corpus.tags.n_rows(),
            regime,
            |model, sentence| {
                let right = corpus.tags.row(sentence);
                features::find(corpus.tokens.row(sentence), &mut features);
                model.score(&mut features, right, &mut scores);
                // Where the search loses the right tags it is corrected, and goes on from them.
                found.clear();
                guesses.clear();
                while found.len() < right.len() {
                    let first = found.len();
                    search.run(
                        grammar,
                        &model.weights,
                        &scores,
                        beam,
                        Some(right),
                        &mut found,
                    );
                    let pairs = transitions(right, first).zip(transitions(&found, first));
                    for (right, found) in pairs.filter(|(a, b)| a != b) {
                        for ((key, tag), change) in [(right, STEP), (found, -STEP)] {
                            model.nudge(key, 1, 0, tag, change);
                        }
                    }
                    guesses.extend_from_slice(&found[first..]);
                    found[first..].copy_from_slice(&right[first..guesses.len()]);
                }
                model.correct(&features, right, &guesses);
            },
        )?;
        Ok(weights.to_bytes())
    }

    pub fn new(grammar: Grammar, weights: &[u8], is_counted: bool) -> Result<Self> {
        Ok(Self {
            weights: Weights::from_bytes(grammar.n_tags, weights)?,
            grammar,
            is_counted,
        })
    }

    /// The tag of each token.
    pub fn tag(&self, tokens: &mut [Token]) -> Vec<u16> {
        let mut tags = Vec::with_capacity(tokens.len());
        hints::add_places(tokens);
        let mut workspace = WORKSPACE.take().unwrap_or_default();
        let Workspace {
            features,
            scores,
            search,
        } = &mut *workspace;
        static BEAM: std::sync::LazyLock<f64> =
            std::sync::LazyLock::new(|| super::knob("BEAM", 1.0));
        let beam = if self.is_counted {
            counts::find_features(&self.weights, tokens, features);
            counts::BEAM
        } else {
            features::find(tokens, features);
            30 * i32::from(STEP)
        };
        self.weights.score(features, tokens.len(), scores);
        search.run(
            &self.grammar,
            &self.weights,
            scores,
            (f64::from(beam) * *BEAM) as i32,
            None,
            &mut tags,
        );
        if tokens.len() < 1 << 14 {
            WORKSPACE.set(Some(workspace));
        }
        tags
    }
}
