//! From raw text to a matrix of term counts.
//!
//! `fold` rewrites a text as lower-case words between spaces, `scan` finds them, `terms` decides
//! what each distinct word counts as, `tally` counts on one thread, and `census` joins the tallies.

mod census;
mod characters;
mod dictionary;
mod fold;
mod scan;
mod tally;
mod terms;

pub use census::{Census, Matrix};
pub use characters::fold_word;
pub use tally::{Counter, Documents};
pub use terms::TermRules;

/// A string as code points of one width, which is how Python holds it.
#[derive(Clone, Copy)]
pub enum Text<'a> {
    Narrow(&'a [u8]),
    Wide(&'a [u16]),
    Full(&'a [u32]),
}

impl Text<'_> {
    fn len(self) -> usize {
        match self {
            Self::Narrow(units) => units.len(),
            Self::Wide(units) => units.len(),
            Self::Full(units) => units.len(),
        }
    }
}

/// NLTK's lists of stop words, by language code.
pub fn stop_word_lists() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    stop_words::available_languages()
        .iter()
        .map(|&code| (code, stop_words::get(code)))
}
