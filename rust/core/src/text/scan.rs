//! Finds the words between spaces, 64 bytes at a time.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

/// Replaces `edges` with the start and end of every word, and pads `text` with spaces.
pub fn find_words(text: &mut Vec<u8>, edges: &mut Vec<usize>) {
    // The padding ends the last word, and lets the dictionary read past it.
    text.resize((text.len() + 16).next_multiple_of(64), b' ');
    edges.clear();
    let mut was_in_word = 0;
    for (index, block) in text.chunks_exact(64).enumerate() {
        // Wider vectors would not help: the time goes into walking the bits.
        let in_word = dispatch!(Level::baseline(), simd => !u8x64::from_slice(simd, block).simd_eq(b' ').to_bitmask());
        let mut changes = in_word ^ (in_word << 1 | was_in_word);
        was_in_word = in_word >> 63;
        edges.extend((0..changes.count_ones()).map(|_| {
            let edge = 64 * index + changes.trailing_zeros() as usize;
            changes &= changes - 1;
            edge
        }));
    }
}
