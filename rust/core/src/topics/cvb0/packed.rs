//! Responsibilities in 16-bit fixed point, two to a lane, which halves memory and its traffic.

use fearless_simd::prelude::*;

/// The value of a responsibility of one.
pub const ONE: f32 = 32768.0;
/// Adding this to a smaller number rounds it, and leaves the integer in the low bits.
const ROUNDER: f32 = (1 << 23) as f32;

/// The 32-bit cells that hold one topic of a group.
pub const CELLS: usize = 2;

/// One vector of topics for each of a group's four entries. Only the bits of the lanes matter.
pub type Packed<S> = [<S as Simd>::f32s; CELLS];

#[inline(always)]
pub fn unpack<S: Simd>(packed: Packed<S>) -> [S::f32s; 4] {
    let (a, b) = (packed[0].to_bits(), packed[1].to_bits());
    [
        (a & 0xffff).cast_signed().to_float(),
        (a >> 16).cast_signed().to_float(),
        (b & 0xffff).cast_signed().to_float(),
        (b >> 16).cast_signed().to_float(),
    ]
}

/// Replaces `packed` with `values`, rounded, and returns how much each of them changed.
#[inline(always)]
pub fn replace<S: Simd>(packed: &mut Packed<S>, values: [S::f32s; 4]) -> [S::f32s; 4] {
    let mut changes = unpack::<S>(*packed);
    for pair in 0..CELLS {
        let (low, high) = (values[2 * pair] + ROUNDER, values[2 * pair + 1] + ROUNDER);
        packed[pair] = S::f32s::from_bits((low.to_bits() & 0xffff) | (high.to_bits() << 16));
        changes[2 * pair] = (low - ROUNDER) - changes[2 * pair];
        changes[2 * pair + 1] = (high - ROUNDER) - changes[2 * pair + 1];
    }
    changes
}
