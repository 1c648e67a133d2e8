"""What a fit over shards does not keep in memory: a row for each document."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from latens._shards import Shard
from latens._types import Floats
from latens.topics._sharded_counts import ShardedCounts

if TYPE_CHECKING:
    from latens.topics._base import TopicEstimator


class OnDemand:
    """An attribute that is computed from the shards, unless the fit has set it."""

    def __init__(self, compute: Callable[["TopicEstimator", ShardedCounts], Floats]) -> None:
        self._compute = compute

    def __get__(self, model: "TopicEstimator | None", owner: type | None = None) -> Floats:
        if model is None:
            return self  # type: ignore[return-value]
        if model._sharded is None:
            model._require_fit()
            raise NoDocumentsError
        kept = model._sharded.by_document
        if self._compute not in kept:
            kept[self._compute] = self._compute(model, model._sharded)
        return kept[self._compute]


def listed_attributes(model: object, is_sharded: bool) -> list[str]:
    """For `dir`. scikit-learn's would compute every attribute, and so would showing the model."""
    costly = ("doc_topic_", "doc_prob_", "topic_doc_") if is_sharded else ()
    return [name for name in object.__dir__(model) if name not in costly and hasattr(model, name)]


class NoDocumentsError(AttributeError, ValueError):
    """Like scikit-learn's NotFittedError, it makes `hasattr` false."""

    def __str__(self) -> str:
        return (
            "This model was fitted in shards, so a saved or pickled copy does not hold its "
            "documents' topics. Call transform on the documents."
        )


def infer_shares(model: "TopicEstimator", counts: ShardedCounts) -> None:
    """Makes sure that every shard has its documents' topics, so that `shares_of` is quick."""
    counts.shards.map(partial(_keep_shares, model))


def shares_of(model: "TopicEstimator", shard: Shard) -> Floats:
    _keep_shares(model, shard)
    shares: Floats = shard["shares"]
    return shares


def all_shares(model: "TopicEstimator", counts: ShardedCounts) -> Floats:
    return np.concatenate(counts.shards.map(partial(shares_of, model)))


def length_shares(_: "TopicEstimator", counts: ShardedCounts) -> Floats:
    lengths: Floats = np.concatenate(counts.shards.map(_lengths))
    return lengths / float(lengths.sum())


def _keep_shares(model: "TopicEstimator", shard: Shard) -> None:
    if "shares" not in shard:
        own = shard.with_threads(model)
        own.__dict__.pop("feature_names_in_", None)
        shard["shares"] = own.transform(shard["rows"].matrix())


def _lengths(shard: Shard) -> Any:
    return shard["rows"].counts.document_lengths
