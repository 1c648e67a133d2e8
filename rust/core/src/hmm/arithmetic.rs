//! The three ways to multiply along a path and add up over paths.
//!
//! Scaled arithmetic is the fast one. It raises each positive factor to at least `FLOOR`, so that
//! nothing underflows and a zero is always a true zero. As long as every message is zero or at
//! least `TRUSTED`, a floor changes no result by more than FLOOR / TRUSTED² of itself, which is
//! less than rounding does. Where that fails, the work is redone in logarithms.

use fearless_simd::{f64x8, prelude::*};

use crate::simd::octet::{exp, ln};

pub(super) const FLOOR: f64 = 1e-100;
pub(super) const TRUSTED: f64 = 1e-40;
const LOG_FLOOR: f64 = -230.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Arithmetic {
    #[default]
    Scaled,
    Logarithmic,
    /// Logarithms, with the largest term in place of the sum.
    Viterbi,
}

use Arithmetic::{Logarithmic, Scaled, Viterbi};

/// Like `dispatch!`, but also makes `$arithmetic` a constant, so that no kernel branches on it.
macro_rules! specialised {
    ($level:expr, $arithmetic:ident, $simd:ident => $kernel:expr) => {
        specialised!($level, $arithmetic, $simd => $kernel; Scaled Logarithmic Viterbi)
    };
    ($level:expr, $arithmetic:ident, $simd:ident => $kernel:expr; $($variant:ident)*) => {
        $(if $arithmetic == Arithmetic::$variant {
            fearless_simd::dispatch!($level, $simd => {
                let $arithmetic = Arithmetic::$variant;
                $kernel
            })
        } else)* {
            unreachable!("no kernel for this arithmetic")
        }
    };
}
pub(super) use specialised;

/// A running sum. In logarithms it stands for `value + ln(multiple)`.
#[derive(Clone, Copy)]
pub(super) struct Sum<S: Simd> {
    value: f64x8<S>,
    multiple: f64x8<S>,
}

impl Arithmetic {
    #[inline(always)]
    pub fn zero(self) -> f64 {
        if self == Scaled {
            0.0
        } else {
            f64::NEG_INFINITY
        }
    }

    #[inline(always)]
    pub fn one(self) -> f64 {
        if self == Scaled { 1.0 } else { 0.0 }
    }

    /// The size of a message at the start of any piece but a sequence's first.
    ///
    /// Between -2¹⁴ and -2¹⁵ every term rounds alike, so paths with the same factors tie exactly.
    pub fn fresh(self) -> f64 {
        if self == Viterbi {
            -16384.0
        } else {
            self.one()
        }
    }

    #[inline(always)]
    pub fn of_probability(self, probability: f64) -> f64 {
        match self {
            Scaled if probability > 0.0 => probability.max(FLOOR),
            Scaled => 0.0,
            _ => probability.ln(),
        }
    }

    /// For logarithms of at most zero.
    #[inline(always)]
    pub fn of_log<S: Simd>(self, log: f64x8<S>) -> f64x8<S> {
        match self {
            Scaled => exp(log
                .simd_eq(f64::NEG_INFINITY)
                .select(log, log.max(LOG_FLOOR))),
            _ => log,
        }
    }

    #[inline(always)]
    pub fn log<S: Simd>(self, x: f64x8<S>) -> f64x8<S> {
        if self == Scaled { ln(x) } else { x }
    }

    /// A probability so small that it may be a floor's doing comes out as zero.
    #[inline(always)]
    pub fn probability<S: Simd>(self, x: f64x8<S>) -> f64x8<S> {
        let x = if self == Scaled { x } else { exp(x) };
        x.simd_ge(TRUSTED * TRUSTED)
            .select(x, f64x8::splat(x.simd, 0.0))
    }

    #[inline(always)]
    pub fn times<S: Simd>(self, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        if self == Scaled { a * b } else { a + b }
    }

    /// In logarithms zero has a finite inverse, so that the impossible stays -∞ and is never NaN.
    #[inline(always)]
    pub fn inverse<S: Simd>(self, x: f64x8<S>) -> f64x8<S> {
        if self == Scaled {
            x.recip()
        } else {
            -x.max(f64::MIN)
        }
    }

    #[inline(always)]
    pub fn empty_sum<S: Simd>(self, simd: S) -> Sum<S> {
        let value = if self == Logarithmic {
            f64::MIN
        } else {
            self.zero()
        };
        Sum {
            value: f64x8::splat(simd, value),
            multiple: f64x8::splat(simd, 0.0),
        }
    }

    /// The same as adding a product to an empty sum, but without its exponential.
    #[inline(always)]
    pub fn sum_of_product<S: Simd>(self, a: f64x8<S>, b: f64x8<S>) -> Sum<S> {
        let (value, mut sum) = (self.times(a, b), self.empty_sum(a.simd));
        sum.multiple = value
            .simd_gt(sum.value)
            .select(f64x8::splat(a.simd, 1.0), sum.multiple);
        sum.value = if self == Logarithmic {
            sum.value.max(value)
        } else {
            value
        };
        sum
    }

    #[inline(always)]
    pub fn add_product<S: Simd>(self, sum: &mut Sum<S>, a: f64x8<S>, b: f64x8<S>) {
        match self {
            Scaled => sum.value = a.mul_add(b, sum.value),
            Viterbi => sum.value = sum.value.max(a + b),
            Logarithmic => {
                let lead = a + b - sum.value;
                let ratio = exp(-lead.abs());
                let rebased = sum.multiple.mul_add(ratio, 1.0);
                sum.multiple = lead.simd_gt(0.0).select(rebased, sum.multiple + ratio);
                sum.value = sum.value.max(a + b);
            }
        }
    }

    #[inline(always)]
    pub fn total<S: Simd>(self, sum: Sum<S>) -> f64x8<S> {
        if self == Logarithmic {
            sum.value + ln(sum.multiple)
        } else {
            sum.value
        }
    }
}
