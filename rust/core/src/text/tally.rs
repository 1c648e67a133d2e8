//! Counts the terms of each document.
//!
//! Every thread numbers the terms that it meets in a dictionary of its own. Those numbers depend
//! on which documents it happened to get, and the census replaces them.

use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, Mutex};

use super::Text;
use super::census::Census;
use super::dictionary::Dictionary;
use super::fold::fold;
use super::scan::find_words;
use super::terms::TermRules;
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::ragged::Ragged;
use crate::room::room_for;
use crate::sparse::balanced_ranges;

const BYTES_PER_TASK: usize = 1 << 16;
/// The most memory that counting takes for a character, and that a lexicon takes for a term.
const CHARACTER_BYTES: usize = 32;
const TERM_BYTES: usize = 128;
/// The number of every word that counts as no term.
pub(super) const IGNORED: u32 = 0;

pub enum Documents<'a> {
    Texts(&'a [Text<'a>]),
    /// Every token in UTF-8, and which of them make up each document.
    Tokens(&'a Ragged<u8>, &'a [Range<usize>]),
}

/// Counts batch after batch of documents, all texts or all tokens.
pub struct Counter {
    rules: Arc<TermRules>,
    ngrams: RangeInclusive<usize>,
    tallies: Vec<Tally>,
    n_documents: usize,
}

impl Counter {
    pub fn new(rules: Arc<TermRules>, ngrams: RangeInclusive<usize>) -> Result<Self> {
        require(
            *ngrams.start() >= 1 && !ngrams.is_empty(),
            "The n-gram range must rise from at least 1.",
        )?;
        Ok(Self {
            rules,
            ngrams,
            tallies: Vec::new(),
            n_documents: 0,
        })
    }

    pub fn add(&mut self, workers: Workers, documents: Documents) -> Result<()> {
        let mut offsets = vec![0];
        let mut add_size = |size| offsets.push(offsets[offsets.len() - 1] + size);
        match documents {
            Documents::Texts(texts) => texts.iter().for_each(|text| add_size(text.len())),
            Documents::Tokens(_, spans) => spans.iter().for_each(|span| add_size(8 * span.len())),
        }
        let n_documents = offsets.len() - 1;
        let tasks = balanced_ranges(&offsets, offsets[n_documents] / BYTES_PER_TASK);
        let spare = Mutex::new(std::mem::take(&mut self.tallies));
        let take_tally = || {
            spare
                .lock()
                .expect("popping cannot panic")
                .pop()
                .unwrap_or_else(Tally::new)
        };
        self.tallies = workers.try_fold(tasks.into_iter(), take_tally, |tally, task| {
            let characters = (offsets[task.end] - offsets[task.start]) * self.ngrams.end();
            room_for(
                1,
                CHARACTER_BYTES * characters + tally.lexicon.bytes_to_grow(),
            )?;
            let mut rows = Ragged::default();
            for document in task.clone() {
                match documents {
                    Documents::Texts(texts) => tally.read_text(texts[document], &self.rules),
                    Documents::Tokens(tokens, spans) => {
                        tally.read_tokens(tokens, spans[document].clone(), &self.rules)
                    }
                }
                tally.count(self.ngrams.clone(), &mut rows);
            }
            tally.batches.push((self.n_documents + task.start, rows));
            Ok(())
        })?;
        self.tallies
            .extend(spare.into_inner().expect("popping cannot panic"));
        self.n_documents += n_documents;
        Ok(())
    }

    /// Takes everything counted so far.
    pub fn census(&mut self, workers: Workers) -> Result<Census> {
        self.n_documents = 0;
        Census::new(workers, std::mem::take(&mut self.tallies))
    }
}

/// How often a term occurs, and in how many documents.
#[derive(Clone, Copy, Default)]
pub(super) struct Frequency {
    pub tokens: u64,
    pub documents: u32,
    /// In the document being counted.
    pub current: u32,
}

/// Numbered terms and their frequencies.
pub(super) struct Lexicon {
    dictionary: Dictionary,
    pub terms: Ragged<u8>,
    pub frequencies: Vec<Frequency>,
}

impl Lexicon {
    pub fn new() -> Self {
        let mut terms = Ragged::default();
        terms.push([]);
        Self {
            dictionary: Dictionary::default(),
            terms,
            frequencies: vec![Frequency::default()],
        }
    }

    pub fn bytes_to_grow(&self) -> usize {
        TERM_BYTES * self.frequencies.len() + self.terms.values().len()
    }

    pub fn find(&self, text: &[u8], term: Range<usize>) -> Option<u32> {
        self.dictionary.get(text, term)
    }

    /// The number of `text[term]`, which is given one if it has none.
    #[inline]
    pub fn number(&mut self, text: &[u8], term: Range<usize>) -> u32 {
        self.find(text, term.clone())
            .unwrap_or_else(|| self.insert(&text[term]))
    }

