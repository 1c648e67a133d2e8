//! What every solver offers, so that a fit can be spread over shards or resumed.
//!
//! In a sharded fit, one solver has all the words and no documents, and takes the M-steps. Each
//! shard's E-step has a solver of its own, with only the words that occur there. Expected counts
//! go from these to that as integers, whose sum does not depend on the order of the shards.

use fearless_simd::dispatch;
use ndarray::{ArrayView2, ArrayViewMut2};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::estimates::Estimates;
use super::table::Table;
use crate::error::{Result, require};
use crate::packing::unpack;
use crate::parallel::Workers;
use crate::room::room_for;
use crate::sparse::Counts;

/// A solver's documents: as counts, or as `Solver::packed` gave them.
#[derive(Clone, Copy)]
pub enum Documents<'a> {
    Counts(Counts<'a>),
    Packed(&'a [u8]),
}

/// Counts in the order in which a solver visits them.
#[derive(Serialize, Deserialize)]
pub(super) struct Arranged<T> {
    pub n_documents: usize,
    pub n_words: usize,
    pub parts: T,
}

impl Documents<'_> {
    pub(super) fn arranged<T: DeserializeOwned>(
        self,
        arrange: impl FnOnce(Counts) -> Result<T>,
    ) -> Result<Arranged<T>> {
        match self {
            Self::Packed(bytes) => room_for(bytes.len(), 1).and_then(|()| unpack(bytes)),
            Self::Counts(counts) => {
                room_for(
                    counts.n_entries() + counts.n_rows() + 4 * counts.n_columns(),
                    40,
                )?;
                Ok(Arranged {
                    n_documents: counts.n_rows(),
                    n_words: counts.n_columns(),
                    parts: arrange(counts)?,
                })
            }
        }
    }
}

pub trait Solver {
    fn packed(&self) -> Result<Vec<u8>>;

    /// All that lasts from an M-step to the next E-step. The first table is the documents', and
    /// the second the one of words that the E-step reads.
    fn tables(&mut self) -> Vec<&mut Table>;

    /// The words' expected counts after an E-step: the table that it adds to, perhaps times another.
    fn word_counts(&mut self) -> (&mut Table, Option<&Table>);

    /// Goes on as if an E-step had found these counts. `fill` writes those of a word.
    fn set_word_counts(
        &mut self,
        workers: Workers,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Result<()>;

    /// The documents' part of the M-step, if the E-step leaves any.
    fn renew_documents(&mut self, _workers: Workers) -> Result<()> {
        Ok(())
    }

    fn estimates(&self) -> Estimates<'_>;

    /// Adds the expected counts of word i to row `words[i]` of `sums`, in that row's `units`.
    /// The next E-step then begins from zero.
    fn add_to_sums(
        &mut self,
        words: &[u32],
        units: &[f32],
        mut sums: ArrayViewMut2<u32>,
    ) -> Result<()> {
        let (counts, factors) = self.word_counts();
        let layout = counts.layout;
        require(
            words.len() == counts.n_rows()
                && words.iter().all(|&word| (word as usize) < units.len())
                && sums.dim() == (units.len(), layout.n_topics)
                && sums.is_standard_layout(),
            "The sums have the wrong shape.",
        )?;
        let sums = sums.as_slice_mut().expect("the layout was checked");
        let ones = vec![1.0; layout.width];
        dispatch!(layout.level, _ => for (row, &word) in words.iter().enumerate() {
            let (word, scale) = (word as usize, units[word as usize].recip());
            let factors = factors.map_or(&*ones, |table| table.rows(row..row + 1));
            let cells = counts.cells[row * layout.width..].iter_mut().zip(factors);
            let sums = &mut sums[word * layout.n_topics..][..layout.n_topics];
            for (sum, (count, factor)) in sums.iter_mut().zip(cells) {
                *sum = sum.wrapping_add((std::mem::take(count) * factor * scale + 0.5) as u32);
            }
        });
        Ok(())
    }

    /// Takes what `add_to_sums` has gathered as the result of an E-step.
    fn adopt_sums(&mut self, workers: Workers, units: &[f32], sums: ArrayView2<u32>) -> Result<()> {
        let table = self.word_counts().0;
        require(
            sums.dim() == (table.n_rows(), table.layout.n_topics) && units.len() == sums.nrows(),
            "The sums have the wrong shape.",
        )?;
        self.set_word_counts(workers, |word, counts| {
            counts.fill(0.0);
            for (count, &sum) in counts.iter_mut().zip(sums.row(word)) {
                *count = sum as f32 * units[word];
            }
        })
    }
}
