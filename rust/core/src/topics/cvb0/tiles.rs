//! The count matrix cut into blocks of documents and bands of words.
//!
//! Two tiles that share neither block nor band touch different rows of the parameters, and can be
//! swept at once. Within a tile entries are sorted by word, so word rows stream past while the
//! block's document rows stay in the cache.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::packing::verbatim;
use crate::parallel::Workers;
use crate::sparse::{Counts, Row, balanced_ranges};

/// The number of bands is also the most threads that a sweep can use.
const BANDS: usize = 16;
const LARGE_BANDS: usize = 64;
const LARGE_CORPUS_ENTRIES: usize = 1 << 22;
/// A block is one task, so this bounds the wait for an interrupt.
const STEPS_PER_BLOCK: usize = 1 << 26;

/// The fewest blocks, and the most document-topic cells in one.
pub struct Grain(usize, usize);

impl Grain {
    /// The entries of a word within one block see the same word counts, so a block must be a small
    /// part of the corpus. It fills half of a typical L2 cache.
    pub const IN_PLACE: Self = Self(32, 1 << 16);
    /// Every block streams two tables of words past the cache, so there should be few.
    pub const FROZEN: Self = Self(6, 1 << 18);
}

/// Four entries, which are renewed together.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Group {
    /// Counted from the start of the block.
    pub documents: [u32; 4],
    /// Counted from the start of the band.
    pub words: [u32; 4],
    pub counts: [f32; 4],
}

impl Group {
    /// Groups up to four (document, word, count), filling up with counts of zero.
    fn mixed(entries: &[(u32, u32, f32)]) -> Self {
        let (document, word, _) = entries[entries.len() - 1];
        let four = [0, 1, 2, 3].map(|i| *entries.get(i).unwrap_or(&(document, word, 0.0)));
        Self {
            documents: four.map(|entry| entry.0),
            words: four.map(|entry| entry.1),
            counts: four.map(|entry| entry.2),
        }
    }

    pub fn has_one_word(&self) -> bool {
        self.words[0] == self.words[3]
    }
}

#[derive(Serialize, Deserialize)]
pub struct Block {
    pub documents: Range<usize>,
    /// Each document's tokens, and how many of them remain when one is left out.
    pub lengths: Vec<(f64, f64)>,
    #[serde(with = "verbatim")]
    pub groups: Vec<Group>,
    /// The groups of each band.
    pub tiles: Vec<Range<usize>>,
}

#[derive(Serialize, Deserialize)]
pub struct Tiles {
    pub bands: Vec<Range<usize>>,
    pub blocks: Vec<Block>,
}

impl Tiles {
    pub fn new(
        workers: Workers,
        counts: Counts,
        n_topics: usize,
        Grain(fewest, most_cells): Grain,
    ) -> Result<Self> {
        let n_bands = if counts.n_entries() < LARGE_CORPUS_ENTRIES {
            BANDS
        } else {
            LARGE_BANDS
        };
        let bands = balanced_ranges(&counts.column_offsets(), n_bands);
        let n_blocks = (counts.n_rows() * n_topics / most_cells)
            .max(counts.n_entries() * n_topics / STEPS_PER_BLOCK)
            .max(fewest);
        let blocks = balanced_ranges(counts.offsets(), n_blocks);
        let workers = workers.for_steps(16 * counts.n_entries());
        let blocks = workers.map(blocks, |documents| Block::new(counts, documents, &bands))?;
        Ok(Self { bands, blocks })
    }

    pub fn n_groups(&self) -> usize {
        self.blocks.iter().map(|block| block.groups.len()).sum()
    }
}

impl Block {
    fn new(counts: Counts, documents: Range<usize>, bands: &[Range<usize>]) -> Self {
        let counts = counts.slice(documents.clone());
        let by_word = counts.transposed();
        let mut groups = Vec::with_capacity(counts.n_entries() / 4 + bands.len());
        let mut tiles = Vec::with_capacity(bands.len());
        for band in bands {
            let first = groups.len();
            // A word's entries fill groups of their own as far as they can; the rest are mixed.
            let mut leftovers = Vec::new();
            for (word, row) in (0..).zip(by_word.view().slice(band.clone()).rows()) {
                let ((documents, last_documents), (counts, last_counts)) =
                    (row.columns.as_chunks(), row.values.as_chunks());
                let whole = documents.iter().zip(counts);
                groups.extend(whole.map(|(&documents, &counts)| Group {
                    documents,
                    words: [word; 4],
                    counts,
                }));
                let rest = last_documents.iter().zip(last_counts);
                leftovers.extend(rest.map(|(&document, &count)| (document, word, count)));
            }
            groups.extend(leftovers.chunks(4).map(Group::mixed));
            tiles.push(first..groups.len());
        }
        let lengths = counts.rows().filter_map(lengths).collect();
        Self {
            documents,
            lengths,
            groups,
            tiles,
        }
    }
}

/// A count below one is left out whole; a document with such counts loses their mean.
fn lengths(document: Row) -> Option<(f64, f64)> {
    let length = document.total();
    let counts = document.values.iter().map(|&count| f64::from(count));
    let left_out: f64 = counts.map(|count| count * count.min(1.0)).sum();
    (length > 0.0).then(|| (length, (length - left_out / length).max(0.0)))
}
