//! Which tags may follow which, and where the weights of those transitions lie.

use super::features::Template;
use super::weights::Weights;
use crate::error::{Result, require};

pub const MAX_TAGS: usize = 512;
/// The tags that the search handles at once.
pub const LANES: usize = 32;
/// Stands for the tags before a sentence.
const EDGE: u16 = MAX_TAGS as u16;

/// The two tags before `index`, the last in the low half.
pub fn history(tags: &[u16], index: usize) -> u32 {
    let back = |steps| index.checked_sub(steps).map_or(EDGE, |index| tags[index]);
    u32::from(back(2)) << 16 | u32::from(back(1))
}

/// The keys of the transitions out of the last tag, and out of the last two.
pub fn keys(history: u32) -> [u64; 2] {
    [1 << 32 | u64::from(history as u16), history.into()].map(|value| Template::History.key(value))
}

/// Each tag from `first` on, with each key of its history.
pub fn moves(tags: &[u16], first: usize) -> impl Iterator<Item = (u64, u16)> {
    (first..tags.len()).flat_map(move |i| keys(history(tags, i)).map(|key| (key, tags[i])))
}

pub struct Transitions {
    pub(super) n_tags: usize,
    /// How many times `LANES` it takes to hold every tag.
    pub(super) width: usize,
    /// Whether some tags cannot follow others.
    pub(super) is_constrained: bool,
    /// After each tag, and after the start: the most that each next tag can score, and the same
    /// for the last position.
    ceilings: Vec<i16>,
    /// For each history, the positions of its two rows of weights.
    rows: Vec<[u32; 2]>,
}

impl Transitions {
    /// In `forbidden` pairs, `n_tags` stands for either edge of the sentence.
    pub fn new(n_tags: usize, forbidden: &[(usize, usize)]) -> Result<Self> {
        require(
            (1..=MAX_TAGS).contains(&n_tags),
            "A tagger needs from 1 to 512 different tags.",
        )?;
        let mut is_allowed = vec![vec![true; n_tags + 1]; n_tags + 1];
        for &(first, second) in forbidden {
            require(first.max(second) <= n_tags, "There is no such tag.")?;
            is_allowed[first][second] = false;
        }
        let (width, mut ceilings) = (n_tags.div_ceil(LANES), Vec::new());
        for (after, is_last) in is_allowed
            .iter()
            .flat_map(|after| [(after, false), (after, true)])
        {
            let may_come =
                |tag: usize| tag < n_tags && after[tag] && (!is_last || is_allowed[tag][n_tags]);
            require(
                (0..n_tags).any(may_come),
                "Some tag can be followed by none.",
            )?;
            ceilings.extend(
                (0..width * LANES).map(|tag| if may_come(tag) { i16::MAX } else { i16::MIN }),
            );
        }
        Ok(Self {
            n_tags,
            width,
            is_constrained: !forbidden.is_empty(),
            ceilings,
            rows: Vec::new(),
        })
    }

    /// Looks up every history once. Those without weights get the row of zeros.
    pub(super) fn locate(&mut self, weights: &Weights) {
        let tags = || (0..self.n_tags as u16).chain([EDGE]);
        let histories =
            tags().flat_map(|earlier| tags().map(move |last| history(&[earlier, last], 2)));
        self.rows = histories
            .map(|history| keys(history).map(|key| weights.position(key)))
            .collect();
    }

    #[inline(always)]
    pub(super) fn after(&self, history: u32, is_last: bool) -> ([usize; 2], &[i16]) {
        let [earlier, last] =
            [history >> 16, history & 0xffff].map(|tag| (tag as usize).min(self.n_tags));
        let rows = self.rows[earlier * (self.n_tags + 1) + last].map(|row| row as usize);
        (
            rows,
            &self.ceilings[(2 * last + usize::from(is_last)) * self.width * LANES..],
        )
    }
}
