"""What every topic estimator shares."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from latens._checks import whole_number
from latens._persistent import Persistent
from latens._types import Floats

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
        "doc_topic_": "DK",
        "history_": "I",
        "converged_": bool,
        "n_features_in_": int,
    }

    n_jobs: int | None

    doc_topic_: Floats
    history_: Floats
    converged_: bool
    n_features_in_: int

    @abstractmethod
    def transform(self, X: Any) -> Floats: ...

    @property
    def n_iter_(self) -> int:
        return len(self.history_)

    @property
    def _n_features_out(self) -> int:
        return int(self.doc_topic_.shape[1])

    def _adopt(self, X: Any, attributes: Attributes) -> None:
        """The last step of a fit, so that one that fails leaves the previous fit whole."""
        validate_data(self, X, skip_check_array=True)
        self.__dict__.update(attributes)

    def _check_columns(self, X: Any, n_words: int) -> None:
        # Without names to compare, the general check only costs time.
        if (
            n_words != self.n_features_in_
            or hasattr(X, "columns")
            or hasattr(self, "feature_names_in_")
        ):
            validate_data(self, X, reset=False, skip_check_array=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def checked_topics(n_components: int, n_documents: int, n_words: int) -> int:
    n_topics = whole_number("n_components", n_components, 1, MAX_TOPICS)
    if n_topics * (n_documents + n_words) > MAX_PARAMETERS:
        raise ValueError(
            f"{n_topics:,} topics over {n_documents:,} documents and {n_words:,} words "
            f"pass the limit of {MAX_PARAMETERS:,} parameters. Use fewer topics or words."
        )
    return n_topics
