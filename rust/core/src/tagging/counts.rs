//! The generative tagger, estimated by counting.
//!
//! Tags follow a smoothed trigram model. A tag emits its word and, at a discount, the words on
//! either side. A word that is new is judged by its shape and affixes, as rare words are (Brants
//! 2000, "TnT: a statistical part-of-speech tagger"). By Bayes's rule each emission is a ratio
//! P(tag | more) / P(tag | less), whose logarithm is the weight of one feature.

use super::features::{Template, Token, at, pair_key, placed_word_key};
use super::keys::{KeyMap, join};
use super::knob;
use super::search::transitions;
use super::tagger::Corpus;
use super::weights::{Feature, Weights};

/// Weights are logarithms times this.
const SCALE: f64 = 64.0;
pub const BEAM: i32 = 7 * SCALE as i32;
/// Words seen no more often than this stand in for those never seen.
const RARE: f64 = 10.0;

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
fn clues(token: &Token) -> (u64, [impl Iterator<Item = u64>; 3]) {
    let shape = Template::Shape.key(token.shape.into());
    let chain = |template: Template, values: [u32; 4]| {
        let present = values.into_iter().take_while(|&value| value != 0);
        present.map(move |value| join(template.key(value.into()), shape))
    };
    let [a, b, c] = token.prefixes;
    let chains = [
        (Template::Suffix, token.suffixes),
        (Template::Prefix, [a, b, c, 0]),
        (Template::Hint, [token.hint.into(), 0, 0, 0]),
    ];
    (
        shape,
        chains.map(|(template, values)| chain(template, values)),
    )
}

fn other_case(token: &Token) -> u64 {
    Template::AnyCase.key(token.word)
}

#[inline(always)]
pub fn find_features(weights: &Weights, tokens: &[Token], features: &mut Vec<Feature>) {
    features.clear();
    for index in -1..=tokens.len() as isize {
        let (token, mut push) = (at(tokens, index), |key, back, ahead| {
            features.push(Feature::around(key, index, back, ahead))
        });
        push(Template::Word.key(token.word), 1, 1);
        if index >= 0 {
            push(pair_key(at(tokens, index - 1), token), 1, 0);
        }
        if token.place != 0 {
            push(Template::Place.key(token.place.into()), 0, 0);
            push(placed_word_key(token), 0, 0);
        }
        let form = Template::Form.key(token.form);
        if token.form == 0 || !weights.get(form).is_empty() {
            push(form, 0, 0);
        } else {
            let (shape, chains) = clues(token);
            let keys = [Template::Bias.key(0), shape, other_case(token)]
                .into_iter()
                .chain(chains.into_iter().flatten());
            keys.for_each(|key| push(key, 0, 0));
        }
    }
}

struct Estimate {
    counts: Counts,
    /// P(tag)
    prior: Vec<f64>,
    weights: Weights,
}

pub fn estimate(corpus: &Corpus, n_tags: usize) -> Weights {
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
    estimate.words(&forms);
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
        for (weight, ratio) in self.weights.cells.as_flattened_mut()[first..]
            .iter_mut()
            .zip(ratios)
        {
            *weight = (SCALE * ratio.clamp(-30.0, 30.0)).round() as i16;
        }
    }

    fn transitions(&mut self, corpus: &Corpus) {
        let mut shorter_of = KeyMap::default();
        for tags in corpus.tags.rows() {
            let moves: Vec<_> = transitions(tags, 0).collect();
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
                &self.counts.smoothed(longer, &bigram, knob("TRI", 5.0)),
                &bigram,
                1.0,
            );
        }
    }

    fn words(&mut self, forms: &[&Token]) {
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
        self.set((bias, 1, 0), &rare, &prior, 1.0);
        let (affix_strength, word_strength, discounts, case) = (
            knob("AFF", 2.0),
            knob("WORD", 0.3),
            [knob("SUF", 1.0), knob("PRE", 0.5), knob("HINT", 0.7)],
            knob("CASE", 0.7),
        );
        for token in forms {
            let (shape, chains) = clues(token);
            let by_shape = self.counts.smoothed(shape, &rare, affix_strength);
            self.set((shape, 1, 0), &by_shape, &rare, 1.0);
            let mut by_suffix = by_shape.clone();
            for (index, (chain, discount)) in chains.into_iter().zip(discounts).enumerate() {
                let mut less = by_shape.clone();
                for key in chain
                    .take_while(|&key| !self.counts.of(key).is_empty())
                    .collect::<Vec<_>>()
                {
                    let more = self.counts.smoothed(key, &less, affix_strength);
                    self.set((key, 1, 0), &more, &less, discount);
                    less = more;
                }
                by_suffix = if index == 0 { less } else { by_suffix };
            }
            let any_case = self.counts.smoothed(other_case(token), &rare, 1.0);
            self.set((other_case(token), 1, 0), &any_case, &rare, case);
            let (form, by_word) = (
                Template::Form.key(token.form),
                self.counts.smoothed(other_case(token), &by_suffix, 2.0),
            );
            self.set(
                (form, 1, 0),
                &self.counts.smoothed(form, &by_word, word_strength),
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
                pairs.insert(key, pair);
                for (side, counts) in sides.iter_mut().enumerate() {
                    if let Some(&tag) = tags.get((index - 1 + side as isize) as usize) {
                        counts.add(key, tag, 1.0);
                        counts.add(Template::Word.key(pair[1 - side].word), tag, 1.0);
                    }
                }
            }
        }
        let prior = self.prior.clone();
        let (near, near_strength, together, pair_strength) = (
            [knob("NEXT", 0.3), knob("PREV", 0.3)],
            knob("NS", 3.0),
            knob("PAIR", 0.5),
            knob("PS", 2.0),
        );
        let mut done = [KeyMap::default(), KeyMap::default()];
        for (key, pair) in pairs {
            for (side, counts) in sides.iter().enumerate() {
                let neighbour = Template::Word.key(pair[1 - side].word);
                if done[side].insert(neighbour, ()).is_none() {
                    self.set(
                        (neighbour, 3, 2 * side),
                        &counts.smoothed(neighbour, &prior, near_strength),
                        &prior,
                        near[side],
                    );
                }
                self.refine(
                    (key, 2, side),
                    pair[side],
                    counts.of(key),
                    together,
                    pair_strength,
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
        let (prior, a, b) = (self.prior.clone(), knob("PLACE", 0.3), knob("PW", 0.5));
        for (key, token) in examples {
            let place = Template::Place.key(token.place.into());
            self.set(
                (place, 1, 0),
                &counts.smoothed(place, &prior, 3.0),
                &prior,
                a,
            );
            self.refine((key, 1, 0), token, counts.of(key), b, 2.0);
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
