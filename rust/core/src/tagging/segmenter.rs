//! Cuts text into words.
//!
//! After each unit the lattice has two nodes: at a boundary, and inside a word. B, M, E and S are
//! the four arcs between them, and each dictionary word is an arc from boundary to boundary.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use super::boundaries::{self, Scratch};
use super::dictionary::{B, Dictionary, E, M, Places, S};
use super::units::{self, Unit, codes};
use super::viterbi::{Viterbi, Way};
use super::weights::Weights;
use crate::error::Result;
use crate::parallel::Workers;
use crate::text::{Text, with_code_points};

/// A long text is cut a window at a time. The end of each is cut again with the next.
const WINDOW: usize = 4096;
const OVERLAP: usize = 320;
/// Outweighs every other score that a word could meet.
const PROTECTION: i64 = 1 << 28;
const INSIDE: u32 = 0;

thread_local! {
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

#[derive(Default)]
struct Workspace {
    units: Vec<Unit>,
    viterbi: Viterbi,
    cuts: Vec<u32>,
    scratch: Scratch,
}

#[derive(Clone)]
pub struct Segmenter {
    dictionary: Arc<Dictionary>,
    /// If present, these score the boundaries, and the dictionary only supplies features.
    weights: Option<Arc<Weights>>,
    protects_words: bool,
}

impl Segmenter {
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Segmenter> = LazyLock::new(|| {
            let text = include_str!(concat!(env!("OUT_DIR"), "/dictionary.txt"));
            Segmenter::new(Dictionary::new(text.into()).expect("the built-in dictionary is valid"))
        });
        &BUILT_IN
    }

    pub fn new(dictionary: Dictionary) -> Self {
        Self {
            dictionary: Arc::new(dictionary),
            weights: None,
            protects_words: false,
        }
    }

    /// Learns from sentences of words. The result is for `trained`.
    pub fn learn(&self, workers: Workers, sentences: &[Vec<Text>]) -> Result<(Vec<u8>, Vec<u8>)> {
        boundaries::learn(workers, &self.dictionary, sentences)
    }

    pub fn trained(mut self, vocabulary: &[u8], weights: &[u8]) -> Result<Self> {
        boundaries::add_vocabulary(Arc::make_mut(&mut self.dictionary), vocabulary)?;
        Ok(Self {
            weights: Some(Arc::new(Weights::from_bytes(4, weights)?)),
            ..self
        })
    }

    pub fn dictionary(&self) -> &Dictionary {
        &self.dictionary
    }

    /// Without a frequency to compete by, the word is protected: no cut falls inside it.
    pub fn add_word(
        &mut self,
        word: Text,
        frequency: Option<f64>,
        tag: Option<&str>,
    ) -> Result<()> {
        let mut units = Vec::new();
        units::of_word(word, &mut units);
        let is_protected =
            frequency.is_none_or(|frequency| frequency > 0.0 && self.weights.is_some());
        let dictionary = Arc::make_mut(&mut self.dictionary);
        dictionary.insert(&units, frequency, tag)?;
        dictionary.lexicon.entry(codes(&units)).is_protected = is_protected;
        self.protects_words |= is_protected;
        Ok(())
    }

    /// Whether the word was in the training corpus or, for want of one, is in the dictionary.
    pub fn knows(&self, word: Text) -> bool {
        let mut units = Vec::new();
        units::of_word(word, &mut units);
        let entry = self.dictionary.lexicon.get(codes(&units));
        entry.is_protected
            || if self.weights.is_some() {
                entry.folds != 0
            } else {
                entry.score != 0
            }
    }

    /// Appends the position at which each word of `text` ends.
    pub fn cut(&self, text: Text, ends: &mut Vec<usize>) {
        let mut workspace = WORKSPACE.take().unwrap_or_default();
        let Workspace {
            units,
            viterbi,
            cuts,
            scratch,
        } = &mut *workspace;
        let mut start = 0;
        while start < text.len() {
            units.clear();
            with_code_points!(text, text => units::read(text, start, WINDOW, units));
            let dictionary = &*self.dictionary;
            match (&self.weights, self.protects_words) {
                (None, false) => best_cuts(
                    units.len(),
                    viterbi,
                    cuts,
                    |i| dictionary.places(&units[i]),
                    |end, visit| {
                        dictionary
                            .lexicon
                            .endings(&units[..end], |start, entry| visit.word(start, entry.score));
                    },
                ),
                (None, true) => {
                    let places = |i| dictionary.places(&units[i]);
                    best_cuts(
                        units.len(),
                        viterbi,
                        cuts,
                        places,
                        self.protected_words(units),
                    );
                }
                (Some(weights), protects_words) => {
                    let places = boundaries::score(weights, dictionary, units, scratch);
                    let mut words = self.protected_words(units);
                    best_cuts(units.len(), viterbi, cuts, places, |end, arrivals| {
                        if protects_words {
                            words(end, arrivals);
                        }
                    });
                }
            }
            let is_last = units[units.len() - 1].end == text.len();
            let unsure = if is_last {
                0
            } else {
                cuts.partition_point(|&cut| cut as usize > WINDOW - OVERLAP)
            };
            let sure = &cuts[unsure.min(cuts.len() - 1)..];
            ends.extend(sure.iter().rev().map(|&cut| units[cut as usize - 1].end));
            start = units[sure[0] as usize - 1].end;
        }
        WORKSPACE.set(Some(workspace));
    }

    /// The arcs of words, where one that holds a protected word whole gains more than any cut could.
    fn protected_words(&self, units: &[Unit]) -> impl FnMut(usize, &mut Arrivals) {
        let mut latest = (0, 0);
        move |end, arrivals| {
            self.dictionary
                .lexicon
                .endings(&units[..end], |start, entry| {
                    if entry.is_protected {
                        latest = (start, PROTECTION * (end - start).pow(2) as i64);
                    }
                    let is_word = entry.score != 0 && self.weights.is_none();
                    if entry.is_protected || is_word {
                        let gain = if start <= latest.0 { latest.1 } else { 0 };
                        arrivals.offer(start, gain + i64::from(entry.score));
                    }
                });
        }
    }
}

