//! The recurrence: next[j] = sum_i message[i] * emission[i] * a[i][j] / peak.
//!
//! `peak` is the largest message[i] * emission[i], and is recorded as the row's scale. Going
//! backward is the same with the matrix transposed. Viterbi's sums of logarithms need no scaling.

use fearless_simd::{f64x8, prelude::*};

use super::arithmetic::{Arithmetic, specialised};
use super::grids::{Lattice, peak, reserve};
use super::matrix::Matrix;
use crate::simd::Level;
use crate::simd::octet::Octet;

pub(super) struct Sweep<'a> {
    pub level: Level,
    pub arithmetic: Arithmetic,
    pub matrix: &'a Matrix,
    pub emissions: &'a Lattice,
    pub messages: &'a mut Lattice,
    pub spare: &'a mut Vec<Octet>,
}

impl Sweep<'_> {
    /// Advances every lane from the message in row `from` to that in row `to`.
    pub fn abreast(&mut self, from: usize, to: usize) {
        let (level, arithmetic, n) = (self.level, self.arithmetic, self.matrix.n);
        if n <= 4 && arithmetic != Arithmetic::Logarithmic {
            specialised!(level, arithmetic, simd => match n {
                1 => self.in_registers::<_, 1>(simd, arithmetic, from, to),
                2 => self.in_registers::<_, 2>(simd, arithmetic, from, to),
                3 => self.in_registers::<_, 3>(simd, arithmetic, from, to),
                _ => self.in_registers::<_, 4>(simd, arithmetic, from, to),
            }; Scaled Viterbi);
        } else {
            let mut spare = std::mem::take(self.spare);
            reserve(&mut spare, 2 * n);
            let (message, weighted) = spare[..2 * n].split_at_mut(n);
            specialised!(level, arithmetic, simd => {
                self.advance(simd, arithmetic, from, to, message, weighted);
            });
            *self.spare = spare;
        }
    }

    #[inline(always)]
    fn in_registers<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        arithmetic: Arithmetic,
        from: usize,
        to: usize,
    ) {
        let (mut message, mut weighted) = ([Octet::default(); N], [Octet::default(); N]);
        self.advance(simd, arithmetic, from, to, &mut message, &mut weighted);
    }

    #[inline(always)]
    fn advance<S: Simd>(
        &mut self,
        simd: S,
        arithmetic: Arithmetic,
        from: usize,
        to: usize,
        message: &mut [Octet],
        weighted: &mut [Octet],
    ) {
        let n = message.len();
        let (matrix, emissions) = (self.matrix, &self.emissions.cells[..]);
        let (cells, scales) = (&mut self.messages.cells[..], &mut self.messages.scales[..]);
        copy(simd, &cells[from * n..][..n], message);
        for (row, next) in links(from, to) {
            for ((out, message), emission) in weighted
                .iter_mut()
                .zip(&*message)
                .zip(&emissions[row * n..][..n])
            {
                out.store(arithmetic.times(message.load(simd), emission.load(simd)));
            }
            let (scale, factor) = scale_and_factor(arithmetic, peak(simd, weighted));
            scales[row].store(scale);
            matrix.times_eight(arithmetic, weighted, factor, message);
            copy(simd, message, &mut cells[next * n..][..n]);
        }
    }

    /// Advances one `message`, with its states in the lanes: for a piece that cannot start before
    /// the one ahead of it has ended. Each row of emissions in `rows` becomes that row's message.
    pub fn alone(
        &mut self,
        lane: usize,
        (from, to): (usize, usize),
        message: &mut [Octet],
        rows: &mut [Octet],
    ) {
        let (arithmetic, matrix, width) = (self.arithmetic, self.matrix, message.len());
        reserve(self.spare, width);
        let (weighted, scales) = (&mut self.spare[..width], &mut self.messages.scales[..]);
        specialised!(self.level, arithmetic, simd => for (row, _) in links(from, to) {
            let cells = &mut rows[row * width..][..width];
            for ((out, message), cell) in weighted.iter_mut().zip(&*message).zip(cells) {
                out.store(arithmetic.times(message.load(simd), cell.load(simd)));
                cell.store(message.load(simd));
            }
            let peak = f64x8::splat(simd, peak(simd, weighted).reduce_max());
            let (scale, factor) = scale_and_factor(arithmetic, peak);
            scales[row].0[lane] = scale[0];
            matrix.times_one(arithmetic, weighted, factor, message);
        });
        rows[to * width..][..width].copy_from_slice(message);
    }
}

#[inline(always)]
fn scale_and_factor<S: Simd>(arithmetic: Arithmetic, peak: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    match arithmetic {
        // Adding -0.0 changes no number, so the compiler leaves it out.
        Arithmetic::Viterbi => (f64x8::splat(peak.simd, 0.0), f64x8::splat(peak.simd, -0.0)),
        _ => (peak, arithmetic.inverse(peak)),
    }
}

/// Each row with the next one, on the way from `from` to `to`.
#[inline(always)]
fn links(from: usize, to: usize) -> impl Iterator<Item = (usize, usize)> {
    let stride = if from < to { 1 } else { -1 };
    (0..from.abs_diff(to) as isize).map(move |i| {
        let row = from.wrapping_add_signed(i * stride);
        (row, row.wrapping_add_signed(stride))
    })
}

#[inline(always)]
fn copy<S: Simd>(simd: S, from: &[Octet], to: &mut [Octet]) {
    for (to, from) in to.iter_mut().zip(from) {
        to.store(from.load(simd));
    }
}
