//! The generative tagger, estimated by counting.
//!
//! Tags follow a smoothed trigram model. A tag emits its word and, at a discount, the words on
//! either side. A word that is new is judged by its shape and affixes, as rare words are (Brants
//! 2000, "TnT: a statistical part-of-speech tagger"). By Bayes's rule each emission is a ratio
//! P(tag | more) / P(tag | less), whose logarithm is the weight of one feature.

use super::features::{Template, Token, at, pair_key, placed_word_key};
use super::hints;
use super::keys::{KeyMap, join};
use super::tagger::Corpus;
use super::transitions::moves;
use super::weights::{Feature, Weights};

/// Weights are logarithms times this.
pub const SCALE: f64 = 64.0;
/// Words seen no more often than this stand in for those never seen.
const RARE: f64 = 10.0;

const TRIGRAM_SMOOTHING: f64 = 5.0;
const AFFIX_SMOOTHING: f64 = 2.0;
const CONTEXT_SMOOTHING: f64 = 3.0;

// Pieces of evidence overlap, so most count for less than they would alone.
/// For suffixes, prefixes and the dictionary's tag.
const CLUE_DISCOUNTS: [f64; 3] = [1.0, 0.5, 0.5];
const CASE_DISCOUNT: f64 = 0.7;
const NEIGHBOUR_DISCOUNT: f64 = 0.4;
const PAIR_DISCOUNT: f64 = 0.8;
const PLACE_DISCOUNT: f64 = 0.2;
const PLACED_WORD_DISCOUNT: f64 = 0.3;

/// How often each tag came with each key.
#[derive(Default)]
struct Counts(KeyMap<Vec<(u16, f64)>>);

impl Counts {
    fn add(&mut self, key: u64, tag: u16, weight: f64) {
        let counts = self.0.entry(key).or_default();
        match counts.iter_mut().find(|count| count.0 == tag) {
            Some(count) => count.1 += weight,
            None => counts.push((tag, weight)),
        }
    }

    fn of(&self, key: u64) -> &[(u16, f64)] {
        self.0.get(&key).map_or(&[], Vec::as_slice)
    }

    fn total(&self, key: u64) -> f64 {
        self.of(key).iter().map(|count| count.1).sum()
    }

    /// P(tag | key). Each different tag seen lends `strength` to the `prior` (Witten and Bell 1991).
    fn smoothed(&self, key: u64, prior: &[f64], strength: f64) -> Vec<f64> {
        let weight = strength * self.of(key).len().max(1) as f64;
        let total = self.total(key) + weight;
        let mut probabilities: Vec<_> = prior.iter().map(|prior| prior * weight / total).collect();
        self.of(key)
            .iter()
            .for_each(|&(tag, count)| probabilities[usize::from(tag)] += count / total);
        probabilities
    }
}

/// The keys that describe a new word, as chains in which each key says more than the last.
#[inline(always)]
fn clues(token: &Token) -> (u64, [impl Iterator<Item = u64> + use<>; 3]) {
    let spelling = token.spelling();
    let shape = Template::Shape.key(spelling.shape.into());
    let chain = |template: Template, values: [u32; 4]| {
        let present = values.into_iter().take_while(|&value| value != 0);
        present.map(move |value| join(template.key(value.into()), shape))
    };
    let [a, b, c] = spelling.prefixes;
    let chains = [
        (Template::Suffix, spelling.suffixes),
        (Template::Prefix, [a, b, c, 0]),
        (Template::Hint, [hints::of_word(token.text).into(), 0, 0, 0]),
    ];
    (
        shape,
        chains.map(|(template, values)| chain(template, values)),
    )
}

fn other_case(token: &Token) -> u64 {
    Template::AnyCase.key(token.word)
}

pub fn find_features(weights: &Weights, tokens: &[Token], features: &mut Vec<Feature>) {
    features.clear();
    let positions = || (-1..=tokens.len() as isize).map(|index| (index, at(tokens, index)));
    features.extend(
        positions()
            .map(|(index, token)| Feature::around(Template::Form.key(token.form), index, 1, 1)),
    );
    features.extend(positions().skip(1).map(|(index, token)| {
        Feature::around(pair_key(at(tokens, index - 1), token), index, 1, 0)
    }));
    for (index, token) in (0..).zip(tokens) {
        let mut push = |key| features.push(Feature::around(key, index, 0, 0));
        if token.place != 0 {
            push(Template::Place.key(token.place.into()));
            push(placed_word_key(token));
        }
        if weights.position(Template::Form.key(token.form)) == 0 {
            let (shape, chains) = clues(token);
            [Template::Bias.key(0), shape, other_case(token)]
                .into_iter()
                .for_each(&mut push);
            chains
                .into_iter()
                .for_each(|chain| chain.for_each(&mut push));
        }
    }
}

