//! Cuts sequences into pieces, groups pieces into bundles of eight, and bundles into tasks.
//!
//! Where a cut can change a result by rounding, it depends on the sequence's own length alone.

use std::ops::Range;

use super::chain::Direction;

/// A sequence of at least this many steps is long: it is cut, and fills the lanes by itself.
const LONG: usize = 1024;

/// Rows `0..=links` of a lane. Row `links` is also the first of the next piece, if there is one.
#[derive(Clone, Copy, Default)]
pub(super) struct Piece {
    pub sequence: usize,
    pub start: usize,
    pub links: usize,
    /// How many links of the sequence lie on each side of the piece.
    pub before: usize,
    pub after: usize,
}

impl Piece {
    pub fn whole(sequence: usize, steps: Range<usize>) -> Self {
        Self {
            sequence,
            start: steps.start,
            links: steps.len() - 1,
            before: 0,
            after: 0,
        }
    }

    pub fn opens(&self) -> bool {
        self.before == 0
    }

    pub fn closes(&self) -> bool {
        self.after == 0
    }

    /// How many rows are this piece's own to report.
    pub fn n_steps(&self) -> usize {
        self.links + usize::from(self.closes())
    }

    pub fn end(&self) -> usize {
        self.start + self.links
    }

    /// The part that has these of the links.
    pub fn part(&self, links: Range<usize>) -> Self {
        Self {
            sequence: self.sequence,
            start: self.start + links.start,
            links: links.len(),
            before: self.before + links.start,
            after: self.after + self.links - links.end,
        }
    }

    fn cut(self, links: usize) -> impl DoubleEndedIterator<Item = Self> + Send {
        let firsts = (0..self.links.max(1)).step_by(links.max(1));
        firsts.map(move |first| self.part(first..self.links.min(first + links)))
    }

