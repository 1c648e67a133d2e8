//! What the built-in dictionary says of Chinese tokens, which no small corpus could teach.

use super::features::{Token, code_points};
use super::segmenter::Segmenter;
use super::units::is_common_han;
use crate::text::{Text, with_code_points};

/// One more than the word's part of speech there, or zero if the word is not Chinese.
pub fn of_word(word: Text) -> u16 {
    with_code_points!(word, word => match code_points(word).next_back().is_some_and(is_common_han) {
        true => Segmenter::built_in().dictionary().lexicon.get(code_points(word)).tag + 1,
        false => 0,
    })
}

/// If the tokens are Chinese characters, tells each its place in its word, and that word's tag.
pub fn add_places(tokens: &mut [Token]) {
    let first = |token: &Token| with_code_points!(token.text, text => code_points(text).next().unwrap_or(0));
    let mut chinese = tokens
        .iter()
        .filter(|token| is_common_han(first(token)))
        .peekable();
    if chinese.peek().is_none() || chinese.any(|token| token.text.len() > 1) {
        return;
    }
    let characters: Vec<_> = tokens.iter().map(first).collect();
    let (mut start, mut ends) = (0, Vec::with_capacity(tokens.len()));
    Segmenter::built_in().cut(Text::Full(&characters), &mut ends);
    for end in ends {
        let tag = of_word(Text::Full(&characters[start..end]));
        for (index, token) in (start..).zip(&mut tokens[start..end]) {
            token.place =
                4 * (tag + 1) + 2 * u16::from(index == start) + u16::from(index + 1 == end);
        }
        start = end;
    }
}
