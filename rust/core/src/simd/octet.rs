//! Eight `f64` side by side, whatever the instruction set, with their `exp`, `ln` and transpose.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{f64x8, prelude::*};

const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// Adding this rounds a number to a whole one, and leaves that in the low bits.
pub(crate) const ROUNDER: f64 = (3_u64 << 51) as f64;

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Octet(pub [f64; 8]);

impl Octet {
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; 8])
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: f64x8<S>) {
        vector.store_array(&mut self.0);
    }
}

/// For x up to 700, to about one unit in the last place. Below -700 the result is zero.
///
/// With x = n ln 2 + r, exp x is 2^n times a series in r.
#[inline(always)]
pub(crate) fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const LOWEST: f64 = -700.0;
    // ln 2 in two parts, of which the first is short enough to multiply exactly.
    const HEAD: f64 = 0.693_145_751_953_125;
    const TAIL: f64 = 1.428_606_820_309_417_3e-6;
    let clamped = x.max(LOWEST);
    let rounded = clamped.mul_add(LOG2_E, ROUNDER);
    let n = rounded - ROUNDER;
    let r = n.mul_add(-TAIL, n.mul_add(-HEAD, clamped));
    // Even and odd powers are summed apart, which halves the wait for the result.
    let square = r * r;
    let mut even = f64x8::splat(x.simd, 1.0 / 479_001_600.0);
    let mut odd = f64x8::splat(x.simd, 1.0 / 39_916_800.0);
    for (for_even, for_odd) in [
        (3_628_800, 362_880),
        (40_320, 5040),
        (720, 120),
        (24, 6),
        (2, 1),
    ] {
        even = even.mul_add(square, 1.0 / f64::from(for_even));
        odd = odd.mul_add(square, 1.0 / f64::from(for_odd));
    }
    let series = even.mul_add(r, odd).mul_add(r, 1.0);
    let result = f64x8::from_bits(series.to_bits() + (rounded.to_bits() << MANTISSA_BITS));
    x.simd_ge(LOWEST).select(result, f64x8::splat(x.simd, 0.0))
}

/// For zero and normal positive numbers, to about two units in the last place.
///
/// With x = m 2^e and m within √2 of one, ln x = e ln 2 + 2 artanh((m - 1) / (m + 1)).
#[inline(always)]
pub(crate) fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const BIAS: f64 = (f64::MAX_EXP - 1) as f64;
    let one = 1_f64.to_bits();
    let biased = (x.to_bits() + (one - FRAC_1_SQRT_2.to_bits())) >> MANTISSA_BITS;
    let mantissa = f64x8::from_bits(x.to_bits() - (biased << MANTISSA_BITS) + one);
    let exponent = f64x8::from_bits(biased + ROUNDER.to_bits()) - (ROUNDER + BIAS);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let square = s * s;
    let mut series = f64x8::splat(x.simd, 2.0 / 19.0);
    for odd in [17, 15, 13, 11, 9, 7, 5, 3, 1] {
        series = series.mul_add(square, 2.0 / f64::from(odd));
    }
    let of_zero = f64x8::splat(x.simd, f64::NEG_INFINITY);
    x.simd_gt(0.0)
        .select(exponent.mul_add(LN_2, s * series), of_zero)
}

#[inline(always)]
pub(crate) fn transpose<S: Simd>(square: &mut [f64x8<S>; 8]) {
    for _ in 0..3 {
        let rows = *square;
        for i in 0..4 {
            (square[2 * i], square[2 * i + 1]) = rows[i].interleave(rows[i + 4]);
        }
    }
}

/// Lane k of vector i is number i in row `rows[k]` of `table`.
#[inline(always)]
pub(crate) fn look_up<S: Simd>(simd: S, table: &[Octet], rows: &[u64; 8]) -> [f64x8<S>; 8] {
    let mut square = [f64x8::splat(simd, 0.0); 8];
    for (vector, &row) in square.iter_mut().zip(rows) {
        *vector = table[row as u32 as usize].load(simd);
    }
    transpose(&mut square);
    square
}

/// For whole numbers from zero to 2³², which end up in the low half of each result.
#[inline(always)]
pub(crate) fn indices<S: Simd>(x: f64x8<S>) -> [u64; 8] {
    (x + ROUNDER).to_bits().to_array()
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    #[test]
    fn exp_and_ln_agree_with_the_standard_library() {
        for level in [Level::baseline(), Level::new()] {
            let exp_of = |x| dispatch!(level, simd => exp(f64x8::splat(simd, x))[0]);
            let ln_of = |x| dispatch!(level, simd => ln(f64x8::splat(simd, x))[0]);
            for x in (-70_000..70_000).map(|step| f64::from(step) / 100.0) {
                let power = x.exp();
                assert!((exp_of(x) / power - 1.0).abs() < 5e-16, "exp {x}");
                assert!(
                    (ln_of(power) - power.ln()).abs() <= 5e-16 * x.abs(),
                    "ln {power}"
                );
            }
            assert_eq!(exp_of(f64::NEG_INFINITY), 0.0);
            assert_eq!(ln_of(0.0), f64::NEG_INFINITY);
        }
    }
}
