//! One pass over all tiles. Blocks of documents follow each other through the bands of words.

use fearless_simd::dispatch;

use super::kernel::{self, BlockState, Rows, Rule};
use super::packed;
use super::tiles::Tiles;
use crate::error::Result;
use crate::parallel::{Workers, pieces};
use crate::topics::table::{Layout, Table};

pub struct TopicCounts {
    pub documents: Table,
    pub words: Table,
}

impl TopicCounts {
    pub fn zeros(n_documents: usize, n_words: usize, layout: Layout) -> Result<Self> {
        Ok(Self {
            documents: Table::zeros(n_documents, layout)?,
            words: Table::zeros(n_words, layout)?,
        })
    }

    pub fn reset(&mut self, workers: Workers, pseudo_counts: Option<&Table>) -> Result<()> {
        self.documents.clear(workers)?;
        match pseudo_counts {
            Some(table) => self.words.update_rows(workers, |word, row| {
                row.copy_from_slice(table.rows(word..word + 1))
            }),
            None => self.words.clear(workers),
        }
    }

    /// The rows of each block, and those of each band.
    fn split(&mut self, tiles: &Tiles) -> (Vec<&mut [f32]>, Vec<&mut [f32]>) {
        let blocks = tiles.blocks.iter().map(|block| &block.documents);
        (self.documents.split(blocks), self.words.split(&tiles.bands))
    }
}

/// Updates `counts`, reading `frozen` if given and otherwise `counts` itself. Returns the
/// log-likelihood.
pub fn sweep(
    workers: Workers,
    tiles: &Tiles,
    rule: &Rule,
    frozen: Option<&mut TopicCounts>,
    responsibilities: Option<&mut [f32]>,
    counts: &mut TopicCounts,
) -> Result<f64> {
    let Layout { level, width, .. } = counts.words.layout;
    let sizes = tiles
        .blocks
        .iter()
        .map(|block| block.groups.len() * packed::CELLS * width);
    let mut responsibilities = responsibilities
        .map(|all| pieces(all, sizes))
        .into_iter()
        .flatten();
    let (doc_counts, word_counts) = counts.split(tiles);
    let (frozen_docs, frozen_words) = frozen.map(|frozen| frozen.split(tiles)).unwrap_or_default();
    let blocks = tiles
        .blocks
        .iter()
        .zip(pair(doc_counts, frozen_docs))
        .map(|(block, rows)| BlockState {
            block,
            rows,
            responsibilities: responsibilities.next(),
            log_likelihood: 0.0,
        });
    let bands = pair(word_counts, frozen_words).enumerate();
    let workers = workers.for_steps(8 * tiles.n_groups() * width);
    let blocks = workers.pipeline(blocks.collect(), bands.collect(), |state, (band, words)| {
        dispatch!(level, simd => kernel::renew_tile(simd, rule, state, *band, words));
        // The kernel leaves out each probability's denominator, which is the document's own.
        if *band + 1 == tiles.bands.len() {
            for (length, rest) in &state.block.lengths {
                state.log_likelihood -= length * (rest + rule.alpha_total).ln();
            }
        }
    })?;
    Ok(blocks.iter().map(|state| state.log_likelihood).sum())
}

fn pair<'a>(
    counts: Vec<&'a mut [f32]>,
    frozen: Vec<&'a mut [f32]>,
) -> impl Iterator<Item = Rows<'a>> {
    let mut frozen = frozen.into_iter();
    counts.into_iter().map(move |counts| Rows {
        counts,
        frozen: frozen.next(),
    })
}
