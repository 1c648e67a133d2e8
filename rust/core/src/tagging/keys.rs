//! Words and features as 64-bit hashes. Model files hold these, so they must never change.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

pub type KeyMap<V> = HashMap<u64, V, BuildHasherDefault<AlreadyMixed>>;

/// The key of `first` followed by `second`: the two halves of a wide product, combined.
#[inline(always)]
pub fn join(first: u64, second: u64) -> u64 {
    let product =
        u128::from(first ^ 0x9e37_79b9_7f4a_7c15) * u128::from(second ^ 0xd1b5_4a32_d192_ed03);
    product as u64 ^ (product >> 64) as u64
}

#[derive(Default)]
pub struct AlreadyMixed(u64);

impl Hasher for AlreadyMixed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes
            .iter()
            .fold(self.0, |key, &byte| join(key, byte.into()));
    }

    #[inline(always)]
    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}
