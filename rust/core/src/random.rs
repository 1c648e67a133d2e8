//! Random streams that belong to a row of the data, never to a thread.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub struct Stream(Xoshiro256PlusPlus);

impl Stream {
    pub fn new(seed: u64, row: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(mix(seed, row)))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform on (0, 1].
    pub fn uniform(&mut self) -> f32 {
        ((self.bits() >> 40) + 1) as f32 / (1 << 24) as f32
    }

    /// An index, drawn in proportion to the weights of which these are the running totals.
    pub fn choose(&mut self, running_totals: &[f64]) -> usize {
        let fraction = ((self.bits() >> 11) + 1) as f64 / (1_u64 << 53) as f64;
        let target = fraction * running_totals[running_totals.len() - 1];
        running_totals.partition_point(|&total| total < target)
    }

    /// The number of heads in `tosses` tosses of a fair coin.
    pub fn heads(&mut self, tosses: u32) -> u32 {
        let whole_words: u32 = (0..tosses / 64).map(|_| self.bits().count_ones()).sum();
        whole_words + (self.bits() & ((1 << (tosses % 64)) - 1)).count_ones()
    }
}

/// Folds `value` into `hash`, identically on every platform and in every release.
pub fn mix(hash: u64, value: u64) -> u64 {
    rand_xoshiro::SplitMix64::seed_from_u64(hash.rotate_left(23) ^ value).next_u64()
}
