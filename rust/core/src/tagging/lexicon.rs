//! Words of two or more units, found by where they end.
//!
//! It is a trie of reversed words in one hash table: every ending of a word has an entry.

use super::keys::{KeyMap, join};
use super::units::Unit;

#[derive(Clone, Copy, Default)]
pub struct Entry {
    /// The dictionary's log-probability, which is negative; or zero if it lacks the word.
    pub score: i16,
    /// A part of speech, numbered from one.
    pub tag: u16,
    /// A bit for each eighth of the training corpus that has the word.
    pub folds: u8,
    /// Whether the user wants the word never to be split.
    pub is_protected: bool,
    /// A bit for each unit that may come before this ending, to spare most look-ups.
    extensions: u16,
}

#[derive(Clone, Default)]
pub struct Lexicon(KeyMap<Entry>);

#[inline(always)]
fn bit(code: u32) -> u16 {
    1 << (code % 16)
}

impl Lexicon {
    pub fn reserve(&mut self, entries: usize) {
        self.0.reserve(entries);
    }

    /// The entry of a word, which is added if it is new. `codes` must not be empty.
    pub fn entry(&mut self, codes: impl DoubleEndedIterator<Item = u32>) -> &mut Entry {
        let mut codes = codes.rev();
        let mut key = join(0, codes.next().unwrap_or(0).into());
        for (length, code) in (1..).zip(codes) {
            if length > 1 {
                self.0.entry(key).or_default().extensions |= bit(code);
            }
            key = join(key, code.into());
        }
        self.0.entry(key).or_default()
    }

    pub fn get(&self, codes: impl DoubleEndedIterator<Item = u32>) -> Entry {
        let key = codes.rev().fold(0, |key, code| join(key, code.into()));
        self.0.get(&key).copied().unwrap_or_default()
    }

    /// Calls `visit(start, entry)` for each entry that `units` ends with, shortest first.
    #[inline(always)]
    pub fn endings(&self, units: &[Unit], mut visit: impl FnMut(usize, Entry)) {
        let Some((last, before)) = units.split_last() else {
            return;
        };
        let (mut key, mut extensions) = (join(0, last.code.into()), u16::MAX);
        for (start, unit) in before.iter().enumerate().rev() {
            if extensions & bit(unit.code) == 0 {
                return;
            }
            key = join(key, unit.code.into());
            let Some(&entry) = self.0.get(&key) else {
                return;
            };
            extensions = entry.extensions;
            visit(start, entry);
        }
    }
}
