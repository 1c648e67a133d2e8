"""A solver of the core with its documents in memory, and the reading of its result."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from latens._types import Floats
from latens.topics._base import Attributes
from latens.topics._starts import Start
from latens.topics._task import Task

Table: TypeAlias = NDArray[np.float32]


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
