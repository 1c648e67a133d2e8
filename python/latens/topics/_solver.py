"""A solver of the core with its documents, which are in memory or in shards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from latens import _core
from latens._shards import Shard, Tally
from latens._types import Floats
from latens.topics._base import Attributes
from latens.topics._sharded_counts import Rows, ShardedCounts
from latens.topics._starts import Start
from latens.topics._task import Task

Table: TypeAlias = NDArray[np.float32]

DOCUMENTS, WORDS = 0, 1
# A word's count is shared among the topics in this many units. The sums have room for twice that.
UNITS_A_WORD = 2**31
# E-steps that bring a shard's documents from nothing to about where the others are.
CATCHING_UP = 8


def solver_for(task: Task, kind: Any, pseudo_counts: Floats | None, *settings: Any) -> "Solver":
    """`kind` is the class in the core, and `settings` are the last of its arguments."""
    is_sharded = isinstance(task.counts, ShardedCounts)
    return (ShardedSolver if is_sharded else Solver)(task, kind, pseudo_counts, settings)


class Solver:
    """M-steps go straight to `core`."""

    def __init__(
        self, task: Task, kind: Any, pseudo_counts: Floats | None, settings: tuple[Any, ...]
    ) -> None:
        self._task, self._settings = task, settings
        self.core = kind(
            task.counts.in_memory, task.n_topics, pseudo_counts, task.threads, *settings
        )

    def start(self, start: Start) -> Any:
        return self.core.start(start)

    def expect(self, *arguments: Any) -> tuple[float, Sequence[float] | Floats]:
        """The objective, and the statistics that have one value a topic."""
        found: tuple[float, list[float]] = self.core.expect(*arguments)
        return found

    def tables(self) -> Iterator[Table]:
        return map(self.core.table, range(self.core.n_tables))

    def restore(self, tables: Iterator[Table]) -> None:
        for index in range(self.core.n_tables):
            self.core.set_table(index, next(tables))

    def close(self) -> None:
        """Frees what the garbage collector would not."""

    def read(self, order: Sequence[int], alpha: Floats | None, eta: float) -> tuple[Floats, Floats]:
        """The probabilities of the documents in memory and of the words, one column a topic."""
        word_topic = np.empty((self._task.counts.n_words, self._task.n_topics))
        self.core.export_words(order, eta, word_topic)
        return self._documents(order, alpha), word_topic

    def export(
        self, alpha: Floats | None = None, eta: float = 0, *, reorder: bool = True
    ) -> tuple[list[int], Attributes]:
        """The topics by falling share of the corpus, and the parameters in that order.

        `alpha` and `eta` are for tables of counts, to which the priors have yet to be added.
        """
        task, sizes = self._task, self._topic_sizes(alpha)
        order = np.argsort(-sizes, kind="stable").tolist() if reorder else [*range(task.n_topics)]
        doc_topic, word_topic = self.read(order, alpha, eta)
        return order, ({"doc_topic_": doc_topic} if len(doc_topic) else {}) | {
            "topic_word_": word_topic.T,
            "topic_prob_": sizes[order] / sizes.sum(),
            "word_prob_": task.counts.word_totals / task.counts.word_totals.sum(),
            "seed_topics_": [order.index(topic) for topic in range(len(task.seed_words))],
        }

    def _documents(self, order: Sequence[int], alpha: Floats | None) -> Floats:
        doc_topic = np.empty((self._task.counts.in_memory.n_documents, len(order)))
        self.core.export_documents(order, [0] * len(order) if alpha is None else alpha, doc_topic)
        return doc_topic

    def _topic_sizes(self, alpha: Floats | None) -> Floats:
        doc_topic = self._documents(range(self._task.n_topics), alpha)
        # Not a matrix product, whose rounding would depend on the BLAS's threads.
        sizes: Floats = np.einsum(
            "d,dk->k", self._task.counts.in_memory.document_lengths, doc_topic
        )
        return sizes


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
        if self.packed not in shard:
            rows: Rows = shard["rows"]
            packed = self._solver(rows.counts, shard).packed()
            shard[self.packed] = packed, rows.words, rows.counts.n_documents
        packed, words, n_documents = shard[self.packed]
        is_kept = self.kind != self.forgetful
        if self.state in shard:
            documents, passes = shard[self.state], 1
        else:
            n_topics = self.words.shape[1]
            documents = np.full((n_documents, n_topics), 1 / n_topics, np.float32)
            passes = 1 + self.catching_up * is_kept
        for _ in range(passes):
            solver = self._solver(packed, shard)
            solver.set_table(DOCUMENTS, documents)
            solver.set_table(WORDS, self.words, words)
            objective, by_topic = solver.expect(*self.arguments)
            solver.renew_documents()
            documents = solver.table(DOCUMENTS)
        if is_kept:
            shard[self.state] = documents
        with tally.borrowed_table() as sums:
            solver.add_to_sums(words, self.units, sums)
        return np.array([objective, *by_topic])

    def _solver(self, documents: Any, shard: Shard) -> Any:
        kind = getattr(_core, self.kind)
        return kind(documents, self.words.shape[1], None, shard.threads, *self.settings)


class SolverProblem:
    """What the problems of the topic models share: a solver, and state that can be saved."""

    # The attributes that last from an M-step to the next E-step.
    _lasting: ClassVar[tuple[str, ...]] = ()
    _solver: Solver

    def snapshot(self) -> tuple[Any, Iterator[Table]]:
        return {name: getattr(self, name) for name in self._lasting}, self._solver.tables()

    def restore(self, state: Any, tables: Iterator[Table]) -> None:
        vars(self).update({name: state[name] for name in self._lasting})
        self._solver.restore(tables)

    def close(self) -> None:
        self._solver.close()


def _read_state(name: str, shard: Shard) -> Table:
    return shard[name] if name in shard else np.zeros(0, np.float32)


def _write_state(name: str, table: Table, shard: Shard) -> None:
    shard[name] = table
