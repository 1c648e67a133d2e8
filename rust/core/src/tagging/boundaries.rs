//! Learns where words end from a segmented corpus, as scores for B, M, E and S at each unit.
//!
//! The features are the units nearby, and the words of the dictionary and the corpus that cover
//! them. A sentence does not see its own eighth of the corpus, or every word would look familiar.

use super::cuts::Cuts;
use super::dictionary::{B, Dictionary, E, IMPOSSIBLE, M, Places, S};
use super::keys::join;
use super::lexicon::{Match, Search};
use super::perceptron::{Perceptron, Regime, STEP};
use super::units::{self, Kind, Unit};
use super::weights::{Feature, Lanes, MARGIN, Weights};
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::text::Text;

/// By the number of folds that have a word.
const FAMILIARITY: [u64; 9] = [0, 1, 2, 2, 3, 3, 3, 4, 4];
const LONGEST_FEATURE: u32 = 8;
const LONGEST_WORD: usize = 32;

#[derive(Clone, Copy)]
enum Template {
    Unit = 1,
    Pair,
    Word,
}

#[derive(Default)]
pub struct Scratch {
    features: Vec<Feature>,
    scores: Vec<Lanes>,
}

/// Numbers and foreign words are known by their kind and length alone. A space is like an edge.
#[inline(always)]
fn symbol(units: &[Unit], index: isize) -> u64 {
    let Some(unit) = units.get(index as usize) else {
        return 0;
    };
    match unit.kind {
        Kind::Space => 0,
        Kind::Digits | Kind::Letters => {
            let start = units
                .get((index - 1) as usize)
                .map_or(unit.end, |before| before.end);
            (unit.kind as u64) << 32 | (unit.end - start).min(5) as u64
        }
        _ => unit.code.into(),
    }
}

#[inline(always)]
fn find_features(units: &[Unit], words: &[Match], visible_folds: u8, features: &mut Vec<Feature>) {
    features.clear();
    let key = |template: Template, value| join(value, template as u64);
    let symbols = || (0..=units.len() as isize).map(|index| (index, symbol(units, index)));
    // Features of one size go together, so that the loop that adds them is easy to foresee.
    let mut before = 0;
    features.extend(symbols().map(|(index, this)| {
        let is_repeat = std::mem::replace(&mut before, this) == this;
        Feature::around(
            key(Template::Unit, this << 1 | u64::from(is_repeat)),
            index,
            1,
            1,
        )
    }));
    features.extend(symbols().map(|(index, this)| {
        Feature::around(
            join(
                std::mem::replace(&mut before, this),
                this << 8 | Template::Pair as u64,
            ),
            index,
            2,
            1,
        )
    }));
    for &Match { end, length, entry } in words
        .iter()
        .take_while(|word| word.length <= LONGEST_FEATURE)
    {
        let familiarity = FAMILIARITY[(entry.folds & visible_folds).count_ones() as usize];
        // For a word that the corpus lacks, its part of speech may tell how the corpus would cut it.
        let tag = if familiarity == 0 {
            u64::from(entry.tag)
        } else {
            0
        };
        let rarity = (-entry.score / if familiarity == 0 { 800 } else { 400 }) as u64;
        if familiarity > 0 || entry.score != 0 {
            let key = key(
                Template::Word,
                tag << 24 | rarity << 16 | familiarity << 8 | u64::from(length),
            );
            features.push(Feature::around(
                key,
                (end - length) as isize,
                1,
                length as usize,
            ));
        }
    }
}

#[inline(always)]
fn places(scores: &[Lanes], units: &[Unit], unit: usize) -> Places {
    let mut places: Places = std::array::from_fn(|place| scores[MARGIN + unit][place]);
    // Until the corpus shows otherwise, a number, a sign or a foreign word stands alone.
    places[S] = places[S].saturating_add(if units[unit].kind == Kind::Unspaced {
        0
    } else {
        12 * STEP
    });
    places
}

