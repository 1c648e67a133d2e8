//! The CVB0 update of one tile. With `g` the responsibilities that an entry had,
//!
//! ```text
//! new[z] ∝ (doc[z] - g[z] + α[z]) * (word[z] - g[z] + η) / (size[z] + Vη)
//! ```
//!
//! Divided by the rest of the document's length plus Σα, the sum over z is the probability of the
//! entry's word given all other tokens. Topic sizes are those at the start of the sweep.

use std::cell::Cell;

use fearless_simd::{f32x4, prelude::*};

use super::packed::{self, ONE, Packed};
use super::tiles::Group;
use crate::simd::{
    LogSum, as_vectors, as_vectors_mut, four_rows, four_sums, row, unrolled, weighted_sum,
};
use crate::topics::table::{Layout, Table};

/// Groups are weighed, then scored, then committed in batches of about this many vectors, so that
/// the CPU can overlap their long chains of sums and divisions.
const BATCH_VECTORS: usize = 24;

/// What holds for a whole sweep.
pub struct Rule {
    /// Three rows: α, η, and 1 / (size + Vη). Their zero padding keeps all other padding empty.
    pub by_topic: Table,
    pub alpha_total: f64,
    /// How much of an entry is left out: one token, or nothing at the start.
    pub left_out: f32,
    pub count_alpha_draws: bool,
    pub count_eta_draws: bool,
}

impl Rule {
    pub fn layout(&self) -> Layout {
        self.by_topic.layout
    }

    pub fn alpha(&self) -> &[f32] {
        self.by_topic.rows(0..1)
    }

    pub fn eta(&self) -> &[f32] {
        self.by_topic.rows(1..2)
    }

    fn scales(&self) -> &[f32] {
        self.by_topic.rows(2..3)
    }
}

pub struct Rows<'a> {
    pub counts: &'a mut [f32],
    /// What to read, if not `counts`.
    pub frozen: Option<&'a mut [f32]>,
}

impl Rows<'_> {
    pub fn reborrow(&mut self) -> Rows<'_> {
        Rows {
            counts: self.counts,
            frozen: self.frozen.as_deref_mut(),
        }
    }
}

pub struct Tile<'a> {
    pub groups: &'a [Group],
    pub responsibilities: Option<&'a mut [f32]>,
    pub documents: Rows<'a>,
    pub words: Rows<'a>,
}

impl Tile<'_> {
    /// Returns the sum over entries of the count times the log of the summed weights.
    #[inline(always)]
    pub fn renew<S: Simd>(self, simd: S, rule: &Rule) -> f64 {
        let vectors = rule.layout().vectors::<S>();
        if self.responsibilities.is_some() {
            unrolled!(vectors => self.renew_with::<S, true>(simd, vectors, rule))
        } else {
            unrolled!(vectors => self.renew_with::<S, false>(simd, vectors, rule))
        }
    }

    #[inline(always)]
    fn renew_with<S: Simd, const STORED: bool>(self, simd: S, vectors: usize, rule: &Rule) -> f64 {
        let kernel = Kernel::<S, STORED> {
            simd,
            vectors,
            alpha: &as_vectors(simd, rule.alpha())[..vectors],
            scales: &as_vectors(simd, rule.scales())[..vectors],
            eta: S::f32s::splat(simd, rule.eta()[0]),
            left_out: rule.left_out,
            documents: Side::new(simd, self.documents),
            words: Side::new(simd, self.words),
        };
        let stored = self.responsibilities.map(|all| as_vectors_mut(simd, all));
        kernel.renew(self.groups, stored.unwrap_or_default().as_chunks_mut().0)
    }
}

/// Counts as cells, since a group's rows may coincide and `source` may be `target`.
struct Side<'a, S: Simd> {
    source: &'a [Cell<S::f32s>],
    target: &'a [Cell<S::f32s>],
}

impl<'a, S: Simd> Side<'a, S> {
    #[inline(always)]
    fn new(simd: S, rows: Rows<'a>) -> Self {
        let cells = |rows| Cell::from_mut(as_vectors_mut(simd, rows)).as_slice_of_cells();
        let target = cells(rows.counts);
        Self {
            source: rows.frozen.map_or(target, cells),
            target,
        }
    }
}

/// One vector of topics for each of a group's entries.
type Four<S> = [<S as Simd>::f32s; 4];

struct Kernel<'a, S: Simd, const STORED: bool> {
    simd: S,
    vectors: usize,
    alpha: &'a [S::f32s],
    scales: &'a [S::f32s],
    eta: S::f32s,
    left_out: f32,
    documents: Side<'a, S>,
    words: Side<'a, S>,
}

