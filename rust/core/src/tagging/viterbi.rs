//! The best path through a sparse lattice, whose nodes are added in order.
//!
//! A node keeps only its best way in. What a node stands for is the caller's business.

use std::hint::select_unpredictable;

/// A way into a node, with the score of the best path that comes that way.
#[derive(Clone, Copy)]
pub struct Way {
    pub score: i64,
    from: u32,
}

impl Way {
    /// Worse than any real way, with room left to add to it.
    pub const NONE: Self = Self {
        score: i64::MIN / 2,
        from: 0,
    };

    #[inline(always)]
    pub fn plus(self, score: i64) -> Self {
        Self {
            score: self.score + score,
            ..self
        }
    }

    /// The better of the two, or the first if they tie.
    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        let is_better = other.score > self.score;
        Self {
            score: select_unpredictable(is_better, other.score, self.score),
            from: select_unpredictable(is_better, other.from, self.from),
        }
    }
}

#[derive(Clone, Copy)]
struct Node {
    score: i64,
    from: u32,
    label: u32,
}

#[derive(Default)]
pub struct Viterbi {
    nodes: Vec<Node>,
}

impl Viterbi {
    /// Leaves one node, number 0, at which every path begins.
    pub fn restart(&mut self, label: u32) {
        self.nodes.clear();
        self.nodes.push(Node {
            score: 0,
            from: 0,
            label,
        });
    }

    #[inline(always)]
    pub fn n_nodes(&self) -> usize {
        self.nodes.len()
    }

    #[inline(always)]
    pub fn label(&self, node: usize) -> u32 {
        self.nodes[node].label
    }

    /// The way out of the node `from` along an arc with this `score`.
    #[inline(always)]
    pub fn way(&self, from: usize, score: i64) -> Way {
        Way {
            score: self.nodes[from].score + score,
            from: from as u32,
        }
    }

    /// Adds a node, and returns the way out of it.
    #[inline(always)]
    pub fn push(&mut self, best: Way, label: u32) -> Way {
        let from = self.nodes.len() as u32;
        self.nodes.push(Node {
            score: best.score,
            from: best.from,
            label,
        });
        Way { from, ..best }
    }

    /// The labels on the best path that ends with `last`, from the end back to after the start.
    #[inline(always)]
    pub fn labels_back_from(&self, last: Way) -> impl Iterator<Item = u32> {
        let mut next = last.from;
        std::iter::from_fn(move || {
            let node = (next != 0).then(|| self.nodes[next as usize])?;
            next = node.from;
            Some(node.label)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;

    /// For each node, the arcs into it as (from, score).
    type Arcs = Vec<Vec<(usize, i64)>>;

    fn every_score(arcs: &Arcs, node: usize) -> Vec<i64> {
        let through = |&(from, score): &(usize, i64)| {
            every_score(arcs, from).into_iter().map(move |s| s + score)
        };
        if node == 0 {
            vec![0]
        } else {
            arcs[node].iter().flat_map(through).collect()
        }
    }

    #[test]
    fn it_finds_the_best_of_all_paths() {
        for seed in 0..300 {
            let mut random = Stream::new(seed, 0);
            let mut arcs: Arcs = vec![Vec::new(); 10];
            let mut viterbi = Viterbi::default();
            viterbi.restart(0);
            for (node, arcs) in arcs.iter_mut().enumerate().skip(1) {
                let sure = random.bits() as usize % node;
                let sources: Vec<_> = (0..node)
                    .filter(|&from| from == sure || random.uniform() < 0.4)
                    .collect();
                arcs.extend(
                    sources
                        .into_iter()
                        .map(|from| (from, random.bits() as i64 % 9)),
                );
                let ways = arcs.iter().map(|&(from, score)| viterbi.way(from, score));
                viterbi.push(ways.fold(Way::NONE, Way::or), node as u32);
            }
            let last = viterbi.way(9, 0);
            let path: Vec<_> = viterbi
                .labels_back_from(last)
                .chain([0])
                .map(|node| node as usize)
                .collect();
            let score_of =
                |step: &[usize]| arcs[step[0]].iter().find(|arc| arc.0 == step[1]).unwrap().1;
            assert_eq!(Some(last.score), every_score(&arcs, 9).into_iter().max());
            assert_eq!(last.score, path.windows(2).map(score_of).sum());
        }
    }
}