/// The scores of each unit, by its position.
#[inline(always)]
pub fn score<'a>(
    weights: &Weights,
    units: &'a [Unit],
    words: &[Match],
    scratch: &'a mut Scratch,
) -> impl Fn(usize) -> Places + use<'a> {
    find_features(units, words, u8::MAX, &mut scratch.features);
    weights.score(&scratch.features, units.len(), &mut scratch.scores);
    |unit| match units[unit].kind {
        Kind::Space => [IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE, 0],
        _ => places(&scratch.scores, units, unit),
    }
}

/// Appends the places of the units of one word.
fn push_places(length: usize, places: &mut Vec<u16>) {
    let place = |i| match (i == 0, i + 1 == length) {
        (true, true) => S,
        (true, false) => B,
        (false, true) => E,
        (false, false) => M,
    };
    places.extend((0..length).map(|i| place(i) as u16));
}

/// The vocabulary and the weights.
///
/// The vocabulary is little-endian 32-bit numbers: for each word, 256 times its length plus its
/// folds, and then the codes of its units.
pub fn learn(
    workers: Workers,
    dictionary: &Dictionary,
    sentences: &[Vec<Text>],
) -> Result<(Vec<u8>, Vec<u8>)> {
    let fold_of = |sentence: usize| 1_u8 << (8 * sentence / sentences.len());
    let (mut examples, mut word_units) = (Vec::new(), Vec::new());
    let mut folds: foldhash::HashMap<Vec<u32>, u8> = Default::default();
    for (index, words) in sentences.iter().enumerate() {
        let (mut units, mut right) = (Vec::<Unit>::new(), Vec::new());
        for &word in words {
            units::of_word(word, &mut word_units);
            let start = units.last().map_or(0, |unit| unit.end);
            units.extend(word_units.iter().map(|&unit| Unit {
                end: start + unit.end,
                ..unit
            }));
            push_places(word_units.len(), &mut right);
            if (1..=LONGEST_WORD).contains(&word_units.len()) {
                *folds
                    .entry(word_units.iter().map(|unit| unit.code).collect())
                    .or_default() |= fold_of(index);
            }
        }
        examples.push((units, right));
    }
    let units_in_all = examples.iter().map(|(units, _)| units.len()).sum();
    let mut words: Vec<_> = folds.into_iter().collect();
    words.sort_unstable();
    let numbers = words.into_iter().flat_map(|(codes, folds)| {
        [(codes.len() as u32) << 8 | u32::from(folds)]
            .into_iter()
            .chain(codes)
    });
    let vocabulary: Vec<u8> = numbers.flat_map(u32::to_le_bytes).collect();
    let mut dictionary = dictionary.clone();
    add_vocabulary(&mut dictionary, &vocabulary)?;

    let regime = Regime::new(units_in_all, 10, 0.0);
    let Scratch {
        mut features,
        mut scores,
    } = Scratch::default();
    let (mut search, mut lattice, mut found) = (Search::default(), Cuts::default(), Vec::new());
    let weights = Perceptron::train(
        workers,
        Weights::new(4),
        examples.len(),
        regime,
        |model, index| {
            let (units, right) = &examples[index];
            let words = dictionary.lexicon.find(units, &mut search);
            find_features(units, words, !fold_of(index), &mut features);
            model.score(&mut features, right, |_| 10, &mut scores);
            lattice.reset(units.len(), &[]);
            let cuts = lattice.best(|unit| places(&scores, units, unit));
            found.clear();
            cuts.iter()
                .rev()
                .for_each(|&cut| push_places(cut as usize - found.len(), &mut found));
            model.correct(&features, right, &found);
        },
    )?;
    Ok((vocabulary, weights.to_bytes()))
}

pub fn add_vocabulary(dictionary: &mut Dictionary, vocabulary: &[u8]) -> Result<()> {
    let mut numbers = vocabulary.as_chunks().0;
    while let Some(&header) = numbers.split_off_first() {
        let header = u32::from_le_bytes(header);
        let codes = numbers
            .split_off(..header as usize >> 8)
            .unwrap_or_default();
        require(!codes.is_empty(), "The vocabulary is damaged")?;
        dictionary
            .lexicon
            .entry(codes.iter().map(|&code| u32::from_le_bytes(code)))
            .folds = header as u8;
    }
    Ok(())
}
