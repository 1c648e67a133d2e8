//! Words of two or more units, found by where they end.
//!
//! It is a trie of reversed words in one hash table: every ending of a word has an entry.

use super::keys::join;
use super::table::Table;
use super::units::Unit;

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Entry {
    /// The dictionary's log-probability, which is negative; or zero if it lacks the word.
    pub score: i16,
    /// A part of speech, numbered from one.
    pub tag: u16,
    /// A bit for each eighth of the training corpus that has the word.
    pub folds: u8,
    /// One if the user wants the word never to be split.
    pub protection: u8,
    /// A bit for each unit that may come before this ending, to spare most look-ups.
    extensions: u16,
}

#[derive(Clone)]
pub struct Lexicon(Table<Entry>);

/// Takes the place of the second unit in the key of a word that has only one.
const ALONE: u64 = 1 << 32;

#[inline(always)]
fn bit(code: u32) -> u16 {
    1 << (code % 16)
}

impl Lexicon {
    pub fn with_capacity(entries: usize) -> Self {
        Self(Table::with_capacity(entries))
    }

    /// The entry of a word, which is added if it is new. `codes` must not be empty.
    pub fn entry(&mut self, codes: impl DoubleEndedIterator<Item = u32>) -> &mut Entry {
        let mut codes = codes.rev();
        let last = codes.next().unwrap_or(0);
        let mut key = join(last.into(), codes.next().map_or(ALONE, u64::from));
        for code in codes {
            self.0.entry(key).extensions |= bit(code);
            key = join(key, code.into());
        }
        self.0.entry(key)
    }

    pub fn get(&self, codes: impl DoubleEndedIterator<Item = u32>) -> Entry {
        let mut codes = codes.rev().map(u64::from);
        let key = join(codes.next().unwrap_or(0), codes.next().unwrap_or(ALONE));
        self.0.reader().get(codes.fold(key, join))
    }

    /// Finds the words in `units`, shortest first.
    ///
    /// It goes a length at a time, and appends without branching: see `table`.
    pub fn find<'a>(&self, units: &[Unit], search: &'a mut Search) -> &'a [Match] {
        let Search { open, found } = search;
        let (table, mut n_open, mut n_found) = (self.0.reader(), 0, 0);
        open.resize(open.len().max(units.len()), (0, 0));
        let open = &mut open[..];
        for (end, pair) in (2..).zip(units.windows(2)) {
            let key = join(pair[1].code.into(), pair[0].code.into());
            open[n_open] = (end, key);
            n_open += usize::from(table.may_have(key));
        }
        for length in 2.. {
            if n_open == 0 {
                break;
            }
            found.truncate(n_found);
            found.extend(open[..n_open].iter().map(|&(end, key)| Match {
                end,
                length,
                entry: table.get(key),
            }));
            let (found, first) = (&mut found[..], n_found);
            for index in 0..std::mem::take(&mut n_open) {
                let Match { end, entry, .. } = found[first + index];
                found[n_found] = Match { end, length, entry };
                n_found += usize::from((entry.score != 0) | (entry.folds | entry.protection != 0));
                let code = units[end.saturating_sub(length + 1) as usize].code;
                let key = join(open[index].1, code.into());
                open[n_open] = (end, key);
                n_open += usize::from(
                    (entry.extensions & bit(code) != 0) & (end > length) & table.may_have(key),
                );
            }
        }
        &found[..n_found]
    }
}

/// A word of the lexicon in a text. Both numbers count units.
#[derive(Clone, Copy, Default)]
pub struct Match {
    pub end: u32,
    pub length: u32,
    pub entry: Entry,
}

#[derive(Default)]
pub struct Search {
    /// Each ending that may go on: where it ends, and its key so far.
    open: Vec<(u32, u64)>,
    found: Vec<Match>,
}
