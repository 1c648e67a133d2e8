//! A dictionary of word frequencies, and the HMM for words that it lacks.
//!
//! The HMM's states are the places of a character in its word: B(egin), M(iddle), E(nd) and
//! S(ingle). It learns from the dictionary's rare short words, which resemble those left out.

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::entries::entries;
use super::lexicon::Lexicon;
use super::units::{self, Kind, Unit, codes};
use crate::error::{Error, Result, require};
use crate::text::Text;

/// Scores are logarithms times this.
const SCALE: f64 = 256.0;
pub const IMPOSSIBLE: i16 = -30_000;
/// Limits the time that one position can take.
const LONGEST_WORD: usize = 256;
/// Characters beyond these share one row of the HMM.
const TABULATED: usize = 1 << 16;

/// A score for each of B, M, E and S.
pub type Places = [i16; 4];
pub const B: usize = 0;
pub const M: usize = 1;
pub const E: usize = 2;
pub const S: usize = 3;

#[derive(Clone)]
pub struct Dictionary {
    pub(super) lexicon: Lexicon,
    places: Vec<Places>,
    log_total: f64,
    tags: Vec<String>,
    source: Cow<'static, str>,
    /// For a word's first unit and for its last, how many rare words of each tag have it.
    tags_by_unit: OnceLock<HashMap<(usize, u32), Vec<f64>>>,
}

/// Calls `visit(units, frequency, tag)` for each word of a dictionary.
fn for_each_word(
    text: &str,
    mut visit: impl FnMut(&[Unit], f64, Option<&str>) -> Result<()>,
) -> Result<()> {
    let (mut code_points, mut units) = (Vec::new(), Vec::new());
    entries(text).try_for_each(|(word, frequency, tag)| {
        code_points.clear();
        code_points.extend(word.chars().map(u32::from));
        units::of_word(Text::Full(&code_points), &mut units);
        visit(&units, frequency.unwrap_or(1.0), tag)
    })
}

fn is_like_unknown_words(units: &[Unit], frequency: f64) -> bool {
    (2..=3).contains(&units.len())
        && frequency > 0.0
        && units.iter().all(|unit| unit.kind == Kind::Unspaced)
}

impl Dictionary {
    pub fn new(source: Cow<'static, str>) -> Result<Self> {
        let (n_words, total) = entries(&source).fold((0, 0.0), |(n, total), entry| {
            (n + 1, total + entry.1.unwrap_or(1.0))
        });
        require(total > 0.0, "The dictionary has no words.")?;
        let mut dictionary = Self {
            lexicon: Lexicon::with_capacity(n_words + n_words / 2),
            places: Vec::new(),
            // A short list of words says little of how much else there is to say.
            log_total: total.max(1e3).ln(),
            tags: vec![String::new()],
            source: Cow::Borrowed(""),
            tags_by_unit: OnceLock::new(),
        };
        dictionary.places =
            vec![[IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE, dictionary.score(0.5)]; TABULATED];
        let mut counts = vec![[0_u32; 3]; TABULATED];
        for_each_word(&source, |units, frequency, tag| {
            if is_like_unknown_words(units, frequency) {
                let places = if units.len() == 2 {
                    &[B, E][..]
                } else {
                    &[B, M, E]
                };
                units
                    .iter()
                    .zip(places)
                    .for_each(|(unit, &place)| counts[row(unit)][place] += 1);
            }
            dictionary.insert(units, Some(frequency), tag)
        })?;
        dictionary.estimate_places(&counts);
        Ok(Self {
            source,
            ..dictionary
        })
    }

    fn estimate_places(&mut self, counts: &[[u32; 3]]) {
        const SMOOTHING: f64 = 0.1;
        const ALPHABET: f64 = 8000.0;
        let totals =
            [B, M, E].map(|place| counts.iter().map(|row| f64::from(row[place])).sum::<f64>());
        // The chances of entering each state: of an unknown word at all, and then of going on.
        let entering = [0.05, 0.3, 0.7];
        for (places, counts) in self.places.iter_mut().zip(counts) {
            for place in [B, M, E] {
                let emission =
                    (f64::from(counts[place]) + SMOOTHING) / (totals[place] + SMOOTHING * ALPHABET);
                places[place] = (SCALE * (entering[place] * emission).ln()) as i16;
            }
        }
    }

