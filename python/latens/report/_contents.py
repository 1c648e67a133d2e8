"""What a report shows, as plain values."""

import itertools
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from latens._ranking import largest
from latens._training_documents import Batch, Documents
from latens._types import Floats
from latens.auto._likeness import coherences
from latens.auto._topics import stabilities
from latens.report._layout import circles
from latens.topics import LSA

if TYPE_CHECKING:
    from latens._topic_model import TopicModel

WORDS = 15
RELEVANCES = np.linspace(0, 1, 11)
DOCUMENTS = 5
EXCERPT = 400
MOST_LABELS = 40
SEARCHABLE_WORDS = 30_000
TOPICS_A_WORD = 4


def contents(model: "TopicModel", documents: Documents | None, *, quote: bool) -> dict[str, Any]:
    """Without the texts of the `documents`, only what the model itself holds."""
    terms, shares = model.vectorizer_.get_feature_names_out(), model.topic_prob_
    is_lsa = isinstance(model.model_, LSA)
    weights = np.maximum(model.topic_word_, 0)
    overall = np.maximum(shares @ weights / shares.sum(), 1e-300)
    topics: list[dict[str, Any]] = [
        {
            "share": _short(share),
            "circle": list(map(_short, circle)),
            "words": [
                [terms[word], _short(own[word]), _short(overall[word])]
                for word in _relevant(own, overall, [1.0] if is_lsa else RELEVANCES)
            ],
            "documents": [],
        }
        for share, own, circle in zip(
            shares,
            weights,
            circles(model.topic_word_ if is_lsa else np.sqrt(weights), shares),
            strict=True,
        )
    ]
    labels: list[str] = []
    if documents is not None and (matrix := documents.counts()) is not None:
        counts = sparse.csr_array(matrix)
        measures = {"coherence": coherences(weights, counts)}
        if not is_lsa and len(topics) > 1:
            measures["stability"] = stabilities(model.model_, counts)
        if not is_lsa and (labels := _commonest_labels(documents)):
            sums = documents.sum(partial(_sums_by_label, labels))
            measures["labels"] = (sums[:, 1:] / np.maximum(sums[:, :1], 1)).T
        quotes = _typical_documents(documents) if quote else [[] for _ in topics]
        for number, topic in enumerate(topics):
            topic |= {name: values[number].round(3).tolist() for name, values in measures.items()}
            topic["documents"] = quotes[number]
    return {
        "model": type(model.model_).__name__,
        "hasRelevance": not is_lsa,
        "documents": model.n_documents_,
        "terms": len(terms),
        "topics": topics,
        "labels": list(map(str, labels)),
        "search": _topics_of_words(terms, weights * shares[:, np.newaxis]),
        "trials": [row for row in getattr(model, "leaderboard_", ()) if not row.get("error")],
    }


def _short(number: float) -> float:
    return float(f"{number:.4g}")


def _relevant(weights: Floats, overall: Floats, settings: Any) -> list[int]:
    """The top words at any setting of the slider (Sievert and Shirley 2014)."""
    [used] = np.nonzero(weights)
    logs, common = np.log(weights[used]), np.log(overall[used])
    tops = [largest(logs - (1 - setting) * common, WORDS) for setting in settings if len(used)]
    return list(used[np.unique(tops)]) if tops else []


def _topics_of_words(terms: Any, masses: Floats) -> list[list[Any]]:
    """For the more frequent words: the word, and then pairs of a topic and its per cent of it."""
    totals, found = masses.sum(axis=0), []
    words = largest(totals, SEARCHABLE_WORDS)
    percents = np.rint(100 * masses[:, words] / np.maximum(totals[words], 1e-300)).astype(int).T
    tops = np.argsort(-percents, axis=1, stable=True)[:, :TOPICS_A_WORD]
    for word, top, own in zip(
        terms[words], tops.tolist(), np.take_along_axis(percents, tops, 1).tolist(), strict=True
    ):
        pairs = [pair for pair in zip(top, own, strict=True) if pair[1] >= min(5, own[0])]
        found.append([word, *itertools.chain(*pairs)])
    return found


def _commonest_labels(documents: Documents) -> list[str]:
    return [name for name, _ in documents.sum(_count_labels).most_common(MOST_LABELS)]


def _labels(batch: Batch) -> list[str]:
    corpus = batch.corpus()
    return [] if corpus is None or corpus.labels is None else corpus.labels


def _count_labels(batch: Batch) -> Counter[str]:
    return Counter(_labels(batch))


def _sums_by_label(names: list[str], batch: Batch) -> Floats:
    """For each label, the number of its documents and then the sums of their shares."""
    columns = {name: column for column, name in enumerate(names)}
    own = np.array([columns.get(label, -1) for label in _labels(batch)] or [-1])
    has_label = (own == np.arange(len(names))[:, np.newaxis]) & ~batch.is_empty
    return np.column_stack([has_label.sum(axis=1), sparse.csr_array(has_label) @ batch.shares])


def _typical_documents(documents: Documents) -> list[list[dict[str, Any]]]:
    """For each topic. Copies of a text are quoted once."""
    tops = documents.best(np.asarray, 4 * DOCUMENTS)
    quotes = dict(documents.sum(partial(_quotes, sorted({at for top in tops for at, _ in top}))))
    typical = []
    for top in tops:
        distinct: dict[str, dict[str, Any]] = {}
        for quote, share in ((quotes[at], share) for at, share in top if at in quotes):
            distinct.setdefault(quote["text"], quote | {"share": _short(share)})
        typical.append(list(distinct.values())[:DOCUMENTS])
    return typical


def _quotes(positions: list[int], batch: Batch) -> list[tuple[int, dict[str, Any]]]:
    corpus, quotes = batch.corpus(), []
    if corpus is None or corpus.texts is None:
        return []
    ids = corpus._ids_from(batch.first)
    for row in (at - batch.first for at in positions if 0 <= at - batch.first < len(corpus)):
        text = corpus.texts[row]
        text = " ".join(text[: 4 * EXCERPT].split() if isinstance(text, str) else text[:EXCERPT])
        excerpt = text[:EXCERPT] + "…" * (len(text) > EXCERPT)
        label = None if corpus.labels is None else str(corpus.labels[row])
        quotes.append((batch.first + row, {"text": excerpt, "id": str(ids[row]), "label": label}))
    return quotes
