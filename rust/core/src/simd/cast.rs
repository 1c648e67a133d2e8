//! Views aligned numbers as vectors, so that kernels index whole vectors without bounds checks.

#![expect(unsafe_code, reason = "fearless_simd has no slice casts")]

use fearless_simd::prelude::*;

/// How many vectors `numbers` are. Panics unless they are aligned, whole vectors.
#[inline(always)]
fn length<S: Simd>(numbers: &[f32]) -> usize {
    assert_eq!(size_of::<S::f32s>(), S::f32s::LEN * size_of::<f32>());
    assert!(numbers.as_ptr().cast::<S::f32s>().is_aligned());
    assert!(numbers.len().is_multiple_of(S::f32s::LEN));
    numbers.len() / S::f32s::LEN
}

#[inline(always)]
pub(crate) fn as_vectors<S: Simd>(_: S, numbers: &[f32]) -> &[S::f32s] {
    // SAFETY: `length` checks alignment, and that a vector is its lanes and nothing more. Any bits
    // are valid lanes. A vector also stands for CPU support, which the argument `S` proves.
    unsafe { std::slice::from_raw_parts(numbers.as_ptr().cast(), length::<S>(numbers)) }
}

#[inline(always)]
pub(crate) fn as_vectors_mut<S: Simd>(_: S, numbers: &mut [f32]) -> &mut [S::f32s] {
    let length = length::<S>(numbers);
    // SAFETY: as in `as_vectors`; and the lanes written back are valid `f32`.
    unsafe { std::slice::from_raw_parts_mut(numbers.as_mut_ptr().cast(), length) }
}