    fn score(&self, frequency: f64) -> i16 {
        (SCALE * (frequency.ln() - self.log_total)).clamp(f64::from(IMPOSSIBLE / 2), -1.0) as i16
    }

    /// Sets a word's frequency and its tag, where they are given. Zero removes the word.
    pub(super) fn insert(
        &mut self,
        word: &[Unit],
        frequency: Option<f64>,
        tag: Option<&str>,
    ) -> Result<()> {
        if !(1..=LONGEST_WORD).contains(&word.len()) {
            let length = word.last().map_or(0, |unit| unit.end);
            return Err(Error::Invalid(format!(
                "A word has {length} characters. Give from 1 to {LONGEST_WORD}."
            )));
        }
        let tag = tag.map(|tag| self.tag_number(tag)).transpose()?;
        let score = frequency.map(|frequency| {
            if frequency > 0.0 {
                self.score(frequency)
            } else {
                0
            }
        });
        if let ([unit], Some(frequency)) = (word, frequency)
            && row(unit) != 0
        {
            self.places[row(unit)][S] = self.score(frequency.max(0.5));
        }
        let entry = self.lexicon.entry(codes(word));
        (entry.score, entry.tag) = (score.unwrap_or(entry.score), tag.unwrap_or(entry.tag));
        Ok(())
    }

    fn tag_number(&mut self, tag: &str) -> Result<u16> {
        let number = self
            .tags
            .iter()
            .position(|known| known == tag)
            .unwrap_or(self.tags.len());
        require(
            number <= 4096,
            "A dictionary may have up to 4,096 different tags.",
        )?;
        if number == self.tags.len() {
            self.tags.push(tag.to_owned());
        }
        Ok(number as u16)
    }

    #[inline(always)]
    pub(super) fn places(&self, unit: &Unit) -> Places {
        let places = self.places[row(unit)];
        if unit.kind == Kind::Unspaced {
            places
        } else {
            [IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE, places[S]]
        }
    }

    /// The part of speech of a word: the dictionary's, or else a guess.
    pub fn tag(&self, word: Text) -> &str {
        let mut units = Vec::new();
        units::of_word(word, &mut units);
        match (self.lexicon.get(codes(&units)).tag, &units[..]) {
            (tag @ 1.., _) => &self.tags[usize::from(tag)],
            (_, [first, .., last]) if last.kind == Kind::Unspaced => self.guess_tag(first, last),
            (_, [.., last]) if last.kind == Kind::Digits => "m",
            (_, [.., last]) if last.kind == Kind::Letters => "eng",
            _ => "x",
        }
    }

    /// By naive Bayes, from the first and the last unit.
    fn guess_tag(&self, first: &Unit, last: &Unit) -> &str {
        const ANY: (usize, u32) = (M, 0);
        let counts = self.tags_by_unit.get_or_init(|| {
            let mut counts: HashMap<_, Vec<f64>> = HashMap::default();
            let _ = for_each_word(&self.source, |units, frequency, _| {
                let tag = usize::from(self.lexicon.get(codes(units)).tag);
                if is_like_unknown_words(units, frequency) && tag > 0 {
                    for key in [ANY, (B, units[0].code), (E, units[units.len() - 1].code)] {
                        counts
                            .entry(key)
                            .or_insert_with(|| vec![0.0; self.tags.len()])[tag] += 1.0;
                    }
                }
                Ok(())
            });
            counts
        });
        let [any, firsts, lasts] =
            [ANY, (B, first.code), (E, last.code)].map(|key| counts.get(&key));
        let count = |counts: Option<&Vec<f64>>, tag: usize| {
            counts
                .and_then(|counts| counts.get(tag))
                .map_or(0.0, |&count| count)
        };
        let odds = |tag: usize| {
            let share = |counts| (count(counts, tag) + 0.1) / (count(any, tag) + 500.0);
            (tag, count(any, tag) * share(firsts) * share(lasts))
        };
        let best = (1..self.tags.len())
            .map(odds)
            .filter(|&(_, odds)| odds > 0.0)
            .max_by(|a, b| a.1.total_cmp(&b.1));
        best.map_or("x", |(tag, _)| &self.tags[tag])
    }
}

#[inline(always)]
fn row(unit: &Unit) -> usize {
    if (unit.code as usize) < TABULATED {
        unit.code as usize
    } else {
        0
    }
}
