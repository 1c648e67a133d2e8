//! What each character is to the tokeniser, once case and width are folded.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use caseless::Caseless;
use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};
use unicode_properties::{GeneralCategory, GeneralCategoryGroup as Group, UnicodeGeneralCategory};
use unicode_script::{Script, UnicodeScript};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Separator = 1,
    /// Such as a soft hyphen: it neither belongs to a word nor ends one.
    Invisible,
    /// Part of a word, and folds to one character whatever is next to it.
    Plain,
    /// Part of a word that must be folded as a whole: an accent, say, or a ligature.
    Complex,
    Han,
}

/// Each code point's kind and folded form, or zero until it is first met.
static KNOWN: [AtomicU32; 0x11_0000] = [const { AtomicU32::new(0) }; 0x11_0000];

#[inline(always)]
pub fn classify(code_point: u32) -> (Kind, char) {
    let Some(slot) = KNOWN.get(code_point as usize) else {
        return (Kind::Separator, ' ');
    };
    let mut known = slot.load(Relaxed);
    if known == 0 {
        let (kind, folded) = char::from_u32(code_point).map_or((Kind::Separator, ' '), look_up);
        known = (kind as u32) << 24 | u32::from(folded);
        slot.store(known, Relaxed);
    }
    let kinds = [
        Kind::Separator,
        Kind::Invisible,
        Kind::Plain,
        Kind::Complex,
        Kind::Han,
    ];
    (
        kinds[(known >> 24) as usize - 1],
        char::from_u32(known & 0xff_ffff).unwrap_or(' '),
    )
}

#[cold]
fn look_up(character: char) -> (Kind, char) {
    let is_variation_selector =
        matches!(character, '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
    let is_format = character.general_category() == GeneralCategory::Format;
    if is_variation_selector || (is_format && character != '\u{200b}') {
        return (Kind::Invisible, character);
    }
    let folded: Vec<_> = fold_word(character.encode_utf8(&mut [0; 4]))
        .chars()
        .collect();
    let is_in_words = matches!(
        character.general_category_group(),
        Group::Letter | Group::Mark | Group::Number
    );
    let stands_alone = |c: char| {
        canonical_combining_class(c) == 0 && is_nfkc_quick([c].into_iter()) == IsNormalized::Yes
    };
    match folded[..] {
        [joiner @ ('\'' | '_')] => (Kind::Plain, joiner),
        [han] if is_han(han) => (Kind::Han, han),
        _ if !is_in_words => (Kind::Separator, ' '),
        [letter] if stands_alone(letter) => (Kind::Plain, letter),
        _ => (Kind::Complex, character),
    }
}

pub fn is_han(character: char) -> bool {
    character >= '\u{2e80}' && character.script() == Script::Han
}

/// Folds case and width: compatibility normalisation (NFKC) around Unicode case folding.
pub fn fold_word(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    // Folding İ leaves a dot above the i, which would part İstanbul from Istanbul.
    let plain = |c| match c {
        '’' => '\'',
        'İ' => 'i',
        _ => c,
    };
    word.nfkc().map(plain).default_case_fold().nfkc().collect()
}
