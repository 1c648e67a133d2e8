//! Chooses the instruction set at run time, and helps kernels that are generic over it.
//!
//! A kernel is `#[inline(always)]` all the way down from `dispatch!`, or it is compiled for the
//! baseline. Each parallel task dispatches for itself.

mod cast;
mod math;
pub(crate) mod octet;

pub use fearless_simd::Level;
use fearless_simd::{f32x4, prelude::*};

use crate::error::{Error, Result};
pub(crate) use cast::{as_vectors, as_vectors_mut};
pub(crate) use math::{LogSum, digamma, exponentiate, gamma_remainder, ln, weighted_logs};

/// The names of the levels, narrowest first. NEON is the baseline of 64-bit Arm.
pub const LEVELS: [&str; 4] = ["baseline", "neon", "avx2", "avx512"];

/// The widest level that the CPU has and the environment variable `LATENS_SIMD` allows.
pub fn level() -> Result<Level> {
    let widest = Level::new();
    match std::env::var("LATENS_SIMD").unwrap_or_default().as_str() {
        "baseline" => Ok(Level::baseline()),
        #[cfg(target_arch = "x86_64")]
        "avx2" => Ok(widest.as_avx2().map_or(widest, Level::Avx2)),
        cap if cap.is_empty() || LEVELS.contains(&cap) => Ok(widest),
        cap => Err(Error::Invalid(format!(
            "LATENS_SIMD is {cap:?}. Use one of {}, or unset it.",
            LEVELS.join(", ")
        ))),
    }
}

pub fn name(level: Level) -> &'static str {
    match lanes(level) {
        16 => "avx512",
        8 => "avx2",
        _ if cfg!(target_arch = "aarch64") => "neon",
        _ => "baseline",
    }
}

/// How many `f32` fill a vector.
pub(crate) fn lanes(level: Level) -> usize {
    fn of<S: Simd>(_: S) -> usize {
        S::f32s::LEN
    }
    fearless_simd::dispatch!(level, simd => of(simd))
}

/// Evaluates `$kernel` with the row length `$vectors` made a constant if small, so loops unroll.
macro_rules! unrolled {
    ($vectors:ident => $kernel:expr) => {
        unrolled!($vectors => $kernel; 1 2 3 4)
    };
    ($vectors:ident => $kernel:expr; $($constant:literal)*) => {
        match $vectors {
            $($constant => {
                let $vectors = $constant;
                $kernel
            })*
            _ => $kernel,
        }
    };
}
pub(crate) use unrolled;

/// The sums of four vectors, as the lanes of one: far cheaper than four reductions.
#[inline(always)]
pub(crate) fn four_sums<S: Simd>(simd: S, vectors: [S::f32s; 4]) -> f32x4<S> {
    let mut quarters = [f32x4::splat(simd, 0.0); 4];
    for (quarter, vector) in quarters.iter_mut().zip(&vectors) {
        let (first, rest) = vector.as_slice().split_at(4);
        *quarter = f32x4::from_slice(simd, first);
        for block in rest.chunks_exact(4) {
            *quarter += f32x4::from_slice(simd, block);
        }
    }
    let [a, b, c, d] = quarters;
    let (ab, cd) = (
        a.unzip_low(b) + a.unzip_high(b),
        c.unzip_low(d) + c.unzip_high(d),
    );
    ab.unzip_low(cd) + ab.unzip_high(cd)
}

/// Row `index` of a matrix that is `width` wide.
#[inline(always)]
pub(crate) fn row<T>(matrix: &[T], index: u32, width: usize) -> &[T] {
    // In 32 bits nothing can overflow, which leaves one bounds check and not two.
    let width = width as u32 as usize;
    let start = index as usize * width;
    &matrix[start..start + width]
}

/// Four rows of a matrix that is `width` wide.
#[inline(always)]
pub(crate) fn four_rows<T>(matrix: &[T], [a, b, c, d]: [u32; 4], width: usize) -> [&[T]; 4] {
    [
        row(matrix, a, width),
        row(matrix, b, width),
        row(matrix, c, width),
        row(matrix, d, width),
    ]
}

#[inline(always)]
pub(crate) fn weighted_sum<S: Simd>([a, b, c, d]: [S::f32s; 4], weights: f32x4<S>) -> S::f32s {
    d.mul_add(
        weights[3],
        c.mul_add(weights[2], b.mul_add(weights[1], a * weights[0])),
    )
}

/// The numbers in a row of vectors.
#[inline(always)]
pub(crate) fn lanes_of<S: Simd>(row: &[S::f32s]) -> impl Iterator<Item = f64> {
    row.iter()
        .flat_map(|vector| vector.as_slice())
        .map(|&lane| f64::from(lane))
}

/// Transposes the square made by as many of the first vectors as there are lanes.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(square: &mut [S::f32s; 16]) {
    let half = S::f32s::LEN / 2;
    for _ in 0..S::f32s::LEN.ilog2() {
        let rows = *square;
        for i in 0..half {
            (square[2 * i], square[2 * i + 1]) = rows[i].interleave(rows[i + half]);
        }
    }
}
