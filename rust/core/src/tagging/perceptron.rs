//! The averaged structured perceptron (Collins 2002, "Discriminative training methods for hidden
//! Markov models").
//!
//! In training, wrong tags get a head start, so that right ones must win by a margin. Some
//! features are hidden at random, so that the rest learn to cope when a word is new.

use super::weights::{Feature, Lanes, MARGIN, Weights};
use crate::error::Result;
use crate::parallel::Workers;
use crate::random::Stream;
use crate::room::room_for;

/// The size of one correction. It leaves the averages some digits to spare.
pub const STEP: i16 = 8;

pub struct Regime {
    epochs: usize,
    /// The chance that a feature is hidden.
    dropout: f32,
}

impl Regime {
    /// A large corpus gets fewer than `most_epochs`, because it gains little from the last ones.
    pub fn new(corpus_size: usize, most_epochs: usize, dropout: f32) -> Self {
        Self {
            epochs: (10_000_000 / corpus_size.max(1)).clamp(5, most_epochs),
            dropout,
        }
    }
}

pub struct Perceptron {
    pub weights: Weights,
    /// For each weight, its corrections, each times the share of training that came before it.
    lateness: Vec<f32>,
    progress: f32,
    regime: Regime,
    random: Stream,
}

impl Perceptron {
    /// Calls `learn` with the number of each sentence, in a new order for each epoch.
    pub fn train(
        workers: Workers,
        weights: Weights,
        n_sentences: usize,
        regime: Regime,
        mut learn: impl FnMut(&mut Self, usize),
    ) -> Result<Weights> {
        let (epochs, random) = (regime.epochs, Stream::new(0, 0));
        let mut model = Self {
            weights,
            lateness: Vec::new(),
            progress: 0.0,
            regime,
            random,
        };
        let mut order: Vec<_> = (0..n_sentences).collect();
        let mut next_look = 0;
        for epoch in 0..epochs {
            order.sort_by_cached_key(|_| model.random.bits());
            for (done, &sentence) in order.iter().enumerate() {
                workers.check_interrupt()?;
                // The weights double when they are full, and so does their lateness.
                if model.lateness.len() >= next_look {
                    next_look = model.lateness.len() + model.lateness.len() / 8 + 1;
                    room_for(model.lateness.len(), 24)?;
                }
                model.progress = (epoch as f32 + done as f32 / n_sentences as f32) / epochs as f32;
                learn(&mut model, sentence);
            }
        }
        for (weight, lateness) in model.weights.values_mut().iter_mut().zip(model.lateness) {
            *weight = (f32::from(*weight) - lateness).round() as i16;
        }
        Ok(model.weights)
    }

    /// Hides some of `features`, and scores the rest with a handicap on the `right` tags, in steps.
    pub fn score(
        &mut self,
        features: &mut Vec<Feature>,
        right: &[u16],
        margin: impl Fn(u16) -> i16,
        scores: &mut Vec<Lanes>,
    ) {
        features.retain(|_| self.random.uniform() > self.regime.dropout);
        self.weights.score(features, right.len(), scores);
        for (row, &tag) in scores
            .chunks_exact_mut(self.weights.stride)
            .skip(MARGIN)
            .zip(right)
        {
            let score = &mut row.as_flattened_mut()[usize::from(tag)];
            *score = score.saturating_sub(margin(tag) * STEP);
        }
    }

    /// Moves the weights of `features` towards the `right` tags, wherever others were `found`.
    pub fn correct(&mut self, features: &[Feature], right: &[u16], found: &[u16]) {
        if right == found {
            return;
        }
        for feature in features {
            for row in 0..feature.rows as usize {
                let position = (feature.first as usize + row).wrapping_sub(MARGIN);
                if right.get(position) != found.get(position) {
                    self.nudge(
                        feature.key,
                        feature.rows as usize,
                        row,
                        right[position],
                        STEP,
                    );
                    self.nudge(
                        feature.key,
                        feature.rows as usize,
                        row,
                        found[position],
                        -STEP,
                    );
                }
            }
        }
    }

    pub fn nudge(&mut self, key: u64, rows: usize, row: usize, tag: u16, change: i16) {
        let index =
            self.weights.place(key, rows) + 8 * row * self.weights.stride + usize::from(tag);
        let weights = self.weights.values_mut();
        self.lateness.resize(weights.len(), 0.0);
        weights[index] = weights[index].saturating_add(change);
        self.lateness[index] += f32::from(change) * self.progress;
    }
}
