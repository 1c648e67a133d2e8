//! A hash table for keys that are hashes already, made for look-ups that miss the cache.
//!
//! A key belongs in a bucket of one cache line, or if that is full in the next. Reading a bucket
//! takes no branch that is hard to foresee, so the misses of successive look-ups overlap. A
//! filter, small enough to stay in the cache, spares most misses for keys that are not there.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use bytemuck::Pod;

use crate::buffer::Buffer;

/// A key and a value of eight bytes. The key of an empty slot is zero.
type Slot = [u64; 2];
type Bucket = [Slot; 4];

pub struct Table<V> {
    buckets: Buffer<Bucket>,
    /// For each bucket, the `marks` of the keys that belong in it.
    filter: Vec<u16>,
    mask: usize,
    filled: usize,
    value: PhantomData<V>,
}

#[inline(always)]
fn marks(key: u64) -> u16 {
    1 << (key >> 60) | 1 << (key >> 56 & 15)
}

impl<V: Pod> Table<V> {
    pub fn with_capacity(entries: usize) -> Self {
        let n_buckets = (entries / 2).next_power_of_two().max(64);
        Self {
            buckets: Buffer::of_length(n_buckets),
            filter: vec![0; n_buckets],
            mask: n_buckets - 1,
            filled: 0,
            value: PhantomData,
        }
    }

    /// For loops, which would otherwise fetch these fields again and again.
    #[inline(always)]
    pub fn reader(&self) -> Reader<'_, V> {
        Reader {
            buckets: &self.buckets[..=self.mask],
            filter: &self.filter[..=self.mask],
            mask: self.mask,
            value: PhantomData,
        }
    }

    /// The value of a key, which starts as all zeros.
    pub fn entry(&mut self, key: u64) -> &mut V {
        if 2 * self.filled > 5 * self.mask {
            let mut larger = Self::with_capacity(4 * (self.mask + 1));
            self.iter()
                .for_each(|(key, value)| *larger.entry(key) = value);
            *self = larger;
        }
        self.filter[(key >> 1) as usize & self.mask] |= marks(key);
        let (slots, mut index) = (
            self.buckets.as_flattened_mut(),
            4 * ((key >> 1) as usize & self.mask),
        );
        while slots[index][0] != key | 1 && slots[index][0] != 0 {
            index = (index + 1) & (4 * self.mask + 3);
        }
        let [slot_key, value] = &mut slots[index];
        self.filled += usize::from(std::mem::replace(slot_key, key | 1) == 0);
        bytemuck::cast_mut(value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, V)> {
        let filled = self
            .buckets
            .as_flattened()
            .iter()
            .filter(|slot| slot[0] != 0);
        filled.map(|&[key, value]| (key, bytemuck::cast(value)))
    }
}

pub struct Reader<'a, V> {
    buckets: &'a [Bucket],
    filter: &'a [u16],
    mask: usize,
    value: PhantomData<V>,
}

impl<V: Pod> Reader<'_, V> {
    /// True of every key that is there, and of about one in fifteen others.
    #[inline(always)]
    pub fn may_have(&self, key: u64) -> bool {
        self.filter[(key >> 1) as usize & self.mask] & marks(key) == marks(key)
    }

    /// All zeros for a key that is not there.
    #[inline(always)]
    pub fn get(&self, key: u64) -> V {
        let mut index = (key >> 1) as usize;
        loop {
            let bucket = &self.buckets[index & self.mask];
            let value = bucket.iter().fold(0, |found, slot| {
                select_unpredictable(slot[0] == key | 1, slot[1], found)
            });
            if select_unpredictable(value == 0, bucket[3][0], 0) == 0 {
                return bytemuck::cast(value);
            }
            index += 1;
        }
    }
}

impl<V> Clone for Table<V> {
    fn clone(&self) -> Self {
        Self {
            buckets: self.buckets.resized(self.mask + 1),
            filter: self.filter.clone(),
            ..*self
        }
    }
}
