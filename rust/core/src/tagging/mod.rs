//! Word segmentation and token tagging: two lattices, one Viterbi.
//!
//! - `segmenter` cuts `units` of text into words. Its scores come from a `dictionary`, or from
//!   `boundaries` that were learned from a corpus.
//! - `tagger` gives each token a tag. Its scores are `weights` of `features`, estimated from
//!   `counts` or learned by the `perceptron`.
//!
//! All scores are integers, so every platform finds the same path.

mod boundaries;
mod counts;
mod dictionary;
mod features;
mod hints;
mod keys;
mod lexicon;
mod perceptron;
mod search;
mod segmenter;
mod tagger;
mod units;
mod viterbi;
mod weights;

pub use dictionary::{Dictionary, entries};
pub use features::Token;
pub use search::{Grammar, MAX_TAGS};
pub use segmenter::Segmenter;
pub use tagger::{Corpus, Tagger};
pub use units::grapheme_ends;

pub(crate) fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}
pub(crate) fn knob_gap() -> bool {
    static GAP: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| knob("GAP", 1.0) > 0.0);
    *GAP
}
