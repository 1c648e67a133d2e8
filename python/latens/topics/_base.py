"""What every topic estimator shares."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from latens._checkpoint import Checkpoint
from latens._checks import whole_number
from latens._persistent import Persistent
from latens._types import AnyPath, Floats
from latens.topics._on_demand import OnDemand, all_shares, listed_attributes
from latens.topics._sharded_counts import ShardedCounts

MAX_TOPICS = 10_000
# Topics × (documents + words). A fit needs about 16 bytes for each.
MAX_PARAMETERS = 4 * 10**9

Attributes = dict[str, Any]


class TopicEstimator(
    Persistent,
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
    ABC,
):
    _state: ClassVar[Mapping[str, Any]] = {
        "history_": "I",
        "converged_": bool,
        "n_features_in_": int,
    }
    _document_state: ClassVar[Mapping[str, Any]] = {"doc_topic_": "DK"}
    _is_resumable: ClassVar[bool] = False

    n_jobs: int | None

    doc_topic_ = OnDemand(all_shares)
    history_: Floats
    converged_: bool
    n_features_in_: int
    # The training documents of a fit in shards. Neither a model file nor a pickle holds them.
    _sharded: ShardedCounts | None = None

    @property
    @abstractmethod
    def _n_features_out(self) -> int: ...

    @abstractmethod
    def transform(self, X: Any) -> Floats: ...

    @abstractmethod
    def fit(self, X: Any, y: object = None) -> Self: ...

    def _fit(self, X: Any, checkpoint: Checkpoint | None) -> Self:
        """`checkpoint` is from `checkpoint_for`."""
        return self.fit(X)

    @property
    def n_iter_(self) -> int:
        return len(self.history_)

    def _adopt(self, X: Any, attributes: Attributes) -> None:
        """The last step of a fit, so that one that fails leaves the previous fit whole."""
        validate_data(self, X, skip_check_array=True)
        for name in *self._document_state, "_sharded":
            self.__dict__.pop(name, None)
        self.__dict__.update(attributes)
        if isinstance(X, ShardedCounts):
            self._sharded = X
            if X.names is not None:
                self.feature_names_in_ = np.array(X.names, object)

    def _check_columns(self, X: Any, n_words: int) -> None:
        # Without names to compare, the general check only costs time.
        if (
            n_words != self.n_features_in_
            or hasattr(X, "columns")
            or hasattr(self, "feature_names_in_")
        ):
            validate_data(self, X, reset=False, skip_check_array=True)

    def __dir__(self) -> list[str]:
        return listed_attributes(self, self._sharded is not None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_sharded"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def checkpoint_for(model: object, folder: AnyPath | None) -> Checkpoint | None:
    if folder is not None and not getattr(model, "_is_resumable", False):
        raise ValueError("Checkpoints are for LDA, PLSA and the mixture. Leave the folder out.")
    return None if folder is None else Checkpoint(folder)


def checked_topics(n_components: int, n_documents: int, n_words: int) -> int:
    n_topics = whole_number("n_components", n_components, 1, MAX_TOPICS)
    if n_topics * (n_documents + n_words) > MAX_PARAMETERS:
        raise ValueError(
            f"{n_topics:,} topics over {n_documents:,} documents and {n_words:,} words "
            f"pass the limit of {MAX_PARAMETERS:,} parameters. Use fewer topics or words."
        )
    return n_topics
