//! What the built-in dictionary says of Chinese tokens, which no small corpus could teach.

use super::features::Token;
use super::segmenter::Segmenter;
use super::units::is_common_han;
use crate::text::Text;

/// One more than the word's part of speech there, or zero if the word is not Chinese.
#[inline(always)]
pub fn of_word<U: Copy + Into<u32>>(word: &[U]) -> u16 {
    if !word.last().is_some_and(|&last| is_common_han(last.into())) {
        return 0;
    }
    let lexicon = &Segmenter::built_in().dictionary().lexicon;
    lexicon.get(word.iter().map(|&c| c.into())).tag + 1
}

/// If the tokens are single characters, tells each its place in its word, and that word's tag.
pub fn add_places(tokens: &mut [Token]) {
    if tokens.iter().all(|token| token.hint == 0)
        || tokens
            .iter()
            .any(|token| token.hint != 0 && token.character == 0)
    {
        return;
    }
    let characters: Vec<_> = tokens.iter().map(|token| token.character).collect();
    let (mut start, mut ends) = (0, Vec::with_capacity(tokens.len()));
    Segmenter::built_in().cut(Text::Full(&characters), &mut ends);
    for end in ends {
        let tag = if end - start == 1 {
            tokens[start].hint
        } else {
            of_word(&characters[start..end])
        };
        for (index, token) in (start..).zip(&mut tokens[start..end]) {
            token.place =
                4 * (tag + 1) + 2 * u16::from(index == start) + u16::from(index + 1 == end);
        }
        start = end;
    }
}
