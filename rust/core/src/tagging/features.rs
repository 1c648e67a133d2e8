//! What a tagger knows of a token: its spelling, its affixes and its shape.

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

/// Keys of a token's parts. Width is folded in all, and case and digits in all but `form`.
/// The default stands for the edge of the sentence.
#[derive(Clone, Copy, Default)]
pub struct Token {
    pub form: u64,
    pub word: u64,
    /// Its runs of capitals, small letters, digits and so on, as in "Xx-9".
    pub shape: u32,
    /// By length. They are zero from where they would be the whole word.
    pub prefixes: [u32; PREFIXES],
    pub suffixes: [u32; SUFFIXES],
    /// Zero unless the token is one character.
    pub character: u32,
    /// From `hints`, or zero.
    pub hint: u16,
    pub place: u16,
}

impl Token {
    pub fn new(text: Text) -> Self {
        with_code_points!(text, text => Self::of(text))
    }

    #[inline(always)]
    fn of<U: Copy + Into<u32>>(text: &[U]) -> Self {
        let mut token = Self {
            form: 1,
            word: 1,
            ..Self::default()
        };
        let (mut shape, mut last_class) = (1, 0);
        for (index, &c) in text.iter().enumerate() {
            let (folded, class) = fold(c.into());
            token.form = join(token.form, fold_width(c.into()).into());
            token.word = join(token.word, folded.into());
            if index < PREFIXES && index + 1 < text.len() {
                token.prefixes[index] = token.word as u32 | 1;
            }
            shape = std::hint::select_unpredictable(
                class == last_class,
                shape,
                join(shape, class.into()),
            );
            last_class = class;
        }
        // Length tells much about a Chinese word or a number, and little about an English word.
        let longest = if matches!(last_class as u8, b'x' | b'X') {
            2
        } else {
            5
        };
        token.shape = join(shape, text.len().min(longest) as u64) as u32;
        token.character = if let [only] = *text { only.into() } else { 0 };
        token.hint = hints::of_word(text);
        let mut key = 1;
        for (suffix, &c) in token.suffixes.iter_mut().zip(text.iter().skip(1).rev()) {
            key = join(key, fold(c.into()).0.into());
            *suffix = key as u32 | 1;
        }
        token
    }
}

/// A character in lower case, with every digit as 0; and its class.
#[inline(always)]
fn fold(code_point: u32) -> (u32, u32) {
    let c = char::from_u32(fold_width(code_point)).unwrap_or(char::REPLACEMENT_CHARACTER);
    let (folded, class) = match c {
        'a'..='z' => (c, 'x'),
        'A'..='Z' => (c.to_ascii_lowercase(), 'X'),
        '0'..='9' => ('0', '9'),
        '〇' | '○' | '零' | '一' | '二' | '两' | '三' | '四' | '五' | '六' | '七' | '八' | '九'
        | '十' | '百' | '千' | '万' | '亿' => (c, 'n'),
        '\u{4e00}'..='\u{9fff}' => (c, 'h'),
        '\0'..='\x7f' => (c, c),
        _ if c.is_uppercase() => (c.to_lowercase().next().unwrap_or(c), 'X'),
        _ if c.is_lowercase() => (c, 'x'),
        _ if c.is_alphabetic() => (c, 'h'),
        _ => (c, 's'),
    };
    (folded.into(), class.into())
}

#[inline(always)]
pub fn at(tokens: &[Token], index: isize) -> &Token {
    const EDGE: Token = Token {
        form: 0,
        word: 0,
        shape: 0,
        prefixes: [0; PREFIXES],
        suffixes: [0; SUFFIXES],
        character: 0,
        hint: 0,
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
#[inline(always)]
pub fn find(tokens: &[Token], features: &mut Vec<Feature>) {
    use Template::{Form, Gap, Prefix, Shape, Shapes, Suffix, Word};
    features.clear();
    for index in -1..=tokens.len() as isize {
        let (before, token, after) = (
            at(tokens, index - 1),
            at(tokens, index),
            at(tokens, index + 1),
        );
        let mut push = |key, back, ahead| features.push(Feature::around(key, index, back, ahead));
        push(Word.key(token.word), 2, 2);
        if index >= 0 {
            push(pair_key(before, token), 2, 1);
        }
        if token.form == 0 {
            continue;
        }
        push(Shape.key(token.shape.into()), 2, 2);
        push(
            join(
                Shapes.key(u64::from(before.shape) << 32 | u64::from(after.shape)),
                token.shape.into(),
            ),
            0,
            0,
        );
        push(join(Gap.key(before.word), after.word), 0, 0);
        if token.place != 0 {
            push(Template::Place.key(token.place.into()), 2, 2);
            push(placed_word_key(token), 1, 1);
        } else if token.hint != 0 {
            push(Template::Hint.key(token.hint.into()), 1, 1);
        }
        if token.form != token.word {
            push(Form.key(token.form), 0, 0);
        }
        for &prefix in token.prefixes.iter().take_while(|&&prefix| prefix != 0) {
            push(Prefix.key(prefix.into()), 0, 0);
        }
        for (length, &suffix) in (1..)
            .zip(&token.suffixes)
            .take_while(|&(_, &suffix)| suffix != 0)
        {
            let reach = usize::from(length <= 2);
            push(Suffix.key(suffix.into()), reach, reach);
        }
    }
}
