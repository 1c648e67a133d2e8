//! One pass over all tiles. Blocks of documents follow each other through the bands of words.
//!
//! Rows are summarised as soon as they are final, by the thread that has them in its cache.

use std::thread::{self, ThreadId};

use fearless_simd::dispatch;

use super::kernel::{Rows, Rule, Tile};
use super::packed;
use super::tiles::{Block, Tiles};
use crate::error::Result;
use crate::parallel::{Workers, pieces};
use crate::topics::dirichlet::prior_draws;
use crate::topics::table::{Layout, Table, add_up, column_totals};

const CELLS_PER_CACHE_LINE: usize = 16;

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
        self.documents.cells.clear(workers)?;
        match pseudo_counts {
            Some(table) => self.words.update_rows(workers, |word, row| {
                row.copy_from_slice(table.rows(word..word + 1))
            }),
            None => self.words.cells.clear(workers),
        }
    }

    /// The rows of each block, and those of each band.
    fn split(&mut self, tiles: &Tiles) -> (Vec<&mut [f32]>, Vec<&mut [f32]>) {
        let blocks = tiles.blocks.iter().map(|block| &block.documents);
        (self.documents.split(blocks), self.words.split(&tiles.bands))
    }
}

/// What a sweep found. The vectors have one value a topic.
pub struct Statistics {
    /// Of every token given all the others.
    pub log_likelihood: f64,
    /// Expected tokens, pseudo-counts included.
    pub topic_sizes: Vec<f64>,
    /// Fresh draws from α and from η, if the rule asked for them.
    pub alpha_draws: Vec<f64>,
    pub eta_draws: Vec<f64>,
}

struct BlockState<'a> {
    block: &'a Block,
    rows: Rows<'a>,
    responsibilities: Option<&'a mut [f32]>,
    is_last: bool,
    cached_by: Option<ThreadId>,
    log_likelihood: f64,
    draws: Vec<f64>,
}

struct BandState<'a> {
    index: usize,
    rows: Rows<'a>,
    sizes: Vec<f64>,
    draws: Vec<f64>,
}

/// Updates `counts`, reading `frozen` if given and otherwise `counts` itself.
pub fn sweep(
    workers: Workers,
    tiles: &Tiles,
    rule: &Rule,
    frozen: Option<&mut TopicCounts>,
    responsibilities: Option<&mut [f32]>,
    counts: &mut TopicCounts,
) -> Result<Statistics> {
    let Layout {
        width, n_topics, ..
    } = counts.words.layout;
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
    let blocks = pair(doc_counts, frozen_docs).map(|(index, rows)| BlockState {
        block: &tiles.blocks[index],
        rows,
        responsibilities: responsibilities.next(),
        is_last: index + 1 == tiles.blocks.len(),
        cached_by: None,
        log_likelihood: 0.0,
        draws: Vec::new(),
    });
    let bands = pair(word_counts, frozen_words).map(|(index, rows)| BandState {
        index,
        rows,
        sizes: Vec::new(),
        draws: Vec::new(),
    });
    let workers = workers.for_steps(8 * tiles.n_groups() * width);
    let (blocks, bands) = workers.pipeline(blocks.collect(), bands.collect(), |block, band| {
        visit(rule, block, band)
    })?;
    Ok(Statistics {
        log_likelihood: blocks.iter().map(|block| block.log_likelihood).sum(),
        topic_sizes: add_up(n_topics, bands.iter().map(|band| &band.sizes)),
        alpha_draws: add_up(n_topics, blocks.iter().map(|block| &block.draws)),
        eta_draws: add_up(n_topics, bands.iter().map(|band| &band.draws)),
    })
}

fn visit(rule: &Rule, state: &mut BlockState, band: &mut BandState) {
    let (layout, block) = (rule.layout(), state.block);
    let this_thread = Some(thread::current().id());
    if std::mem::replace(&mut state.cached_by, this_thread) != this_thread {
        // In order, rows stream in from another core's cache; at random, each one is waited for.
        for cell in state.rows.counts.iter_mut().step_by(CELLS_PER_CACHE_LINE) {
            *cell = std::hint::black_box(*cell);
        }
    }
    let span = block.tiles[band.index].clone();
    if !span.is_empty() {
        let first = span.start * packed::CELLS * layout.width;
        let tile = Tile {
            groups: &block.groups[span],
            responsibilities: state.responsibilities.as_mut().map(|all| &mut all[first..]),
            documents: state.rows.reborrow(),
            words: band.rows.reborrow(),
        };
        state.log_likelihood += dispatch!(layout.level, simd => tile.renew(simd, rule));
    }
    if band.index + 1 == block.tiles.len() {
        // The kernel leaves out each probability's denominator, which is the document's own.
        for (length, rest) in &block.lengths {
            state.log_likelihood -= length * (rest + rule.alpha_total).ln();
        }
        if rule.count_alpha_draws {
            state.draws = prior_draws(layout, state.rows.counts, rule.alpha());
        }
    }
    if state.is_last {
        band.sizes = column_totals(layout, band.rows.counts);
        if rule.count_eta_draws {
            band.draws = prior_draws(layout, band.rows.counts, rule.eta());
        }
    }
}

fn pair<'a>(
    counts: Vec<&'a mut [f32]>,
    frozen: Vec<&'a mut [f32]>,
) -> impl Iterator<Item = (usize, Rows<'a>)> {
    let mut frozen = frozen.into_iter();
    counts
        .into_iter()
        .map(move |counts| Rows {
            counts,
            frozen: frozen.next(),
        })
        .enumerate()
}
