//! A linear model: each feature adds a weight for every tag to a few consecutive positions.

use fearless_simd::{dispatch, i16x8, prelude::*};

use super::table::Table;
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::simd::Level;

/// The weights or the scores of eight tags.
pub type Lanes = [i16; 8];

/// Positions have this many rows of scores before them and after them, for features to spill into.
pub const MARGIN: usize = 4;
const MAX_ROWS: usize = 10;

#[derive(Clone, Copy)]
pub struct Feature {
    pub key: u64,
    /// The rows of scores that it adds to.
    pub first: u32,
    pub rows: u32,
}

impl Feature {
    /// For the positions from `back` before `position` to `ahead` after it.
    #[inline(always)]
    pub fn around(key: u64, position: isize, back: usize, ahead: usize) -> Self {
        Self {
            key,
            first: (position + (MARGIN - back) as isize) as u32,
            rows: (back + 1 + ahead) as u32,
        }
    }
}

pub struct Weights {
    /// The `Lanes` in one row.
    pub stride: usize,
    /// Rows of zeros, then each feature's rows, then zeros to read beyond the last.
    cells: Buffer<Lanes>,
    used: usize,
    /// Where each feature's cells start, and how many it has.
    places: Table<[u32; 2]>,
}

impl Weights {
    pub fn new(n_tags: usize) -> Self {
        let stride = n_tags.div_ceil(8);
        Self {
            stride,
            cells: Buffer::of_length(2 * MAX_ROWS * stride),
            used: MAX_ROWS * stride,
            places: Table::with_capacity(0),
        }
    }

    #[inline(always)]
    pub fn cells(&self) -> &[Lanes] {
        &self.cells
    }

    pub fn values_mut(&mut self) -> &mut [i16] {
        self.cells[..self.used].as_flattened_mut()
    }

    /// Empty for a feature that has no weights.
    #[inline(always)]
    pub fn get(&self, key: u64) -> &[Lanes] {
        let [start, length] = self.places.reader().get(key);
        &self.cells[start as usize..][..length as usize]
    }

    /// The position among all values of a feature's first, or else of a row of zeros.
    pub fn position(&self, key: u64) -> u32 {
        8 * self.places.reader().get(key)[0]
    }

    /// The same, but a feature that is new gets `rows` of its own.
    pub fn place(&mut self, key: u64, rows: usize) -> usize {
        let place = self.places.entry(key);
        if place[1] == 0 {
            // What fills whole cache lines begins at one.
            self.used = self
                .used
                .next_multiple_of(if (rows * self.stride).is_multiple_of(4) {
                    4
                } else {
                    1
                });
            *place = [self.used, rows * self.stride].map(|number| number as u32);
            self.used += rows * self.stride;
            if self.used + MAX_ROWS * self.stride > self.cells.len() {
                self.cells = self.cells.resized(2 * self.used);
            }
        }
        8 * place[0] as usize
    }

    /// Replaces `scores` with a row for each of `n_positions`, between margins.
    pub fn score(&self, features: &[Feature], n_positions: usize, scores: &mut Vec<Lanes>) {
        const BATCH: usize = 64;
        scores.clear();
        scores.resize((n_positions + 2 * MARGIN) * self.stride, [0; 8]);
        let (cells, stride, places) = (self.cells(), self.stride, self.places.reader());
        let scores = &mut scores[..];
        // Each stage is a loop of its own, so that no cache miss waits for another: see `table`.
        let mut batch = [Feature {
            key: 0,
            first: 0,
            rows: 0,
        }; BATCH];
        dispatch!(Level::baseline(), simd => for features in features.chunks(BATCH) {
            let mut count = 0;
            for &feature in features {
                batch[count % BATCH] = feature;
                count += usize::from(places.may_have(feature.key));
            }
            let (batch, mut starts) = (&batch[..count], [0; BATCH]);
            starts.iter_mut().zip(batch).for_each(|(start, feature)| *start = places.get(feature.key)[0]);
            let rows = batch.iter().zip(&starts).map(|(feature, &start)| &cells[start as usize..][..feature.rows as usize * stride]);
            std::hint::black_box(rows.clone().fold(0, |bits, rows| bits ^ rows[0][0] ^ rows[rows.len() - 1][0]));
            for (feature, weights) in batch.iter().zip(rows) {
                for (scores, weights) in scores[feature.first as usize * stride..].iter_mut().zip(weights) {
                    let sums = i16x8::load_array_ref(simd, scores).saturating_add(i16x8::load_array_ref(simd, weights));
                    sums.store_array(scores);
                }
            }
        });
    }

    /// For each feature with any weights, in order of key: the key, its numbers of rows and of
    /// weights that are not zero, and the position and value of each of those. All are
    /// little-endian; the key has 64 bits and the rest 16.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut keys: Vec<_> = self.places.iter().map(|(key, _)| key).collect();
        keys.sort_unstable();
        let mut bytes = Vec::new();
        for key in keys {
            let cells = self.get(key);
            let nonzero = (0_u16..)
                .zip(cells.as_flattened())
                .filter(|&(_, &weight)| weight != 0);
            let sizes =
                [cells.len() / self.stride, nonzero.clone().count()].map(|size| size as u16);
            if sizes[1] == 0 {
                continue;
            }
            bytes.extend(key.to_le_bytes());
            bytes.extend(sizes.map(u16::to_le_bytes).as_flattened());
            for (position, weight) in nonzero {
                bytes.extend([position.to_le_bytes(), weight.to_le_bytes()].as_flattened());
            }
        }
        bytes
    }

    pub fn from_bytes(n_tags: usize, bytes: &[u8]) -> Result<Self> {
        Self::new(n_tags)
            .read(bytes)
            .ok_or_else(|| Error::Invalid("The weights are damaged".to_owned()))
    }

    fn read(mut self, mut bytes: &[u8]) -> Option<Self> {
        fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
            bytes.split_off(..N)?.try_into().ok()
        }
        while !bytes.is_empty() {
            let key = u64::from_le_bytes(take(&mut bytes)?);
            let rows = Some(u16::from_le_bytes(take(&mut bytes)?))
                .filter(|rows| (1..=MAX_ROWS as u16).contains(rows))?;
            let first = self.place(key, rows.into());
            for _ in 0..u16::from_le_bytes(take(&mut bytes)?) {
                let position = usize::from(u16::from_le_bytes(take(&mut bytes)?));
                *self.values_mut().get_mut(first + position)? =
                    i16::from_le_bytes(take(&mut bytes)?);
            }
        }
        Some(self)
    }
}