    /// Up to `links` links that a sweep in `direction` passes just before this piece.
    pub fn run_up(&self, direction: Direction, links: usize) -> Self {
        let start = self.start - self.before;
        let whole = Self::whole(self.sequence, start..self.end() + self.after + 1);
        let end = self.before + self.links;
        whole.part(match direction {
            Direction::Forward => self.before.saturating_sub(links)..self.before,
            Direction::Backward => end..end + links.min(self.after),
        })
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Joints {
    /// Each piece is a whole sequence.
    #[default]
    None,
    /// The pieces are consecutive, and must give the same bits as if they were one.
    Exact,
    /// The pieces are consecutive, and their messages must meet to a tolerance.
    Close,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Bundle {
    lanes: [Piece; 8],
    count: usize,
    pub joints: Joints,
}

impl Bundle {
    pub fn new(pieces: impl Iterator<Item = Piece>, joints: Joints) -> Self {
        let mut bundle = Self {
            joints,
            ..Self::default()
        };
        for piece in pieces {
            bundle.lanes[bundle.count] = piece;
            bundle.count += 1;
        }
        bundle
    }

    pub fn consecutive(span: Piece, joints: Joints) -> Self {
        Self::new(span.cut(span.links.div_ceil(8)), joints)
    }

    #[inline(always)]
    pub fn pieces(&self) -> &[Piece] {
        &self.lanes[..self.count]
    }

    pub fn last(&self) -> &Piece {
        &self.lanes[self.count - 1]
    }

    /// The first piece is the longest.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.lanes[0].links + 1
    }

    /// A count of rows for each lane, and zero for a lane that is not in use.
    #[inline(always)]
    pub fn counts(&self, count: impl Fn(&Piece) -> usize) -> [f64; 8] {
        std::array::from_fn(|lane| self.pieces().get(lane).map_or(0, &count) as u32 as f64)
    }

    /// The steps in these rows of each lane, among its first `count` rows.
    pub fn steps(&self, rows: &Range<usize>, count: impl Fn(&Piece) -> usize) -> [Range<usize>; 8] {
        std::array::from_fn(|lane| match self.pieces().get(lane) {
            Some(piece) => {
                let end = rows.end.min(count(piece));
                piece.start + rows.start.min(end)..piece.start + end
            }
            None => 0..0,
        })
    }
}

#[derive(Clone)]
pub(super) enum Task {
    /// Short sequences that follow each other in the data.
    Short {
        sequences: Range<usize>,
        steps: Range<usize>,
    },
    /// A long sequence, or a stretch of one.
    Long(Piece),
}

impl Task {
    /// The steps that this task reports.
    pub fn steps(&self) -> Range<usize> {
        match self {
            Self::Short { steps, .. } => steps.clone(),
            Self::Long(piece) => piece.start..piece.start + piece.n_steps(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Plan<'a> {
    lengths: &'a [usize],
    n_states: usize,
    /// The links in a full bundle of consecutive pieces.
    pub span: usize,
    task_steps: usize,
}

impl<'a> Plan<'a> {
    pub fn new(lengths: &'a [usize], n_states: usize) -> Self {
        // Pieces must be long enough to forget how they began, and their lattices fit the cache.
        let span = 8 * (12288 / n_states).clamp(256, 4096);
        Self {
            lengths,
            n_states,
            span,
            task_steps: span * (n_states / 4).clamp(1, 4),
        }
    }

    /// Makes tasks large enough to outweigh the cost of merging `statistics` numbers each.
    pub fn with_statistics(self, statistics: usize) -> Self {
        let steps = (8 * statistics / self.n_states).next_multiple_of(self.span);
        Self {
            task_steps: self.task_steps.max(steps),
            ..self
        }
    }

    /// How many links to sweep for a guess at the message with which a task begins.
    pub fn run_up(&self) -> usize {
        (self.task_steps / 12).min(self.span)
    }

    pub fn tasks(self) -> impl Iterator<Item = Task> {
        let (mut sequence, mut step) = (0, 0);
        let mut stretches = None;
        std::iter::from_fn(move || {
            let (first_sequence, first_step) = (sequence, step);
            if let Some(stretch) = stretches.as_mut().and_then(Iterator::next) {
                return Some(Task::Long(stretch));
            }
            let length = *self.lengths.get(sequence)?;
            if length >= LONG {
                (sequence, step) = (sequence + 1, step + length);
                let whole = Piece::whole(first_sequence, first_step..step);
                return stretches
                    .insert(whole.cut(self.task_steps))
                    .next()
                    .map(Task::Long);
            }
            while let Some(length @ ..LONG) = self.lengths.get(sequence) {
                (sequence, step) = (sequence + 1, step + length);
                if step - first_step >= self.task_steps && (sequence - first_sequence) % 8 == 0 {
                    break;
                }
            }
            Some(Task::Short {
                sequences: first_sequence..sequence,
                steps: first_step..step,
            })
        })
    }

    /// Calls `visit` with each bundle of `task`, in an order that suits `direction`.
    pub fn bundles(&self, task: &Task, direction: Direction, mut visit: impl FnMut(&Bundle)) {
        match task {
            Task::Long(stretch) => {
                let spans = stretch.cut(self.span);
                let visit = |span| visit(&Bundle::consecutive(span, Joints::Close));
                match direction {
                    Direction::Forward => spans.for_each(visit),
                    Direction::Backward => spans.rev().for_each(visit),
                }
            }
            Task::Short { sequences, steps } => {
                for group in self.longest_first(sequences.clone(), steps.start).chunks(8) {
                    let n_steps: usize = group.iter().map(Piece::n_steps).sum();
                    let is_lonely =
                        n_steps < 3 * group[0].links && group[0].links * self.n_states > 64;
                    if is_lonely {
                        group
                            .iter()
                            .for_each(|&whole| visit(&Bundle::consecutive(whole, Joints::Exact)));
                    } else {
                        visit(&Bundle::new(group.iter().copied(), Joints::None));
                    }
                }
            }
        }
    }

    fn longest_first(&self, sequences: Range<usize>, mut step: usize) -> Vec<Piece> {
        let lengths = &self.lengths[sequences.clone()];
        if let [length] = lengths {
            return vec![Piece::whole(sequences.start, step..step + length)];
        }
        // A counting sort: `places[length]` is where the next sequence of that length goes.
        let mut places = vec![0; lengths.iter().max().map_or(0, |longest| longest + 1)];
        lengths.iter().for_each(|&length| places[length - 1] += 1);
        (1..places.len())
            .rev()
            .for_each(|length| places[length - 1] += places[length]);
        let mut sorted = vec![Piece::default(); lengths.len()];
        for (sequence, &length) in sequences.zip(lengths) {
            sorted[places[length]] = Piece::whole(sequence, step..step + length);
            places[length] += 1;
            step += length;
        }
        sorted
    }
}
