//! Learns where words end from a segmented corpus, as scores for B, M, E and S at each unit.
//!
//! The features are the units nearby, and the words of the dictionary and the corpus that cover
//! them. A sentence does not see its own eighth of the corpus, or every word would look familiar.

use super::dictionary::{B, Dictionary, E, IMPOSSIBLE, M, Places, S};
use super::keys::join;
use super::perceptron::{Perceptron, Regime};
use super::segmenter::best_cuts;
use super::units::{self, Kind, Unit};
use super::viterbi::Viterbi;
use super::weights::{Feature, Lanes, MARGIN, Weights};
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::text::Text;

const LONGEST_FEATURE: usize = 8;
const LONGEST_WORD: usize = 32;

#[derive(Clone, Copy)]
enum Template {
    Unit = 1,
    Pair,
    Gap,
    Habits,
    Word,
    WordTag,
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
fn find_features(
    dictionary: &Dictionary,
    units: &[Unit],
    visible_folds: u8,
    features: &mut Vec<Feature>,
) {
    features.clear();
    let key = |template: Template, value| join(value, template as u64);
    let (mut two_back, mut one_back) = (0, 0);
    for index in 0..=units.len() as isize {
        let this = symbol(units, index);
        features.extend([
            Feature::around(key(Template::Unit, this), index, 1, 1),
            Feature::around(join(key(Template::Pair, one_back), this), index, 2, 1),
        ]);
        if super::knob_gap() {
            features.push(Feature::around(
                join(key(Template::Gap, two_back), this),
                index - 1,
                0,
                0,
            ));
        }
        let Some(unit) = units.get(index as usize) else {
            break;
        };
        let [b, m, e, s] = dictionary.places(unit).map(i64::from);
        let habits = [(b - e) >> 8, (b.max(e).max(m) - s) >> 9].map(|gap| gap.clamp(-4, 3) + 4);
        let repeats = 2 * u64::from(this == one_back) + u64::from(this == two_back);
        let habits = (habits[0] << 8 | habits[1]) as u64 | repeats << 16 | (unit.kind as u64) << 24;
        features.push(Feature::around(key(Template::Habits, habits), index, 1, 1));
        dictionary
            .lexicon
            .endings(&units[..=index as usize], |start, entry| {
                let length = index as usize + 1 - start;
                let familiarity = [0, 1, 2, 2, 3, 3, 3, 4, 4]
                    [(entry.folds & visible_folds).count_ones() as usize];
                if length <= LONGEST_FEATURE && (familiarity > 0 || entry.score != 0) {
                    let rarity = (-entry.score / 400) as u64;
                    let word = |template, value: u64| {
                        Feature::around(
                            key(template, value << 8 | length as u64),
                            start as isize,
                            1,
                            length,
                        )
                    };
                    features.push(word(Template::Word, rarity << 8 | familiarity));
                    if familiarity == 0 {
                        features.push(word(Template::WordTag, entry.tag.into()));
                    }
                }
            });
        (two_back, one_back) = (one_back, this);
    }
}

#[inline(always)]
fn places(scores: &[Lanes], unit: usize) -> Places {
    std::array::from_fn(|place| scores[MARGIN + unit][place])
}

/// The scores of each unit, by its position.
#[inline(always)]
pub fn score<'a>(
    weights: &Weights,
    dictionary: &Dictionary,
    units: &'a [Unit],
    scratch: &'a mut Scratch,
) -> impl Fn(usize) -> Places + use<'a> {
    find_features(dictionary, units, u8::MAX, &mut scratch.features);
    weights.score(&scratch.features, units.len(), &mut scratch.scores);
    |unit| match units[unit].kind {
        Kind::Space => [IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE, 0],
        _ => places(&scratch.scores, unit),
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

    let regime = Regime {
        epochs: super::knob("EPOCHS", 10.0) as usize,
        margin: super::knob("MARGIN", 10.0) as i16,
        dropout: super::knob("DROP", 0.1) as f32,
    };
    let (
        Scratch {
            mut features,
            mut scores,
        },
        mut viterbi,
    ) = (Scratch::default(), Viterbi::default());
    let (mut cuts, mut found) = (Vec::new(), Vec::new());
    let weights = Perceptron::train(workers, 4, examples.len(), regime, |model, index| {
        let (units, right) = &examples[index];
        find_features(&dictionary, units, !fold_of(index), &mut features);
        model.score(&mut features, right, &mut scores);
        best_cuts(
            units.len(),
            &mut viterbi,
            &mut cuts,
            |unit| places(&scores, unit),
            |_, _| (),
        );
        found.clear();
        cuts.iter()
            .rev()
            .for_each(|&cut| push_places(cut as usize - found.len(), &mut found));
        model.correct(&features, right, &found);
    })?;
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