    fn insert(&mut self, term: &[u8]) -> u32 {
        let number = self.frequencies.len() as u32;
        self.dictionary.insert(term, number);
        self.terms.push(term.iter().copied());
        self.frequencies.push(Frequency::default());
        number
    }

    /// The number of the term that the word `text[word]` counts as.
    #[inline(always)]
    fn number_word(
        &mut self,
        text: &[u8],
        word: Range<usize>,
        term_of: impl Fn(&str) -> Option<&str>,
    ) -> u32 {
        self.dictionary
            .get(text, word.clone())
            .unwrap_or_else(|| self.learn_word(&text[word], term_of))
    }

    #[cold]
    fn learn_word(&mut self, word: &[u8], term_of: impl Fn(&str) -> Option<&str>) -> u32 {
        let number = match str::from_utf8(word).ok().and_then(term_of) {
            Some(term) if term.len() == word.len() => return self.insert(word),
            Some(term) => self.number(term.as_bytes(), 0..term.len()),
            None => IGNORED,
        };
        self.dictionary.insert(word, number);
        number
    }
}

/// One thread's share of the counting.
pub(super) struct Tally {
    pub lexicon: Lexicon,
    /// The first document of each task, and its documents' (term, count).
    pub batches: Vec<(usize, Ragged<(u32, u32)>)>,
    text: Vec<u8>,
    edges: Vec<usize>,
    /// The current document's terms, in order.
    sequence: Vec<u32>,
}

impl Tally {
    fn new() -> Self {
        Self {
            lexicon: Lexicon::new(),
            batches: Vec::new(),
            text: Vec::new(),
            edges: Vec::new(),
            sequence: Vec::new(),
        }
    }

    fn read_text(&mut self, text: Text, rules: &TermRules) {
        fold(text, &mut self.text);
        find_words(&mut self.text, &mut self.edges);
        let words = self.edges.as_chunks().0.iter();
        self.sequence.extend(words.map(|&[start, end]| {
            self.lexicon
                .number_word(&self.text, start..end, |word| rules.term_of_word(word))
        }));
    }

    fn read_tokens(&mut self, tokens: &Ragged<u8>, span: Range<usize>, rules: &TermRules) {
        let edges = tokens.offsets()[span.start..=span.end].windows(2);
        self.sequence.extend(edges.map(|edges| {
            self.lexicon
                .number_word(tokens.values(), edges[0]..edges[1], |token| {
                    rules.term_of_token(token)
                })
        }));
    }

    /// Empties the sequence into a new row of counts.
    fn count(&mut self, ngrams: RangeInclusive<usize>, rows: &mut Ragged<(u32, u32)>) {
        keep(&mut self.sequence, |term| term != IGNORED);
        self.add_ngrams(ngrams);
        let frequencies = &mut self.lexicon.frequencies[..];
        keep(&mut self.sequence, |term| {
            let count = &mut frequencies[term as usize].current;
            *count = count.saturating_add(1);
            *count == 1
        });
        rows.push(self.sequence.drain(..).map(|term| {
            let frequency = &mut frequencies[term as usize];
            let count = std::mem::take(&mut frequency.current);
            frequency.documents += 1;
            frequency.tokens += u64::from(count);
            (term, count)
        }));
    }

    fn add_ngrams(&mut self, ngrams: RangeInclusive<usize>) {
        let (n_words, shortest, longest) = (self.sequence.len(), *ngrams.start(), *ngrams.end());
        if longest == 1 {
            return;
        }
        // With the terms written out in a row, every n-gram is a slice.
        self.text.clear();
        self.edges.clear();
        for &term in &self.sequence {
            self.edges.push(self.text.len());
            self.text.extend(self.lexicon.terms.row(term as usize));
            self.text.push(b' ');
        }
        self.edges.push(self.text.len());
        if shortest > 1 {
            self.sequence.clear();
        }
        for n in shortest.max(2)..=longest.min(n_words) {
            let spans = self
                .edges
                .windows(n + 1)
                .map(|starts| starts[0]..starts[n] - 1);
            self.sequence
                .extend(spans.map(|span| self.lexicon.number(&self.text, span)));
        }
        keep(&mut self.sequence, |term| term != IGNORED);
    }
}

/// `Vec::retain` without its branch, which here is a coin toss.
#[inline(always)]
pub(super) fn keep<T: Copy>(terms: &mut Vec<T>, mut is_kept: impl FnMut(T) -> bool) {
    let mut kept = 0;
    for index in 0..terms.len() {
        let term = terms[index];
        terms[kept] = term;
        kept += usize::from(is_kept(term));
    }
    terms.truncate(kept);
}
