"""A solver whose documents are in shards."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from latens import _core
from latens._shards import Shard, Tally
from latens._types import Floats
from latens.topics._sharded_counts import ShardedCounts
from latens.topics._solver import Solver, Table
from latens.topics._starts import Start
from latens.topics._task import Task

DOCUMENTS, WORDS = 0, 1
# A word's count is shared among the topics in this many units. The sums have room for twice that.
UNITS_A_WORD = 2**31
# E-steps that bring a shard's documents from nothing to about where the others are.
CATCHING_UP = 8
# The most that a solver takes for a nonzero count, and for a topic of a document or word.
ENTRY_BYTES, CELL_BYTES = 24, 12


class ShardedSolver(Solver):
    """The table of words goes to the shards, and their expected counts come back."""

    def __init__(
        self, task: Task, kind: Any, pseudo_counts: Floats | None, settings: tuple[Any, ...]
    ) -> None:
        super().__init__(task, kind, pseudo_counts, settings)
        assert isinstance(task.counts, ShardedCounts)
        self._shards = task.counts.shards
        self._units = (np.maximum(task.counts.word_totals, 1e-20) / UNITS_A_WORD).astype(np.float32)
        self._packed, self._state = f"{kind.__name__} counts", f"{kind.__name__} documents"

    def start(self, start: Start) -> Any:
        self._shards.forget(self._state)
        self._is_fresh = True
        return super().start(start)

    def expect(self, *arguments: Any) -> tuple[float, Floats]:
        step = _Step(
            type(self.core).__name__,
            self._settings,
            arguments,
            self.core.table(WORDS),
            self._units,
            self._packed,
            self._state,
            0 if self._is_fresh else CATCHING_UP,
        )
        tally = self._shards.tally(step, (len(self._units), self._task.n_topics))
        self._is_fresh, self._sums = False, tally.table
        self.core.adopt_sums(self._units, self._sums)
        return float(tally.total[0]), tally.total[1:]

    def tables(self) -> Iterator[Table]:
        yield from super().tables()
        yield from self._shards.each(partial(_read_state, self._state))

    def restore(self, tables: Iterator[Table]) -> None:
        super().restore(tables)
        self._is_fresh = False
        self._shards.forget(self._state)
        for number in range(len(self._shards)):
            if len(table := next(tables)):
                self._shards.at(number, partial(_write_state, self._state, table))

    def close(self) -> None:
        self._shards.forget(self._packed, self._state)

    def _topic_sizes(self, alpha: Floats | None) -> Floats:
        sizes: Floats = np.einsum("w,wk->k", self._units, self._sums, dtype=np.float64)
        return sizes


@dataclass(frozen=True)
class _Step:
    """The E-step on one shard."""

    kind: str
    settings: tuple[Any, ...]
    arguments: tuple[Any, ...]
    words: Table
    units: Table
    packed: str
    state: str
    catching_up: int

    # A document's topic under the mixture does not depend on the last one that it had.
    forgetful: ClassVar[str] = _core.Mixture.__name__

    def __call__(self, shard: Shard, tally: Tally) -> Floats:
        solver, words = shard.held(self.state) or self._load(shard)
        solver.set_table(WORDS, self.words, words)
        objective, by_topic = solver.expect(*self.arguments)
        solver.renew_documents()
        if self.kind != self.forgetful and not shard.held(self.state):
            shard[self.state] = solver.table(DOCUMENTS)
        with tally.borrowed_table() as sums:
            solver.add_to_sums(words, self.units, sums)
        return np.array([objective, *by_topic])

    def _load(self, shard: Shard) -> tuple[Any, NDArray[np.uint32]]:
        """A solver with the shard's documents as the last E-step left them, and its words."""
        is_packed, n_topics = self.packed in shard, self.words.shape[1]
        if is_packed:
            counts, words, n_documents, n_bytes = shard[self.packed]
        else:
            counts, words, _ = shard["rows"]
            n_documents = counts.n_documents
            n_bytes = ENTRY_BYTES * counts.n_entries + CELL_BYTES * (n_topics + 16) * (
                n_documents + len(words)
            )
        solver = self._solver(counts, shard)
        is_held = shard.hold(self.state, (solver, words.copy()), n_bytes)
        if not is_packed and not is_held:
            shard[self.packed] = solver.packed(), words, n_documents, n_bytes
        if self.state in shard:
            solver.set_table(DOCUMENTS, shard[self.state])
        elif self.kind != self.forgetful:
            solver.set_table(DOCUMENTS, np.full((n_documents, n_topics), 1 / n_topics, np.float32))
            self._catch_up(solver, words)
        return solver, words

    def _catch_up(self, solver: Any, words: NDArray[np.uint32]) -> None:
        for _ in range(self.catching_up):
            solver.set_table(WORDS, self.words, words)
            solver.expect(*self.arguments)
            solver.renew_documents()
            solver.add_to_sums(words, self.units, np.zeros(self.words.shape, np.uint32))

    def _solver(self, documents: Any, shard: Shard) -> Any:
        kind = getattr(_core, self.kind)
        return kind(documents, self.words.shape[1], None, shard.threads, *self.settings)


def _read_state(name: str, shard: Shard) -> Table:
    if held := shard.held(name):
        return np.asarray(held[0].table(DOCUMENTS))
    return shard[name] if name in shard else np.zeros(0, np.float32)


def _write_state(name: str, table: Table, shard: Shard) -> None:
    shard[name] = table
