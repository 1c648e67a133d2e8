//! A map from words to numbers that compares most words as two integers.

use std::ops::Range;

use foldhash::HashMap;

#[derive(Default)]
pub struct Dictionary {
    short: HashMap<(u64, u64), u32>,
    long: HashMap<Box<[u8]>, u32>,
}

impl Dictionary {
    /// Looks up `text[word]`, fastest if 16 bytes can be read from its start.
    #[inline(always)]
    pub fn get(&self, text: &[u8], word: Range<usize>) -> Option<u32> {
        match short_key(text, word.clone()) {
            Some(key) => self.short.get(&key).copied(),
            None => self.long.get(&text[word]).copied(),
        }
    }

    pub fn insert(&mut self, word: &[u8], number: u32) {
        match short_key(word, 0..word.len()) {
            Some(key) => self.short.insert(key, number),
            None => self.long.insert(word.into(), number),
        };
    }
}

/// Up to 15 bytes, then zeros, then their number.
#[inline(always)]
fn short_key(text: &[u8], word: Range<usize>) -> Option<(u64, u64)> {
    let length = word.len();
    if length > 15 {
        return None;
    }
    let bytes = text[word.start..]
        .first_chunk()
        .copied()
        .unwrap_or_else(|| {
            let mut bytes = [0; 16];
            bytes[..length].copy_from_slice(&text[word]);
            bytes
        });
    let key = u128::from_le_bytes(bytes) & ((1 << (8 * length)) - 1) | (length as u128) << 120;
    Some((key as u64, (key >> 64) as u64))
}
