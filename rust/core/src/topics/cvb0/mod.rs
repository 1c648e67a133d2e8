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

use super::estimates::Estimates;
use super::start::Start;
use super::table::{Layout, Table};
use crate::buffer::Buffer;
use crate::error::{Result, require};
use crate::parallel::Workers;
use crate::sparse::Counts;
use kernel::Rule;
pub use sweep::Statistics;
use sweep::{TopicCounts, sweep};
use tiles::Tiles;

pub struct Cvb0 {
    layout: Layout,
    tiles: Tiles,
    counts: TopicCounts,
    memory: Memory,
    alpha: Vec<f64>,
    eta: f64,
    topic_sizes: Vec<f64>,
    /// The part of the word prior that differs by word or topic. It lives in the word counts.
    pseudo_counts: Option<Table>,
}

/// How a sweep knows what each entry has contributed to the counts.
enum Memory {
    /// Every responsibility, packed. The counts are updated in place.
    Responsibilities(Buffer<f32>),
    /// The previous sweep's counts, from which responsibilities are estimated again.
    PreviousCounts(TopicCounts),
}

impl Cvb0 {
    pub fn new(
        workers: Workers,
        level: Level,
        counts: Counts,
        n_topics: usize,
        store_responsibilities: bool,
        pseudo_counts: Option<ArrayView2<f64>>,
    ) -> Result<Self> {
        let layout = Layout::new(level, n_topics)?;
        let zeros = || TopicCounts::zeros(counts.n_rows(), counts.n_columns(), layout);
        let tiles = Tiles::new(workers, counts, n_topics)?;
        Ok(Self {
            layout,
            counts: zeros()?,
            memory: if store_responsibilities {
                Memory::Responsibilities(Buffer::zeros(
                    tiles.n_groups(),
                    packed::CELLS * layout.width,
                )?)
            } else {
                Memory::PreviousCounts(zeros()?)
            },
            tiles,
            alpha: vec![1.0; n_topics],
            eta: 1.0,
            topic_sizes: vec![0.0; n_topics],
            pseudo_counts: Table::optional(workers, pseudo_counts, counts.n_columns(), layout)?,
        })
    }

    pub fn set_priors(&mut self, alpha: Vec<f64>, eta: f64) -> Result<()> {
        require(
            alpha.len() == self.layout.n_topics,
            "Each topic needs one prior.",
        )?;
        (self.alpha, self.eta) = (alpha, eta);
        Ok(())
    }

    /// Makes every responsibility proportional to the start's document and word weights.
    pub fn start(&mut self, workers: Workers, start: &Start) -> Result<()> {
        let Self {
            layout,
            tiles,
            counts,
            ..
        } = self;
        let mut temporary;
        let (weights, responsibilities) = match &mut self.memory {
            Memory::Responsibilities(stored) => {
                stored.clear(workers)?;
                temporary =
                    TopicCounts::zeros(counts.documents.n_rows(), counts.words.n_rows(), *layout)?;
                (&mut temporary, Some(&mut **stored))
            }
            Memory::PreviousCounts(previous) => (previous, None),
        };
        start.fill(workers, &mut weights.documents, &mut weights.words)?;
        counts.reset(workers, self.pseudo_counts.as_ref())?;
        let by_topic = Table::from_rows(&[&[], &[], &vec![1.0; layout.n_topics]], *layout)?;
        let rule = Rule {
            by_topic,
            alpha_total: 0.0,
            left_out: 0.0,
            count_draws: false,
        };
        self.topic_sizes = sweep(
            workers,
            tiles,
            &rule,
            Some(weights),
            responsibilities,
            counts,
        )?
        .topic_sizes;
        Ok(())
    }

    /// Renews every responsibility once. Learning the priors needs `count_draws`.
    pub fn sweep(&mut self, workers: Workers, count_draws: bool) -> Result<Statistics> {
        let smoothing = self.counts.words.n_rows() as f64 * self.eta;
        let scales: Vec<_> = self
            .topic_sizes
            .iter()
            .map(|size| (size + smoothing).recip())
            .collect();
        let eta = vec![self.eta; self.layout.n_topics];
        let rule = Rule {
            by_topic: Table::from_rows(&[&self.alpha, &eta, &scales], self.layout)?,
            alpha_total: self.alpha.iter().sum(),
            left_out: 1.0,
            count_draws,
        };
        let Self { tiles, counts, .. } = self;
        let statistics = match &mut self.memory {
            Memory::Responsibilities(stored) => {
                sweep(workers, tiles, &rule, None, Some(stored), counts)?
            }
            Memory::PreviousCounts(previous) => {
                std::mem::swap(previous, counts);
                counts.reset(workers, self.pseudo_counts.as_ref())?;
                sweep(workers, tiles, &rule, Some(previous), None, counts)?
            }
        };
        self.topic_sizes.clone_from(&statistics.topic_sizes);
        Ok(statistics)
    }

    pub fn estimates(&self) -> Estimates<'_> {
        Estimates::new(&self.counts.documents, &self.counts.words).smoothed(&self.alpha, self.eta)
    }
}
