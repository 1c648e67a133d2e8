//! Zero-order collapsed variational inference for LDA (Asuncion, Welling, Smyth and Teh 2009).
//!
//! The state is the expected count of each topic in each document and for each word. A sweep
//! renews every entry's responsibilities from those counts, with the entry's own token left out.

mod kernel;
mod packed;
mod sweep;
mod tiles;

use fearless_simd::Level;
use ndarray::ArrayView2;

use super::dirichlet::prior_draws;
use super::estimates::Estimates;
use super::solver::{Arranged, Documents, Solver};
use super::start::Start;
use super::table::{Layout, ROWS_PER_TASK, Table, add_up};
use crate::error::{Result, require};
use crate::packing::pack;
use crate::parallel::Workers;
use kernel::Rule;
use sweep::{TopicCounts, sweep};
use tiles::{Grain, Tiles};

pub struct Cvb0 {
    layout: Layout,
    tiles: Arranged<Tiles>,
    counts: TopicCounts,
    memory: Memory,
    /// The part of the word prior that differs by word or topic. It lives in the word counts.
    pseudo_counts: Option<Table>,
    /// What `summarise_words` will return, if a sweep has found it on the way.
    summary: Option<[Vec<f64>; 2]>,
}

/// How a sweep knows what each entry has contributed to the counts.
enum Memory {
    /// Every responsibility, packed. The counts are updated in place.
    Responsibilities(Table),
    /// The previous sweep's counts, from which responsibilities are estimated again.
    PreviousCounts(TopicCounts),
}

/// What a sweep needs to know of the priors and of the whole corpus.
pub struct Smoothing {
    pub alpha: Vec<f64>,
    pub eta: f64,
    /// Each topic's size, plus η for every word.
    pub topic_totals: Vec<f64>,
    /// Whether to count the draws from α, and those from η, as learning them needs.
    pub count_draws: [bool; 2],
}

impl Cvb0 {
    pub fn new(
        workers: Workers,
        level: Level,
        documents: Documents,
        n_topics: usize,
        store_responsibilities: bool,
        pseudo_counts: Option<ArrayView2<f64>>,
    ) -> Result<Self> {
        let layout = Layout::new(level, n_topics)?;
        let grain = if store_responsibilities {
            Grain::IN_PLACE
        } else {
            Grain::FROZEN
        };
        let tiles = documents.arranged(|counts| Tiles::new(workers, counts, n_topics, grain))?;
        let zeros = || TopicCounts::zeros(tiles.n_documents, tiles.n_words, layout);
        Ok(Self {
            layout,
            counts: zeros()?,
            memory: if store_responsibilities {
                let unpadded = Layout::new(level, layout.width)?;
                Memory::Responsibilities(Table::zeros(
                    packed::CELLS * tiles.parts.n_groups(),
                    unpadded,
                )?)
            } else {
                Memory::PreviousCounts(zeros()?)
            },
            pseudo_counts: Table::optional(workers, pseudo_counts, tiles.n_words, layout)?,
            tiles,
            summary: None,
        })
    }

    /// Takes the start's weights for counts. The next sweep must be one without smoothing.
    pub fn start(&mut self, workers: Workers, start: &Start) -> Result<()> {
        start.fill(workers, &mut self.counts.documents, &mut self.counts.words)
    }

    /// Renews every responsibility once. Without `smoothing`, they are made afresh, in proportion
    /// to the document's and the word's counts.
    ///
    /// Returns the log-likelihood of every token given the others, and the draws from α.
    pub fn expect(
        &mut self,
        workers: Workers,
        smoothing: Option<&Smoothing>,
    ) -> Result<(f64, Vec<f64>)> {
        let rule = self.rule(smoothing)?;
        let Self {
            tiles,
            counts,
            layout,
            ..
        } = self;
        let mut temporary;
        let (mut frozen, stored) = match &mut self.memory {
            Memory::PreviousCounts(previous) => (Some(previous), None),
            Memory::Responsibilities(stored) if smoothing.is_some() => {
                (None, Some(&mut *stored.cells))
            }
            Memory::Responsibilities(stored) => {
                stored.cells.clear(workers)?;
                temporary = TopicCounts::zeros(tiles.n_documents, tiles.n_words, *layout)?;
                (Some(&mut temporary), Some(&mut *stored.cells))
            }
        };
        if let Some(frozen) = &mut frozen {
            std::mem::swap(*frozen, counts);
            counts.reset(workers, self.pseudo_counts.as_ref())?;
        }
        let found = sweep(workers, &tiles.parts, &rule, frozen, stored, counts)?;
        self.summary = Some([found.topic_sizes, found.eta_draws]);
        Ok((found.log_likelihood, found.alpha_draws))
    }

    /// The topics' sizes, pseudo-counts included, and their draws from `eta` if the sweep counted
    /// them or took place elsewhere.
    pub fn summarise_words(&mut self, workers: Workers, eta: f64) -> Result<[Vec<f64>; 2]> {
        if let Some(summary) = self.summary.take() {
            return Ok(summary);
        }
        let (layout, words) = (self.layout, &self.counts.words);
        let eta = Table::from_rows(&[&vec![eta; layout.n_topics]], layout)?;
        let tasks = words.cells.chunks(ROWS_PER_TASK * layout.width);
        let draws = words
            .for_cells(workers)
            .map(tasks, |rows| prior_draws(layout, rows, &eta.cells))?;
        Ok([
            words.column_totals(workers)?,
            add_up(layout.n_topics, &draws),
        ])
    }

    fn rule(&self, smoothing: Option<&Smoothing>) -> Result<Rule> {
        let n_topics = self.layout.n_topics;
        let none = Smoothing {
            alpha: vec![0.0; n_topics],
            eta: 0.0,
            topic_totals: vec![1.0; n_topics],
            count_draws: [false; 2],
        };
        let Smoothing {
            alpha,
            eta,
            topic_totals,
            count_draws,
        } = smoothing.unwrap_or(&none);
        require(
            alpha.len() == n_topics && topic_totals.len() == n_topics,
            "Each topic needs one prior and one total.",
        )?;
        let scales: Vec<_> = topic_totals.iter().map(|total| total.recip()).collect();
        Ok(Rule {
            by_topic: Table::from_rows(&[alpha, &vec![*eta; n_topics], &scales], self.layout)?,
            alpha_total: alpha.iter().sum(),
            left_out: f32::from(smoothing.is_some()),
            count_alpha_draws: count_draws[0],
            count_eta_draws: count_draws[1],
        })
    }
}

impl Solver for Cvb0 {
    fn packed(&self) -> Result<Vec<u8>> {
        pack(&self.tiles)
    }

    fn tables(&mut self) -> Vec<&mut Table> {
        let mut tables = vec![&mut self.counts.documents, &mut self.counts.words];
        if let Memory::Responsibilities(stored) = &mut self.memory {
            tables.push(stored);
        }
        tables
    }

    fn word_counts(&mut self) -> (&mut Table, Option<&Table>) {
        (&mut self.counts.words, None)
    }

    fn set_word_counts(
        &mut self,
        workers: Workers,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Result<()> {
        self.summary = None;
        self.counts.words.update_rows(workers, |word, counts| {
            fill(word, counts);
            if let Some(table) = &self.pseudo_counts {
                table.add_row(word, 1.0, counts);
            }
        })
    }

    fn estimates(&self) -> Estimates<'_> {
        Estimates::new(&self.counts.documents, &self.counts.words)
    }
}
