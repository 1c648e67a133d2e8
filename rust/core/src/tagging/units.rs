//! The pieces of text that no word boundary may fall inside.
//!
//! A unit is a grapheme cluster, or a whole run of digits and of letters that are written with
//! spaces. Full-width forms have the code of their ASCII twins.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use unicode_properties::{GeneralCategoryGroup as Group, UnicodeGeneralCategory};
use unicode_script::{Script, UnicodeScript};
use unicode_segmentation::UnicodeSegmentation;

use super::keys::join;
use crate::text::{Text, with_code_points};

/// Set in the code of a unit of several characters, which is a hash of them.
const HASHED: u32 = 1 << 31;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Of a script that is written without spaces.
    Unspaced,
    Letters,
    Digits,
    Space,
    Other,
}

#[derive(Clone, Copy)]
pub struct Unit {
    pub code: u32,
    pub kind: Kind,
    pub end: usize,
}

/// Each code point's kind and whether it may join a neighbour, or zero until it is first met.
static KNOWN: [AtomicU8; 0x11_0000] = [const { AtomicU8::new(0) }; 0x11_0000];

#[inline(always)]
fn classify(code_point: u32) -> (Kind, bool) {
    const KINDS: [Kind; 5] = [
        Kind::Unspaced,
        Kind::Letters,
        Kind::Digits,
        Kind::Space,
        Kind::Other,
    ];
    let slot = &KNOWN[code_point as usize];
    let mut known = slot.load(Relaxed);
    if known == 0 {
        let (kind, joins) = look_up(as_char(code_point));
        known = (kind as u8 + 1) << 1 | u8::from(joins);
        slot.store(known, Relaxed);
    }
    (KINDS[usize::from(known >> 1) - 1], known & 1 == 1)
}

#[cold]
fn look_up(c: char) -> (Kind, bool) {
    use Script::{Han, Hiragana, Katakana, Khmer, Lao, Myanmar, Thai};
    let is_unspaced = matches!(
        c.script(),
        Han | Hiragana | Katakana | Thai | Lao | Khmer | Myanmar
    );
    let kind = match c.general_category_group() {
        _ if c.is_whitespace() || ('\x1c'..='\x1f').contains(&c) => Kind::Space,
        Group::Letter | Group::Number if is_unspaced || matches!(c, 'ー' | 'ｰ') => {
            Kind::Unspaced
        }
        Group::Letter => Kind::Letters,
        _ if c.general_category() == unicode_properties::GeneralCategory::DecimalNumber => {
            Kind::Digits
        }
        _ => Kind::Other,
    };
    let is_one_cluster = |pair: [char; 2]| String::from_iter(pair).graphemes(true).count() == 1;
    (
        kind,
        [['a', c], [c, 'a'], [c, c], [c, '\n']]
            .into_iter()
            .any(is_one_cluster),
    )
}

fn as_char(code_point: u32) -> char {
    char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER)
}

#[inline(always)]
pub fn fold_width(code_point: u32) -> u32 {
    if (0xff01..=0xff5e).contains(&code_point) {
        code_point - 0xfee0
    } else {
        code_point
    }
}

#[inline(always)]
pub fn is_common_han(code_point: u32) -> bool {
    (0x4e00..0xa000).contains(&code_point)
}

/// Appends the units of `text` from `start` on, until `units` has `limit`.
#[inline(always)]
pub fn read<U: Copy + Into<u32>>(
    text: &[U],
    mut start: usize,
    limit: usize,
    units: &mut Vec<Unit>,
) {
    while start < text.len() && units.len() < limit {
        let code = text[start].into();
        let next = text.get(start + 1).map_or(code, |&next| next.into());
        if is_common_han(code) && (is_common_han(next) || !classify(next).1) {
            start += 1;
            units.push(Unit {
                code,
                kind: Kind::Unspaced,
                end: start,
            });
        } else {
            let Unit { code, kind, end } = unit_at(text, start);
            start = end;
            units.push(Unit { code, kind, end });
        }
    }
}

pub fn codes(units: &[Unit]) -> impl DoubleEndedIterator<Item = u32> {
    units.iter().map(|unit| unit.code)
}

/// Replaces the contents of `units` with those of a word.
pub fn of_word(word: Text, units: &mut Vec<Unit>) {
    units.clear();
    with_code_points!(word, word => read(word, 0, usize::MAX, units));
}

#[inline(always)]
fn unit_at<U: Copy + Into<u32>>(text: &[U], start: usize) -> Unit {
    let at = |index: usize| text.get(index).map_or(0, |&c| fold_width(c.into()));
    let kind_at = |index: usize| classify(at(index)).0;
    let (first, mut kind, mut end) = (at(start), kind_at(start), cluster_end(text, start));
    while matches!(kind, Kind::Letters | Kind::Digits) {
        let between = |kind| kind_at(end - 1) == kind && kind_at(end + 1) == kind;
        let goes_on = match (kind_at(end), as_char(at(end))) {
            (Kind::Letters, _) => {
                kind = Kind::Letters;
                true
            }
            (Kind::Digits, _) => true,
            (_, '.' | '·') => between(Kind::Digits),
            (_, '\'' | '’') => between(Kind::Letters),
            // Only an ASCII comma groups thousands: the full-width one parts clauses.
            (_, ',') => {
                let digits = (1..=4)
                    .take_while(|i| kind_at(end + i) == Kind::Digits)
                    .count();
                between(Kind::Digits) && digits == 3 && text[end].into() == u32::from(',')
            }
            (_, '%' | '‰') if kind == Kind::Digits => {
                end = cluster_end(text, end);
                false
            }
            _ => false,
        };
        if !goes_on {
            break;
        }
        end = cluster_end(text, end);
    }
    // Chinese writes a dash and an ellipsis twice.
    while matches!(as_char(first), '—' | '…') && at(end) == first {
        end = cluster_end(text, end);
    }
    let is_one = end == start + 1 || is_common_han(first);
    let code = if is_one {
        first
    } else {
        (start..end).map(at).fold(0, |key, c| join(key, c.into())) as u32 | HASHED
    };
    Unit { code, kind, end }
}

#[inline(always)]
fn cluster_end<U: Copy + Into<u32>>(text: &[U], start: usize) -> usize {
    let joins = |c: &U| classify((*c).into()).1;
    if !joins(&text[start]) && !text.get(start + 1).is_some_and(joins) {
        return start + 1;
    }
    let mut reach = 8;
    loop {
        let window: String = text[start..]
            .iter()
            .take(reach)
            .map(|&c| as_char(c.into()))
            .collect();
        let length = window
            .graphemes(true)
            .next()
            .map_or(1, |cluster| cluster.chars().count());
        if length < reach {
            return start + length;
        }
        reach *= 2;
    }
}

/// Where each grapheme cluster ends.
pub fn grapheme_ends(text: Text) -> Vec<usize> {
    with_code_points!(text, text => {
        let next = |&end: &usize| (end < text.len()).then(|| cluster_end(text, end));
        std::iter::successors(Some(0), next).skip(1).collect()
    })
}
