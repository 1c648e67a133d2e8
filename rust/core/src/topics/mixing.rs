//! The E-step of a mixture over sparse counts, fused so that no responsibility is ever stored.
//!
//! The model gives the count `n[i][j]` the probability `p = sum_z own[i][z] * others[j][z]`, so
//! topic z expects `own[i][z] * sum_j n[i][j] / p * others[j][z]` of row i's counts. The formula
//! is symmetric: `own` may be the documents and `others` the words, or the other way round.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x4, prelude::*};

use crate::simd::{LogSum, four_rows, four_sums, row, weighted_sum};
use crate::sparse::Row;

/// This many quads go through each stage in turn, so that the CPU can overlap their long chains
/// of sums and divisions.
const BATCH: usize = 8;

/// Four entries of one row. In a flat list of these, no branch depends on a row's length.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Quad {
    pub row: u32,
    columns: [u32; 4],
    pub counts: [f32; 4],
}

/// Appends a row's entries. The last quad is filled up with counts of zero.
pub fn push_quads(quads: &mut Vec<Quad>, row: u32, entries: Row) {
    let (columns, last_columns) = entries.columns.as_chunks();
    let (counts, last_counts) = entries.values.as_chunks();
    let whole = columns.iter().zip(counts);
    quads.extend(whole.map(|(&columns, &counts)| Quad {
        row,
        columns,
        counts,
    }));
    if let Some(&filler) = last_columns.first() {
        quads.push(Quad {
            row,
            columns: std::array::from_fn(|i| *last_columns.get(i).unwrap_or(&filler)),
            counts: std::array::from_fn(|i| *last_counts.get(i).unwrap_or(&0.0)),
        });
    }
}

/// Adds `sum_j n / p * others[j]` to each row of `factors`, and `sum n ln p` to `likelihood`.
///
/// A row's expected counts are its factors times its row of `own`. Rows are `vectors` long.
#[inline(always)]
pub fn add_factors<S: Simd>(
    simd: S,
    vectors: usize,
    quads: &[Quad],
    [own, others]: [&[S::f32s]; 2],
    factors: &mut [S::f32s],
    mut likelihood: Option<&mut LogSum>,
) {
    let mut ratios = [f32x4::splat(simd, 0.0); BATCH];
    for batch in quads.chunks(BATCH) {
        for (quad, ratios) in batch.iter().zip(&mut ratios) {
            let own = row(own, quad.row, vectors);
            let others = four_rows(others, quad.columns, vectors);
            let mut products = [S::f32s::splat(simd, 0.0); 4];
            for v in 0..vectors {
                for i in 0..4 {
                    products[i] = others[i][v].mul_add(own[v], products[i]);
                }
            }
            let counts = f32x4::load_array(simd, quad.counts);
            let probabilities = four_sums(simd, products);
            if let Some(likelihood) = &mut likelihood {
                likelihood.add(counts, probabilities);
            }
            *ratios = counts / probabilities;
        }
        for (quad, &ratios) in batch.iter().zip(&ratios) {
            add_quad(vectors, quad, ratios, others, factors);
        }
    }
}

/// Adds the sparse matrix times `others` to `sums`.
#[inline(always)]
pub fn add_products<S: Simd>(
    simd: S,
    vectors: usize,
    quads: &[Quad],
    others: &[S::f32s],
    sums: &mut [S::f32s],
) {
    for quad in quads {
        add_quad(
            vectors,
            quad,
            f32x4::load_array(simd, quad.counts),
            others,
            sums,
        );
    }
}

#[inline(always)]
fn add_quad<S: Simd>(
    vectors: usize,
    quad: &Quad,
    weights: f32x4<S>,
    others: &[S::f32s],
    sums: &mut [S::f32s],
) {
    let sums = &mut sums[quad.row as usize * vectors..][..vectors];
    let [a, b, c, d] = four_rows(others, quad.columns, vectors);
    for v in 0..vectors {
        sums[v] += weighted_sum::<S>([a[v], b[v], c[v], d[v]], weights);
    }
}