impl<S: Simd, const STORED: bool> Kernel<'_, S, STORED> {
    #[inline(always)]
    fn renew(&self, groups: &[Group], stored: &mut [Packed<S>]) -> f64 {
        let Self { simd, vectors, .. } = *self;
        let zero = S::f32s::splat(simd, 0.0);
        let batch_size = BATCH_VECTORS.div_ceil(vectors);
        let mut weights = vec![[zero; 4]; batch_size * vectors];
        let mut sums = [f32x4::splat(simd, 0.0); BATCH_VECTORS];
        let mut pending = vec![zero; vectors];
        let mut likelihood = LogSum::new();
        let part = |index: usize| index * vectors..(index + 1) * vectors;
        let stored_part = |index: usize| if STORED { part(index) } else { 0..0 };

        for first in (0..groups.len()).step_by(batch_size) {
            let batch = &groups[first..groups.len().min(first + batch_size)];
            for (i, group) in batch.iter().enumerate() {
                let stored = &stored[stored_part(first + i)];
                sums[i] = self.weigh(group, stored, &mut weights[part(i)]);
            }
            for (group, sums) in batch.iter().zip(&mut sums) {
                likelihood.add(f32x4::load_array(simd, group.counts), *sums);
                *sums = sums.recip();
            }
            for (i, group) in batch.iter().enumerate() {
                let stored = &mut stored[stored_part(first + i)];
                self.commit(group, stored, &weights[part(i)], sums[i], &mut pending);
                let next = groups.get(first + i + 1);
                if group.has_one_word() && next.is_none_or(|next| next.words != group.words) {
                    let word = row(self.words.target, group.words[0], vectors);
                    for (count, change) in word.iter().zip(&mut pending) {
                        count.set(count.get() + std::mem::replace(change, zero));
                    }
                }
            }
        }
        likelihood.total(simd)
    }

    /// Sets `weights` to the new responsibilities before scaling, and returns their sums.
    #[inline(always)]
    fn weigh(&self, group: &Group, stored: &[Packed<S>], weights: &mut [Four<S>]) -> f32x4<S> {
        let Self {
            simd,
            vectors,
            alpha,
            scales,
            eta,
            ..
        } = *self;
        let zero = S::f32s::splat(simd, 0.0);
        let documents = four_rows(self.documents.source, group.documents, vectors);
        let words = four_rows(self.words.source, group.words, vectors);
        let old_totals = if STORED {
            f32x4::splat(simd, ONE)
        } else {
            // Estimate what was not stored by the same formula, with nothing left out.
            let mut sums = [zero; 4];
            for v in 0..vectors {
                for i in 0..4 {
                    weights[v][i] =
                        (documents[i][v].get() + alpha[v]) * (words[i][v].get() + eta) * scales[v];
                    sums[i] += weights[v][i];
                }
            }
            four_sums(simd, sums)
        };
        let removed = -f32x4::load_array(simd, group.counts).min(self.left_out) / old_totals;
        let mut sums = [zero; 4];
        for v in 0..vectors {
            let old = if STORED {
                packed::unpack::<S>(stored[v])
            } else {
                weights[v]
            };
            let (alpha, scale) = (alpha[v], scales[v]);
            for i in 0..4 {
                let document = old[i].mul_add(removed[i], documents[i][v].get()).max(zero) + alpha;
                let word = old[i]
                    .mul_add(removed[i], words[i][v].get())
                    .max(zero)
                    .mul_add(scale, eta * scale);
                weights[v][i] = document * word;
                sums[i] += weights[v][i];
            }
        }
        four_sums(simd, sums)
    }

    /// Adds the change in a group's responsibilities to the counts.
    ///
    /// A frequent word's changes gather in `pending`: one by one, they would be lost to rounding.
    #[inline(always)]
    fn commit(
        &self,
        group: &Group,
        stored: &mut [Packed<S>],
        weights: &[Four<S>],
        normalisers: f32x4<S>,
        pending: &mut [S::f32s],
    ) {
        let vectors = self.vectors;
        let pending = &mut pending[..vectors];
        let documents = four_rows(self.documents.target, group.documents, vectors);
        let words = four_rows(self.words.target, group.words, vectors);
        let (normalisers, counts) = (
            normalisers * ONE,
            f32x4::load_array(self.simd, group.counts) / ONE,
        );
        let has_one_word = group.has_one_word();
        for v in 0..vectors {
            let mut changes = weights[v];
            for i in 0..4 {
                changes[i] *= normalisers[i];
            }
            if STORED {
                changes = packed::replace::<S>(&mut stored[v], changes);
            }
            for i in 0..4 {
                documents[i][v].set(changes[i].mul_add(counts[i], documents[i][v].get()));
            }
            if has_one_word {
                pending[v] += weighted_sum::<S>(changes, counts);
            } else {
                for i in 0..4 {
                    words[i][v].set(changes[i].mul_add(counts[i], words[i][v].get()));
                }
            }
        }
    }
}
