//! Special functions in vector lanes.

use fearless_simd::{f32x4, prelude::*};

const QUEUE: usize = 64;
const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// A running sum of `weight * ln(value)`, held in `f64`.
///
/// Terms queue up, because one logarithm is a long chain of steps that would stall its caller.
pub(crate) struct LogSum {
    weights: [[f32; 4]; QUEUE],
    values: [[f32; 4]; QUEUE],
    queued: usize,
    sum: f64,
}

impl LogSum {
    pub fn new() -> Self {
        Self {
            weights: [[0.0; 4]; QUEUE],
            values: [[1.0; 4]; QUEUE],
            queued: 0,
            sum: 0.0,
        }
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, weights: f32x4<S>, values: f32x4<S>) {
        self.weights[self.queued % QUEUE] = weights.to_array();
        self.values[self.queued % QUEUE] = values.to_array();
        self.queued += 1;
        if self.queued == QUEUE {
            self.total(weights.simd);
        }
    }

    #[inline(always)]
    pub fn total<S: Simd>(&mut self, simd: S) -> f64 {
        self.weights[self.queued..].fill([0.0; 4]);
        let weights = self.weights.as_flattened().chunks_exact(S::f32s::LEN);
        let values = self.values.as_flattened().chunks_exact(S::f32s::LEN);
        let pairs = weights.zip(values).map(
            #[inline(always)]
            |(weights, values)| {
                (
                    S::f32s::from_slice(simd, weights),
                    S::f32s::from_slice(simd, values),
                )
            },
        );
        self.sum += weighted_logs(simd, pairs);
        self.queued = 0;
        self.sum
    }
}

/// The sum of `weight * ln(value)` over all lanes of all pairs.
#[inline(always)]
pub(crate) fn weighted_logs<S: Simd>(
    simd: S,
    pairs: impl Iterator<Item = (S::f32s, S::f32s)>,
) -> f64 {
    let mut sums = S::f64s::splat(simd, 0.0);
    for (weights, values) in pairs {
        let (low, high) = (weights * ln::<S>(values)).widen();
        sums += low + high;
    }
    sums.reduce_sum()
}

/// The natural logarithm of positive numbers, to about two units in the last place.
///
/// With x = m 2^e and m within √2 of one, ln x = e ln 2 + 2 artanh((m - 1) / (m + 1)).
#[inline(always)]
pub(crate) fn ln<S: Simd>(x: S::f32s) -> S::f32s {
    let bits: S::i32s = x.bitcast();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let mantissa: S::f32s = (bits - (exponent << MANTISSA_BITS)).bitcast();
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let square = s * s;
    let series = square
        .mul_add(2.0 / 7.0, 2.0 / 5.0)
        .mul_add(square, 2.0 / 3.0)
        .mul_add(square, 2.0);
    exponent
        .to_float::<S::f32s>()
        .mul_add(std::f32::consts::LN_2, s * series)
}

/// Replaces each x with exp(x - largest), but no less than 1e-15, and returns the largest.
#[inline(always)]
pub(crate) fn exponentiate<S: Simd>(row: &mut [S::f32s]) -> f32 {
    const LOG_FLOOR: f32 = -34.5;
    let mut largest = row[0];
    for &vector in &*row {
        largest = largest.max(vector);
    }
    let largest = largest.reduce_max();
    for vector in row {
        *vector = exp::<S>((*vector - largest).max(LOG_FLOOR));
    }
    largest
}

/// For x of modest size. With x = n ln 2 + r, exp x is 2^n times a short series in r.
#[inline(always)]
fn exp<S: Simd>(x: S::f32s) -> S::f32s {
    // Adding this rounds to a whole number, and leaves that in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let rounded = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let r = (rounded - ROUNDER).mul_add(-std::f32::consts::LN_2, x);
    let mut series = r.mul_add(1.0 / 720.0, 1.0 / 120.0);
    for coefficient in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(r, coefficient);
    }
    S::f32s::from_bits(series.to_bits() + (rounded.to_bits() << MANTISSA_BITS))
}

