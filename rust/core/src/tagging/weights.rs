//! A linear model: each feature adds a weight for every tag to a few consecutive positions.

use super::keys::KeyMap;
use crate::error::{Error, Result};

/// The weights or the scores of eight tags.
pub type Lanes = [i16; 8];

/// Positions have this many rows of scores before them and after them, for features to spill into.
pub const MARGIN: usize = 4;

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
    pub cells: Vec<Lanes>,
    /// Where each feature's cells start, and how many it has.
    places: KeyMap<(u32, u32)>,
}

impl Weights {
    pub fn new(n_tags: usize) -> Self {
        Self {
            stride: n_tags.div_ceil(8),
            cells: Vec::new(),
            places: KeyMap::default(),
        }
    }

    /// Empty for a feature that has no weights.
    #[inline(always)]
    pub fn get(&self, key: u64) -> &[Lanes] {
        self.places.get(&key).map_or(&[], |&(start, length)| {
            &self.cells[start as usize..][..length as usize]
        })
    }

    /// The position among all weights of a feature's first. It gets `rows` of zeros if it is new.
    pub fn place(&mut self, key: u64, rows: usize) -> usize {
        let &mut (start, _) = self.places.entry(key).or_insert_with(|| {
            let (start, length) = (self.cells.len(), rows * self.stride);
            self.cells.resize(start + length, [0; 8]);
            (start as u32, length as u32)
        });
        8 * start as usize
    }

    /// Replaces `scores` with a row for each of `n_positions`, between margins.
    #[inline(always)]
    pub fn score(&self, features: &[Feature], n_positions: usize, scores: &mut Vec<Lanes>) {
        scores.clear();
        scores.resize((n_positions + 2 * MARGIN) * self.stride, [0; 8]);
        for feature in features {
            add(
                &mut scores[feature.first as usize * self.stride..],
                self.get(feature.key),
            );
        }
    }

    /// For each feature in order of key: the key, its numbers of cells and of weights that are not
    /// zero, and the position and value of each of those. All are little-endian; the key has 64
    /// bits and the rest 16.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut keys: Vec<_> = self.places.keys().copied().collect();
        keys.sort_unstable();
        let mut bytes = Vec::new();
        for key in keys {
            let cells = self.get(key);
            let nonzero = (0_u16..)
                .zip(cells.as_flattened())
                .filter(|&(_, &weight)| weight != 0);
            let Some((last, _)) = nonzero.clone().last() else {
                continue;
            };
            bytes.extend(key.to_le_bytes());
            bytes.extend(
                [last / 8 + 1, nonzero.clone().count() as u16]
                    .map(u16::to_le_bytes)
                    .as_flattened(),
            );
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
            let (length, count) = (
                u16::from_le_bytes(take(&mut bytes)?),
                u16::from_le_bytes(take(&mut bytes)?),
            );
            let start = self.cells.len();
            self.places
                .insert(key, (start.try_into().ok()?, length.into()));
            self.cells.resize(start + usize::from(length), [0; 8]);
            for _ in 0..count {
                let position = usize::from(u16::from_le_bytes(take(&mut bytes)?));
                *self.cells[start..].as_flattened_mut().get_mut(position)? =
                    i16::from_le_bytes(take(&mut bytes)?);
            }
        }
        Some(self)
    }
}

#[inline(always)]
pub fn add(scores: &mut [Lanes], weights: &[Lanes]) {
    for (scores, weights) in scores.iter_mut().zip(weights) {
        *scores = std::array::from_fn(|lane| scores[lane].saturating_add(weights[lane]));
    }
}
