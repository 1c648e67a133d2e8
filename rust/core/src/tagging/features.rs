//! What a tagger knows of a token: its spelling, its affixes and its shape.

use std::hint::select_unpredictable;

use super::hints;
use super::keys::join;
use super::units::fold_width;
use super::weights::Feature;
use crate::text::{Text, with_code_points};

pub const PREFIXES: usize = 3;
pub const SUFFIXES: usize = 4;

#[derive(Clone, Copy)]
pub enum Template {
    Form = 1,
    Word,
    Pair,
    Gap,
    Shape,
    Shapes,
    Prefix,
    Suffix,
    Bias,
    History,
    Hint,
    Place,
    AnyCase,
}

impl Template {
    #[inline(always)]
    pub fn key(self, value: u64) -> u64 {
        join(value, self as u64)
    }
}

/// Width is folded in all keys, and case and digits in all but `form`.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub(super) text: Text<'a>,
    /// Zero for the edge of the sentence.
    pub(super) form: u64,
    pub(super) word: u64,
    /// From `hints`, or zero.
    pub(super) place: u16,
}

#[derive(Default)]
pub struct Spelling {
    /// Its runs of capitals, small letters, digits and so on, as in "Xx-9".
    pub shape: u32,
    /// By length. They are zero from where they would be the whole word.
    pub prefixes: [u32; PREFIXES],
    pub suffixes: [u32; SUFFIXES],
}

impl<'a> Token<'a> {
    #[inline(always)]
    pub fn new(text: Text<'a>) -> Self {
        let keys = |(form, word), c: u32| {
            (
                join(form, fold_width(c).into()),
                join(word, fold(c).0.into()),
            )
        };
        let (form, word) = with_code_points!(text, text => code_points(text).fold((1, 1), keys));
        Self {
            text,
            form,
            word,
            place: 0,
        }
    }

    pub(super) fn spelling(&self) -> Spelling {
        with_code_points!(self.text, text => Spelling::of(text))
    }
}

impl Spelling {
    #[inline(always)]
    fn of<U: Copy + Into<u32>>(text: &[U]) -> Self {
        let (mut spelling, mut shape, mut last_class) = (Self::default(), 1, 0);
        for (_, class) in code_points(text).map(fold) {
            shape = select_unpredictable(class == last_class, shape, join(shape, class.into()));
            last_class = class;
        }
        // Length tells much about a Chinese word or a number, and little about an English word.
        let longest = if matches!(last_class, b'x' | b'X') {
            2
        } else {
            5
        };
        spelling.shape = join(shape, text.len().min(longest) as u64) as u32;
        let proper = text.len().saturating_sub(1);
        chain(code_points(text).take(proper), &mut spelling.prefixes);
        chain(code_points(text).rev().take(proper), &mut spelling.suffixes);
        spelling
    }
}

#[inline(always)]
pub fn code_points<U: Copy + Into<u32>>(text: &[U]) -> impl DoubleEndedIterator<Item = u32> {
    text.iter().map(|&c| c.into())
}

/// The keys of ever more of `characters`.
#[inline(always)]
fn chain(characters: impl Iterator<Item = u32>, keys: &mut [u32]) {
    let mut key = 1;
    for (slot, c) in keys.iter_mut().zip(characters) {
        key = join(key, fold(c).0.into());
        *slot = key as u32 | 1;
    }
}

/// A character in lower case, with every digit as 0; and its class.
#[inline(always)]
fn fold(code_point: u32) -> (u32, u8) {
    static ASCII: [(u8, u8); 128] = {
        let (mut table, mut c) = ([(0, 0); 128], 0_u8);
        while c < 128 {
            table[c as usize] = match c {
                b'a'..=b'z' => (c, b'x'),
                b'A'..=b'Z' => (c.to_ascii_lowercase(), b'X'),
                b'0'..=b'9' => (b'0', b'9'),
                _ => (c, c),
            };
            c += 1;
        }
        table
    };
    if let Some(&(folded, class)) = ASCII.get(fold_width(code_point) as usize) {
        return (folded.into(), class);
    }
    let c = char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER);
    let (folded, class) = match c {
        '〇' | '○' | '零' | '一' | '二' | '两' | '三' | '四' | '五' | '六' | '七' | '八' | '九'
        | '十' | '百' | '千' | '万' | '亿' => (c, 'n'),
        '\u{4e00}'..='\u{9fff}' => (c, 'h'),
        _ if c.is_uppercase() => (c.to_lowercase().next().unwrap_or(c), 'X'),
        _ if c.is_lowercase() => (c, 'x'),
        _ if c.is_alphabetic() => (c, 'h'),
        _ => (c, 's'),
    };
    (folded.into(), class as u8)
}

#[inline(always)]
pub fn at<'a>(tokens: &'a [Token<'a>], index: isize) -> &'a Token<'a> {
    const EDGE: Token = Token {
        text: Text::Narrow(&[]),
        form: 0,
        word: 0,
        place: 0,
    };
    tokens.get(index as usize).unwrap_or(&EDGE)
}

#[inline(always)]
pub fn pair_key(first: &Token, second: &Token) -> u64 {
    join(Template::Pair.key(first.word), second.word)
}

#[inline(always)]
pub fn placed_word_key(token: &Token) -> u64 {
    join(Template::Place.key(token.place.into()), token.word)
}

/// The features that the perceptron weighs.
pub fn find(tokens: &[Token], features: &mut Vec<Feature>) {
    use Template::{Form, Gap, Hint, Place, Prefix, Shape, Shapes, Suffix, Word};
    features.clear();
    let (mut shape_before, mut upcoming) = (0, Spelling::default());
    for index in -1..=tokens.len() as isize {
        let (before, token, after) = (
            at(tokens, index - 1),
            at(tokens, index),
            at(tokens, index + 1),
        );
        let spelling = std::mem::replace(&mut upcoming, after.spelling());
        let shapes = u64::from(std::mem::replace(&mut shape_before, spelling.shape)) << 32
            | u64::from(upcoming.shape);
        let mut push = |key, back, ahead| features.push(Feature::around(key, index, back, ahead));
        push(Word.key(token.word), 2, 2);
        if index >= 0 {
            push(pair_key(before, token), 2, 1);
        }
        if token.form == 0 {
            continue;
        }
        push(Shape.key(spelling.shape.into()), 1, 1);
        push(join(Shapes.key(shapes), spelling.shape.into()), 0, 0);
        push(join(Gap.key(before.word), after.word), 0, 0);
        if token.place != 0 {
            push(Place.key(token.place.into()), 2, 2);
            push(placed_word_key(token), 1, 1);
        } else if let hint @ 1.. = hints::of_word(token.text) {
            push(Hint.key(hint.into()), 1, 1);
        }
        if token.form != token.word {
            push(Form.key(token.form), 0, 0);
        }
        for &prefix in spelling.prefixes.iter().take_while(|&&prefix| prefix != 0) {
            push(Prefix.key(prefix.into()), 0, 0);
        }
        for (length, &suffix) in (1..)
            .zip(&spelling.suffixes)
            .take_while(|&(_, &suffix)| suffix != 0)
        {
            let reach = usize::from(length <= 2);
            push(Suffix.key(suffix.into()), reach, reach);
        }
    }
}
