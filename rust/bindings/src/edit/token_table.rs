//! Python objects by their hash. In a table that is filled and read at once, as for two short
//! lists, plain probing is faster than hashbrown, whose wide loads wait for its narrow stores.

use latens_core::error::Result;
use latens_core::room::room_for;
use pyo3::prelude::*;

const FEWEST_SLOTS: usize = 128;

#[derive(Default)]
pub struct TokenTable {
    /// Positions in `tokens`, counted from 1, with their symbols. At least half are 0 and empty.
    slots: Vec<(u32, u32)>,
    tokens: Vec<(u64, Py<PyAny>)>,
}

impl TokenTable {
    /// Those tokens, each with its symbol.
    #[inline(always)]
    pub fn with_hash(&self, hash: u64) -> impl Iterator<Item = (&Py<PyAny>, u32)> {
        let mask = self.slots.len().wrapping_sub(1);
        (self.home(hash)..)
            .map_while(move |slot| self.slots.get(slot & mask).filter(|slot| slot.0 != 0))
            .map(|&(position, symbol)| (&self.tokens[position as usize - 1], symbol))
            .filter(move |(known, _)| known.0 == hash)
            .map(|((_, token), symbol)| (token, symbol))
    }

    #[inline(always)]
    pub fn insert(&mut self, hash: u64, token: Py<PyAny>, symbol: u32) -> Result<()> {
        if 2 * self.tokens.len() >= self.slots.len() {
            self.grow()?;
        }
        self.tokens.push((hash, token));
        self.place(hash, (self.tokens.len() as u32, symbol));
        Ok(())
    }

    fn grow(&mut self) -> Result<()> {
        let n_slots = (2 * self.slots.len()).max(FEWEST_SLOTS);
        room_for(n_slots, 16)?;
        self.tokens.reserve(n_slots / 2 - self.tokens.len());
        let old = std::mem::replace(&mut self.slots, vec![(0, 0); n_slots]);
        for slot in old.into_iter().filter(|slot| slot.0 != 0) {
            self.place(self.tokens[slot.0 as usize - 1].0, slot);
        }
        Ok(())
    }

    #[inline(always)]
    fn place(&mut self, hash: u64, content: (u32, u32)) {
        let (mut slot, mask) = (self.home(hash), self.slots.len() - 1);
        while self.slots[slot & mask].0 != 0 {
            slot += 1;
        }
        self.slots[slot & mask] = content;
    }

    /// Python's hash needs mixing, since a small integer is its own.
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        let mixed = hash.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((u128::from(mixed) * self.slots.len() as u128) >> 64) as usize
    }
}