/// The digamma function ψ of positive numbers, to about 1e-6.
///
/// Three steps of ψ(x) = ψ(x + 1) - 1/x reach the range of the asymptotic series.
#[inline(always)]
pub(crate) fn digamma<S: Simd>(x: S::f32s) -> S::f32s {
    let shifted = x + 3.0;
    // Beyond this the steps are negligible, and their common denominator would overflow.
    let x = x.min(1e9);
    let steps = (x.mul_add(3.0, 6.0)).mul_add(x, 2.0) / (x * (x + 1.0) * (x + 2.0));
    ln::<S>(shifted) - log_less_digamma::<S>(shifted.recip()) - steps
}

/// ln y - ψ(y), from 1/y, for y from three up.
#[inline(always)]
fn log_less_digamma<S: Simd>(inverse: S::f32s) -> S::f32s {
    let square = inverse * inverse;
    let series = square
        .mul_add(1.0 / 252.0, -1.0 / 120.0)
        .mul_add(square, 1.0 / 12.0);
    inverse.mul_add(0.5, series * square)
}

/// ln Γ(x) - x ψ(x) + x, which is small although its terms are large, and so is summed directly.
#[inline(always)]
pub(crate) fn gamma_remainder<S: Simd>(x: S::f32s) -> S::f32s {
    // ln(2π) / 2 + 1/2 from Stirling's series, and -2 from the three steps.
    const CONSTANT: f32 = -0.581_061_5;
    let (shifted, inverse) = (x + 3.0, (x + 3.0).recip());
    let square = inverse * inverse;
    let series = square
        .mul_add(1.0 / 210.0, -1.0 / 90.0)
        .mul_add(square, 1.0 / 6.0)
        * inverse;
    let ratios = (x * inverse) * ((x + 1.0) * inverse) * ((x + 2.0) * inverse);
    let steps =
        x / (x + 1.0) + x / (x + 2.0) - ln::<S>(ratios) - log_less_digamma::<S>(inverse) * 3.0;
    ln::<S>(shifted).mul_add(-0.5, series + steps + CONSTANT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    #[test]
    fn digamma_follows_the_harmonic_numbers() {
        fn scalar_digamma<S: Simd>(simd: S, x: f32) -> f32 {
            digamma::<S>(S::f32s::splat(simd, x))[0]
        }
        let mut exact = -0.577_215_664_901_532_9;
        for n in 1..2000_u16 {
            let found = dispatch!(Level::new(), simd => scalar_digamma(simd, f32::from(n)));
            assert!((f64::from(found) - exact).abs() < 2e-6, "digamma {n}");
            exact += f64::from(n).recip();
        }
    }

    #[test]
    fn the_gamma_remainder_follows_the_factorials() {
        fn scalar_remainder<S: Simd>(simd: S, x: f32) -> f32 {
            gamma_remainder::<S>(S::f32s::splat(simd, x))[0]
        }
        let (mut log_gamma, mut digamma) = (0.0, -0.577_215_664_901_532_9);
        for n in (1..2000).map(f64::from) {
            let found = dispatch!(Level::new(), simd => scalar_remainder(simd, n as f32));
            assert!(
                (f64::from(found) - (log_gamma - n * digamma + n)).abs() < 2e-6,
                "{n}"
            );
            (log_gamma, digamma) = (log_gamma + n.ln(), digamma + n.recip());
        }
    }

    #[test]
    fn exp_agrees_with_the_standard_library() {
        fn scalar_exp<S: Simd>(simd: S, x: f32) -> f32 {
            exp::<S>(S::f32s::splat(simd, x))[0]
        }
        for level in [Level::baseline(), Level::new()] {
            for x in (-35_000..=0_i32).map(|step| step as f32 / 1000.0) {
                let found = dispatch!(level, simd => scalar_exp(simd, x));
                assert!(
                    (f64::from(found) / f64::from(x).exp() - 1.0).abs() < 2e-6,
                    "exp {x}"
                );
            }
        }
    }

    #[test]
    fn ln_agrees_with_the_standard_library() {
        fn scalar_ln<S: Simd>(simd: S, x: f32) -> f32 {
            ln::<S>(S::f32s::splat(simd, x))[0]
        }
        for level in [Level::baseline(), Level::new()] {
            for step in -80_000..80_000 {
                let x = (f64::from(step) / 1000.0).exp() as f32;
                let found = dispatch!(level, simd => scalar_ln(simd, x));
                let exact = f64::from(x).ln();
                assert!(
                    (f64::from(found) - exact).abs() <= 3e-7 * exact.abs(),
                    "ln {x}"
                );
            }
        }
    }
}
