//! Which term a word counts as, if any. This is asked once for each distinct word.

use foldhash::HashSet;

use super::Text;
use super::characters::{fold_word, is_han};
use crate::tagging::Segmenter;

/// English endings that are words of their own: "she's" counts as "she".
const CLITICS: [&str; 6] = ["s", "re", "ve", "ll", "d", "m"];
/// French and Italian words that lose a vowel to the next: "l'homme" counts as "homme".
const ELISIONS: [&str; 19] = [
    "c", "d", "j", "l", "m", "n", "s", "t", "qu", "jusqu", "lorsqu", "puisqu", "un", "all", "dall",
    "dell", "nell", "sull", "quest",
];
const LONGEST_ELISION: usize = 6;

pub struct TermRules {
    stop_words: HashSet<String>,
    min_length: usize,
    keep_numbers: bool,
    /// Whether given tokens made of spaces and punctuation count.
    keep_punctuation: bool,
}

impl TermRules {
    pub fn new(
        stop_words: &[String],
        min_length: usize,
        keep_numbers: bool,
        keep_punctuation: bool,
    ) -> Self {
        let stop_words = stop_words.iter().map(|word| fold_word(word)).collect();
        Self {
            stop_words,
            min_length,
            keep_numbers,
            keep_punctuation,
        }
    }

    /// For a word that was found in raw text, and so is folded already.
    pub(super) fn term_of_word<'a>(&self, word: &'a str) -> Option<&'a str> {
        let term = bare(word);
        let is_long_enough = term.chars().count() >= self.min_length || is_short_chinese_word(term);
        let is_wanted = |c: char| c.is_alphabetic() || (self.keep_numbers && c.is_numeric());
        let is_stop_word =
            self.stop_words.contains(term) || (term != word && self.stop_words.contains(word));
        (is_long_enough && term.chars().any(is_wanted) && !is_stop_word).then_some(term)
    }

    /// For a token that the user cut, which is kept as it is or not at all.
    pub(super) fn term_of_token<'a>(&self, token: &'a str) -> Option<&'a str> {
        use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};
        let is_punctuation = |c: char| {
            c.is_whitespace()
                || c.is_ascii_punctuation()
                || c.general_category_group() == GeneralCategoryGroup::Punctuation
        };
        let is_wanted = self.keep_punctuation || !token.chars().all(is_punctuation);
        (is_wanted && !self.stop_words.contains(&fold_word(token))).then_some(token)
    }
}

/// Most Chinese words of one character are particles or fragments. Its nouns are words like any other.
fn is_short_chinese_word(term: &str) -> bool {
    let characters: Vec<u32> = term.chars().filter(|&c| is_han(c)).map(u32::from).collect();
    match characters.len() {
        0 => false,
        1 => {
            Segmenter::built_in()
                .dictionary()
                .tag(Text::Full(&characters))
                == "n"
        }
        _ => true,
    }
}

/// Strips quotes, underscores, clitics and elisions until none is left.
fn bare(mut word: &str) -> &str {
    loop {
        word = word.trim_matches(['\'', '_']);
        let after = |mark: usize| &word[mark + 1..];
        // Searching only near the ends keeps a word of many apostrophes from taking quadratic time.
        let late_mark = word
            .bytes()
            .enumerate()
            .rev()
            .take(3)
            .find(|&(_, byte)| byte == b'\'');
        let early_mark = word
            .bytes()
            .take(LONGEST_ELISION + 1)
            .position(|byte| byte == b'\'');
        word = match (early_mark, late_mark) {
            (_, Some((mark, _))) if CLITICS.contains(&after(mark)) => &word[..mark],
            (Some(mark), _) if ELISIONS.contains(&&word[..mark]) => after(mark),
            _ => return word,
        };
    }
}