/// The best way so far into the boundary after a unit.
pub(super) struct Arrivals<'a> {
    viterbi: &'a Viterbi,
    best: Way,
}

impl Arrivals<'_> {
    #[inline(always)]
    fn offer(&mut self, start: usize, score: i64) {
        self.best = self.best.or(self.viterbi.way(2 * start, score));
    }

    /// A score of zero stands for the ending of a longer word.
    #[inline(always)]
    fn word(&mut self, start: usize, score: i16) {
        self.offer(
            start,
            std::hint::select_unpredictable(score == 0, -PROTECTION, score.into()),
        );
    }
}

/// Replaces `cuts` with the number of units before each boundary of the best path, last first.
#[inline(always)]
pub(super) fn best_cuts(
    n_units: usize,
    viterbi: &mut Viterbi,
    cuts: &mut Vec<u32>,
    places: impl Fn(usize) -> Places,
    mut words: impl FnMut(usize, &mut Arrivals),
) {
    viterbi.restart(0);
    viterbi.push(Way::NONE, INSIDE);
    for unit in 0..n_units {
        let (boundary, inside, places) = (2 * unit, 2 * unit + 1, places(unit).map(i64::from));
        let going_on = viterbi
            .way(boundary, places[B])
            .or(viterbi.way(inside, places[M]));
        let best = viterbi
            .way(boundary, places[S])
            .or(viterbi.way(inside, places[E]));
        let mut arrivals = Arrivals { viterbi, best };
        words(unit + 1, &mut arrivals);
        let best = arrivals.best;
        viterbi.push(best, unit as u32 + 1);
        viterbi.push(going_on, INSIDE);
    }
    cuts.clear();
    cuts.resize(n_units + 1, 0);
    let mut count = 0;
    for label in viterbi.labels_back_from(viterbi.way(2 * n_units, 0)) {
        cuts[count] = label;
        count += usize::from(label != INSIDE);
    }
    cuts.truncate(count);
}
