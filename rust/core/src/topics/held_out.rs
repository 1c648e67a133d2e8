//! Held-out likelihood by document completion.
//!
//! Topics are inferred from a random half of a document's tokens, and the other half is scored.
//! The split is seeded by the document's content, so it is the same in any batch.

use ndarray::{ArrayViewMut2, aview1};

use super::fold_in::{Entries, Topics};
use crate::error::Result;
use crate::parallel::Workers;
use crate::random::{Stream, mix};
use crate::sparse::Counts;

/// The share of the training unigram in every prediction, which keeps them above zero.
const UNIGRAM_SHARE: f64 = 0.01;
/// Larger counts, like fractional ones, are halved rather than drawn token by token.
const MOST_TOSSES: f32 = 65536.0;

impl Topics<'_> {
    /// Writes each document's log-likelihood and its number of scored tokens to its row of `out`.
    pub fn complete(
        &self,
        workers: Workers,
        counts: Counts,
        out: ArrayViewMut2<f64>,
    ) -> Result<()> {
        self.each_document(workers, counts, out, 2, split, |held_out, shares, out| {
            out.fill(0.0);
            for (word, count) in held_out {
                let predicted = self.word_topic.row(word as usize).dot(&aview1(shares));
                let mixed =
                    (1.0 - UNIGRAM_SHARE) * predicted + UNIGRAM_SHARE * self.unigram[word as usize];
                out[0] += f64::from(count) * mixed.ln();
                out[1] += f64::from(count);
            }
        })
    }
}

/// Leaves half of the tokens in `entries`, and returns the words and counts of the rest.
fn split(entries: &mut Entries) -> Vec<(u32, f32)> {
    let Entries { words, counts } = std::mem::take(entries);
    let mut held_out: Vec<_> = words.into_iter().zip(counts).collect();
    let key = |&(word, count): &(u32, f32)| u64::from(word) << 32 | u64::from(count.to_bits());
    let mut stream = Stream::new(held_out.iter().map(key).fold(0, mix), 0);
    for (word, count) in &mut held_out {
        let is_tossed = count.fract() == 0.0 && *count <= MOST_TOSSES;
        let half = if is_tossed {
            stream.heads(*count as u32) as f32
        } else {
            *count / 2.0
        };
        if half > 0.0 {
            entries.words.push(*word);
            entries.counts.push(half);
            *count -= half;
        }
    }
    held_out
}
