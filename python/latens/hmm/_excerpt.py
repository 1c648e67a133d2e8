"""Part of the data, and guesses at its hidden states.

States can differ in their values, in the mix of values over a stretch of time, or in what comes
next. No one guess finds all three, so the restarts take turns.
"""

import copy

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from latens._types import Floats, Integers
from latens.hmm._clustering import choose, k_means
from latens.hmm._sequences import Matrix, Sequences, blocks

STRETCHES, SHORTEST_STRETCH = 16, 256
MAX_VALUES = 1 << 23
MAX_CODES = 64
LLOYD_STEPS = 8


class Excerpt:
    """Evenly spaced stretches of the data, or all if it is small, and steps of known state."""

    def __init__(self, sequences: Sequences, n_states: int) -> None:
        values, known, self.n_states = sequences.values, sequences.states, n_states
        size = min(max(4096, 128 * n_states), max(MAX_VALUES // values.shape[1], 4 * STRETCHES))
        labelled = None if known is None else _labelled_rows(known, n_states, size)
        rows, self.lengths, self.progress = spread_rows(sequences, size, labelled)
        self.values: Floats = values[rows].astype(np.float64)
        self.known = np.full(len(rows), -1)
        if known is not None:
            self.known = np.nan_to_num(known[rows, 0], nan=-1).astype(np.int64)

    def knowing(self, states: Integers) -> "Excerpt":
        """This excerpt, with more of its states taken as known."""
        excerpt = copy.copy(self)
        excerpt.known = self._with_known(states)
        return excerpt

    def in_order(self, random: np.random.Generator | None) -> Integers:
        """Each sequence passes through the states in order, at an even pace or a random one."""
        n = self.n_states
        shares = np.full(n, 1 / n) if random is None else random.dirichlet(np.full(n, 2))
        return self._with_known(np.searchsorted(shares.cumsum()[:-1], self.progress, "right"))

    def by_value(self, points: Floats, random: np.random.Generator, *, settle: bool) -> Integers:
        steps = LLOYD_STEPS if settle else 0
        return self._with_known(k_means(points, self.n_states, random, steps, self.known))

    def by_neighbourhood(self, codes: Integers, random: np.random.Generator) -> Integers:
        """Steps go together if the same codes are common around them."""
        longest = min(max(np.median(self.lengths) / 2, 4), 100)
        width = int(np.exp(random.uniform(np.log(min(8, longest)), np.log(longest)))) | 1
        shares = uniform_filter1d(np.eye(codes.max() + 1)[codes], width, axis=0)
        return self.by_value(np.sqrt(shares.clip(0)), random, settle=True)

    def by_context(self, codes: Integers, random: np.random.Generator) -> Integers:
        """Codes go together if the same codes come before and after them."""
        pairs = np.zeros((codes.max() + 1,) * 2)
        np.add.at(pairs, (codes[:-1], codes[1:]), 1)
        contexts = np.hstack([pairs, pairs.T])
        contexts /= contexts.sum(axis=1, keepdims=True).clip(1)
        return self.by_value(np.sqrt(contexts)[codes], random, settle=True)

    def by_chance(self, symbols: Integers, random: np.random.Generator) -> Integers:
        """Each symbol leans to some states."""
        distinct, positions = np.unique(symbols, return_inverse=True)
        leanings = random.dirichlet(np.full(self.n_states, 0.5), len(distinct))
        return self._with_known(choose(leanings, positions, random))

    def of_points(
        self, points: Floats, attempt: int, random: np.random.Generator, n_mix: int = 1
    ) -> Integers:
        """The guess for this attempt, for observations that are points in space."""
        if attempt % 3 != 1:
            return self.by_value(points, random, settle=attempt % 2 == 0)
        n_codes = min(max(8, 2 * self.n_states * n_mix), MAX_CODES)
        codes = k_means(points, n_codes, random, 2)
        by_context = n_mix > 1 and attempt % 2 == 0
        return (self.by_context if by_context else self.by_neighbourhood)(codes, random)

    def of_symbols(self, attempt: int, random: np.random.Generator) -> Integers:
        """The guess for this attempt, for observations that are symbols."""
        symbols = np.nan_to_num(self.values[:, 0], nan=-1).astype(np.int64)
        if attempt % 3 == 2:
            return self.by_chance(symbols, random)
        _, positions, counts = np.unique(symbols, return_inverse=True, return_counts=True)
        ranks = np.argsort(np.argsort(-counts, kind="stable"))
        codes = np.minimum(ranks, MAX_CODES - 1)[positions]
        return (self.by_context if attempt % 3 else self.by_neighbourhood)(codes, random)

    def _with_known(self, states: Integers) -> Integers:
        return np.where(self.known >= 0, self.known, states)


def spread_rows(
    sequences: Sequences, size: int, others: Integers | None = None
) -> tuple[Integers, NDArray[np.uintp], Floats]:
    """About `size` rows in evenly spaced stretches, and the `others`.

    With them come the lengths of their unbroken runs, and how far each is through its sequence.
    """
    n_steps, lengths = len(sequences.values), sequences.lengths
    n_stretches = min(max(size // SHORTEST_STRETCH, 1), STRETCHES)
    firsts = np.linspace(0, n_steps - size // n_stretches, n_stretches).astype(np.int64)
    rows = (
        np.arange(n_steps)
        if n_steps <= size
        else (firsts[:, None] + np.arange(size // n_stretches)).ravel()
    )
    rows = rows if others is None else np.union1d(rows, others)
    ends = np.array([n_steps]) if lengths is None else np.cumsum(lengths, dtype=np.int64)
    sequence = np.searchsorted(ends, rows, side="right")
    begins = np.r_[0, ends][sequence]
    is_cut = (np.diff(rows) != 1) | (np.diff(sequence) != 0)
    runs = np.diff(np.r_[0, np.flatnonzero(is_cut) + 1, len(rows)]).astype(np.uintp)
    return rows, runs, (rows - begins) / (ends[sequence] - begins)


def _labelled_rows(known: Matrix, n_states: int, most: int) -> Integers:
    """Up to about `most` rows whose state is known, among them one of every such state."""
    examples, samples = np.full(n_states, -1), []
    for first, block in blocks(known):
        rows = np.flatnonzero(block[:, 0] >= 0)
        examples[block[rows, 0].astype(np.int64)] = first + rows
        samples.append(first + rows[:: len(rows) // most + 1])
    sample = np.concatenate(samples)
    return np.concatenate([examples[examples >= 0], sample[:: len(sample) // most + 1]])