struct Estimate {
    counts: Counts,
    /// P(tag)
    prior: Vec<f64>,
    weights: Weights,
}

/// With `novelty` from 0 to 1, a new word counts for more as a sign of a rare tag.
pub fn estimate(corpus: &Corpus, n_tags: usize, novelty: f64) -> Weights {
    let mut counts = Counts::default();
    let mut forms = KeyMap::default();
    for (token, &tag) in corpus.tokens.values().iter().zip(corpus.tags.values()) {
        counts.add(0, tag, 1.0);
        counts.add(Template::Form.key(token.form), tag, 1.0);
        counts.add(other_case(token), tag, 1.0);
        forms.insert(token.form, token);
    }
    let prior = counts.smoothed(0, &vec![1.0 / n_tags as f64; n_tags], 1.0);
    let mut estimate = Estimate {
        counts,
        prior,
        weights: Weights::new(n_tags),
    };
    let mut forms: Vec<_> = forms.into_values().collect();
    forms.sort_unstable_by_key(|token| token.form);
    estimate.transitions(corpus);
    estimate.words(&forms, novelty);
    estimate.neighbours(corpus);
    estimate.places(corpus);
    estimate.weights
}

impl Estimate {
    /// Sets one row of a feature to `discount` times the logarithm of `more / less`.
    fn set(
        &mut self,
        (key, rows, row): (u64, usize, usize),
        more: &[f64],
        less: &[f64],
        discount: f64,
    ) {
        let first = self.weights.place(key, rows) + 8 * row * self.weights.stride;
        let ratios = more
            .iter()
            .zip(less)
            .map(|(more, less)| discount * (more / less).ln());
        for (weight, ratio) in self.weights.values_mut()[first..].iter_mut().zip(ratios) {
            *weight = (SCALE * ratio.clamp(-30.0, 30.0)).round() as i16;
        }
    }

    fn transitions(&mut self, corpus: &Corpus) {
        let mut shorter_of = KeyMap::default();
        for tags in corpus.tags.rows() {
            let moves: Vec<_> = moves(tags, 0).collect();
            moves
                .iter()
                .for_each(|&(key, tag)| self.counts.add(key, tag, 1.0));
            shorter_of.extend(moves.chunks_exact(2).map(|pair| (pair[1].0, pair[0].0)));
        }
        let ones = vec![1.0; self.prior.len()];
        for (longer, shorter) in shorter_of {
            let bigram = self.counts.smoothed(shorter, &self.prior, 1.0);
            self.set((shorter, 1, 0), &bigram, &ones, 1.0);
            self.set(
                (longer, 1, 0),
                &self.counts.smoothed(longer, &bigram, TRIGRAM_SMOOTHING),
                &bigram,
                1.0,
            );
        }
    }

    fn words(&mut self, forms: &[&Token], novelty: f64) {
        let bias = Template::Bias.key(0);
        for token in forms {
            let form = Template::Form.key(token.form);
            let total = self.counts.total(form);
            let (shape, chains) = clues(token);
            for key in [bias, shape]
                .into_iter()
                .chain(chains.into_iter().flatten())
                .filter(|_| total <= RARE)
            {
                self.counts
                    .of(form)
                    .to_vec()
                    .into_iter()
                    .for_each(|(tag, count)| self.counts.add(key, tag, count / total));
            }
        }
        let (prior, rare) = (
            self.prior.clone(),
            self.counts.smoothed(bias, &self.prior, 1.0),
        );
        self.set((bias, 1, 0), &rare, &prior, 1.0 + novelty);
        for token in forms {
            let (shape, chains) = clues(token);
            let by_shape = self.counts.smoothed(shape, &rare, AFFIX_SMOOTHING);
            self.set((shape, 1, 0), &by_shape, &rare, 1.0);
            let mut by_suffix = by_shape.clone();
            for (index, (chain, discount)) in chains.into_iter().zip(CLUE_DISCOUNTS).enumerate() {
                let mut less = by_shape.clone();
                for key in chain
                    .take_while(|&key| !self.counts.of(key).is_empty())
                    .collect::<Vec<_>>()
                {
                    let more = self.counts.smoothed(key, &less, AFFIX_SMOOTHING);
                    self.set((key, 1, 0), &more, &less, discount);
                    less = more;
                }
                by_suffix = if index == 0 { less } else { by_suffix };
            }
            let any_case = self.counts.smoothed(other_case(token), &rare, 1.0);
            self.set((other_case(token), 1, 0), &any_case, &rare, CASE_DISCOUNT);
            let (form, by_word) = (
                Template::Form.key(token.form),
                self.counts.smoothed(other_case(token), &by_suffix, 2.0),
            );
            self.set(
                (form, 3, 1),
                &self.counts.smoothed(form, &by_word, 1.0),
                &prior,
                1.0,
            );
        }
    }

