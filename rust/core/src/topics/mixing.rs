//! The E-step of one row, fused so that no responsibility is ever stored.
//!
//! The model gives a count `n[j]` the probability `p[j] = sum_z own[z] * others[j][z]`, so topic z
//! expects `own[z] * sum_j n[j] / p[j] * others[j][z]` of the row's counts. The formula is
//! symmetric: `own` may be a document and `others` the words, or the other way round.

use fearless_simd::{f32x4, prelude::*};

use crate::simd::{LogSum, four_rows, four_sums, weighted_sum};
use crate::sparse::Row;

/// Sets `expected` to the row's counts by topic, and adds `sum_j n[j] ln p[j]` to `likelihood`.
#[inline(always)]
pub fn expect_row<S: Simd>(
    simd: S,
    row: Row,
    own: &[S::f32s],
    others: &[S::f32s],
    expected: &mut [S::f32s],
    mut likelihood: Option<&mut LogSum>,
) {
    let vectors = own.len();
    let expected = &mut expected[..vectors];
    let zero = S::f32s::splat(simd, 0.0);
    expected.fill(zero);
    // Four entries at a time share one division and one pass over `own` and `expected`.
    for first in (0..row.columns.len()).step_by(4) {
        let (columns, counts) = four_entries(row, first);
        let counts = f32x4::load_array(simd, counts);
        let others = four_rows(others, columns, vectors);
        let mut products = [zero; 4];
        for v in 0..vectors {
            for i in 0..4 {
                products[i] = others[i][v].mul_add(own[v], products[i]);
            }
        }
        let probabilities = four_sums(simd, products);
        if let Some(likelihood) = &mut likelihood {
            likelihood.add(counts, probabilities);
        }
        let ratios = counts / probabilities;
        for v in 0..vectors {
            expected[v] += weighted_sum::<S>(
                [others[0][v], others[1][v], others[2][v], others[3][v]],
                ratios,
            );
        }
    }
    for (expected, &own) in expected.iter_mut().zip(own) {
        *expected *= own;
    }
}

/// The entries from `first` on; past the end, the last one again with a count of zero.
#[inline(always)]
fn four_entries(row: Row, first: usize) -> ([u32; 4], [f32; 4]) {
    let (columns, values) = (&row.columns[first..], &row.values[first..]);
    if let (Some(columns), Some(values)) = (columns.first_chunk(), values.first_chunk()) {
        return (*columns, *values);
    }
    let mut four = ([0; 4], [0.0; 4]);
    for i in 0..4 {
        let at = i.min(columns.len() - 1);
        (four.0[i], four.1[i]) = (columns[at], values[at] * f32::from(at == i));
    }
    four
}
