//! Word segmentation and token tagging: two lattices, one Viterbi.
//!
//! - `segmenter` cuts `units` of text into words, on the lattice of `cuts`. Its scores come from a
//!   `dictionary`, or from `boundaries` that were learned from a corpus.
//! - `tagger` gives each token a tag, on the lattice of `search`. Its scores are `weights` of
//!   `features`, estimated from `counts` or learned by the `perceptron`.
//!
//! All scores are integers, so every platform finds the same path.

mod boundaries;
mod counts;
mod cuts;
mod dictionary;
mod entries;
mod features;
mod hints;
mod keys;
mod lexicon;
mod perceptron;
mod search;
mod segmenter;
mod table;
mod tagger;
mod transitions;
mod units;
mod viterbi;
mod weights;

pub use dictionary::Dictionary;
pub use entries::entries;
pub use features::Token;
pub use segmenter::Segmenter;
pub use tagger::{Corpus, Tagger};
pub use transitions::{MAX_TAGS, Transitions};
pub use units::grapheme_ends;
