//! Where a fit begins.

use ndarray::ArrayView2;

use super::table::Table;
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::random::Stream;
use crate::sparse::Counts;

/// Enough to part topics that lean the same way.
const JITTER: f32 = 0.1;

pub enum Start<'a> {
    /// Each topic leans towards the words in its row of `leanings`, and is jittered by `seed`.
    Random { seed: u64, leanings: Counts<'a> },
    Given {
        doc_topic: ArrayView2<'a, f64>,
        word_topic: ArrayView2<'a, f64>,
    },
}

impl Start<'_> {
    /// Fills the tables with positive weights.
    pub(super) fn fill(
        &self,
        workers: Workers,
        documents: &mut Table,
        words: &mut Table,
    ) -> Result<()> {
        match *self {
            Self::Given {
                doc_topic,
                word_topic,
            } => {
                documents.assign(workers, doc_topic)?;
                words.assign(workers, word_topic)
            }
            Self::Random { seed, leanings } => {
                let n_topics = words.layout.n_topics;
                let fits = (leanings.n_rows(), leanings.n_columns()) == (n_topics, words.n_rows());
                require(fits, "The leanings have the wrong shape.")?;
                documents.update_rows(workers, |_, row| {
                    row.fill(0.0);
                    row[..n_topics].fill(1.0);
                })?;
                let by_word = leanings.transposed();
                words.update_rows(workers, |word, row| {
                    let mut stream = Stream::new(seed, word as u64);
                    row[..n_topics].fill_with(|| 1.0 + JITTER * stream.uniform());
                    row[n_topics..].fill(0.0);
                    for (topic, leaning) in by_word.view().row(word).entries() {
                        row[topic as usize] += leaning;
                    }
                })
            }
        }
    }
}