    fn neighbours(&mut self, corpus: &Corpus) {
        // For each pair of words, the tags of the first, and of the second.
        let (mut sides, mut pairs) = ([Counts::default(), Counts::default()], KeyMap::default());
        for (tokens, tags) in corpus.tokens.rows().zip(corpus.tags.rows()) {
            for index in 0..=tokens.len() as isize {
                let pair = [at(tokens, index - 1), at(tokens, index)];
                let key = pair_key(pair[0], pair[1]);
                pairs.insert(join(pair[0].form, pair[1].form), (key, pair));
                for (side, counts) in sides.iter_mut().enumerate() {
                    if let Some(&tag) = tags.get((index - 1 + side as isize) as usize) {
                        counts.add(key, tag, 1.0);
                        counts.add(Template::Form.key(pair[1 - side].form), tag, 1.0);
                    }
                }
            }
        }
        let prior = self.prior.clone();
        let mut done = [KeyMap::default(), KeyMap::default()];
        for (key, pair) in pairs.into_values() {
            for (side, counts) in sides.iter().enumerate() {
                let neighbour = Template::Form.key(pair[1 - side].form);
                if done[side].insert(neighbour, ()).is_none() {
                    self.set(
                        (neighbour, 3, 2 * side),
                        &counts.smoothed(neighbour, &prior, CONTEXT_SMOOTHING),
                        &prior,
                        NEIGHBOUR_DISCOUNT,
                    );
                }
                self.refine(
                    (key, 2, side),
                    pair[side],
                    counts.of(key),
                    PAIR_DISCOUNT,
                    1.0,
                );
            }
        }
    }

    fn places(&mut self, corpus: &Corpus) {
        let (mut counts, mut examples) = (Counts::default(), KeyMap::default());
        for (token, &tag) in corpus
            .tokens
            .values()
            .iter()
            .zip(corpus.tags.values())
            .filter(|(token, _)| token.place != 0)
        {
            counts.add(Template::Place.key(token.place.into()), tag, 1.0);
            counts.add(placed_word_key(token), tag, 1.0);
            examples.insert(placed_word_key(token), token);
        }
        let prior = self.prior.clone();
        for (key, token) in examples {
            let place = Template::Place.key(token.place.into());
            self.set(
                (place, 1, 0),
                &counts.smoothed(place, &prior, CONTEXT_SMOOTHING),
                &prior,
                PLACE_DISCOUNT,
            );
            self.refine(
                (key, 1, 0),
                token,
                counts.of(key),
                PLACED_WORD_DISCOUNT,
                2.0,
            );
        }
    }

    /// Sets a row to what the tags `seen` with a word in some setting add to the word alone.
    fn refine(
        &mut self,
        row: (u64, usize, usize),
        token: &Token,
        seen: &[(u16, f64)],
        discount: f64,
        strength: f64,
    ) {
        // A word that has only had one tag needs no help.
        if self.counts.of(other_case(token)).len() > 1 {
            let alone = self.counts.smoothed(other_case(token), &self.prior, 1.0);
            // Scaled so that the tags that were not seen have weight zero.
            let mut more = alone.clone();
            let weight = strength * seen.len() as f64;
            seen.iter()
                .for_each(|&(tag, count)| more[usize::from(tag)] += count / weight);
            self.set(row, &more, &alone, discount);
        }
    }
}
