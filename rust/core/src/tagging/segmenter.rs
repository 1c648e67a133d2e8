//! Cuts text into words.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use super::boundaries::{self, Scratch};
use super::cuts::Cuts;
use super::dictionary::Dictionary;
use super::lexicon::Search;
use super::units::{self, Unit, codes};
use super::weights::Weights;
use crate::error::Result;
use crate::parallel::Workers;
use crate::text::{Text, with_code_points};

/// A long text is cut a window at a time. The end of each is cut again with the next.
const WINDOW: usize = 4096;
const OVERLAP: usize = 320;
/// The next window also begins this many words early, to see what comes before.
const CONTEXT_WORDS: usize = 4;

thread_local! {
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

#[derive(Default)]
struct Workspace {
    units: Vec<Unit>,
    search: Search,
    lattice: Cuts,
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
        dictionary.lexicon.entry(codes(&units)).protection = is_protected.into();
        self.protects_words |= is_protected;
        Ok(())
    }

    /// Whether the word was in the training corpus or, for want of one, is in the dictionary.
    pub fn knows(&self, word: Text) -> bool {
        let mut units = Vec::new();
        units::of_word(word, &mut units);
        let entry = self.dictionary.lexicon.get(codes(&units));
        entry.protection != 0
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
            search,
            lattice,
            scratch,
        } = &mut *workspace;
        let (dictionary, by_dictionary, mut start) = (&*self.dictionary, self.weights.is_none(), 0);
        let mut done = 0;
        while start < text.len() {
            units.clear();
            with_code_points!(text, text => units::read(text, start, WINDOW, units));
            let words = dictionary.lexicon.find(units, search);
            lattice.reset(units.len(), if by_dictionary { words } else { &[] });
            if self.protects_words {
                lattice.protect(words, by_dictionary);
            }
            let cuts = match &self.weights {
                None => lattice.best(|unit| dictionary.places(&units[unit])),
                Some(weights) => lattice.best(boundaries::score(weights, units, words, scratch)),
            };
            let is_last = units[units.len() - 1].end == text.len();
            let unsure = if is_last {
                0
            } else {
                cuts.partition_point(|&cut| cut as usize > WINDOW - OVERLAP)
            };
            let sure = &cuts[unsure.min(cuts.len() - 1)..];
            let position = |&cut: &u32| units[cut as usize - 1].end;
            ends.extend(
                sure.iter()
                    .rev()
                    .map(position)
                    .skip_while(|&end| end <= done),
            );
            done = done.max(position(&sure[0]));
            start = if is_last {
                done
            } else {
                position(&sure[CONTEXT_WORDS.min(sure.len() - 1)])
            };
        }
        WORKSPACE.set(Some(workspace));
    }
}
