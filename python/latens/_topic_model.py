"""Raw text to topics: a vectorizer and a topic estimator as one model."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone

from latens._checks import one_of, whole_number
from latens._persistence import Persistent
from latens._types import Floats, Seed
from latens.text import Corpus, Vectorizer
from latens.topics import LDA, PLSA
from latens.topics._base import MAX_TOPICS, TopicEstimator

MODELS: dict[str, type[TopicEstimator]] = {"lda": LDA, "plsa": PLSA}


class Match(NamedTuple):
    position: int
    score: float


class TopicModel(
    Persistent,
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """Finds the topics of texts, of token lists, or of a `Corpus`.

    Parameters
    ----------
    n_topics : int
        The number of topics. They are numbered from 0 by falling share of the corpus.
    model : {"lda", "plsa"}
        The kind of model.
    vectorizer : latens.text.Vectorizer, optional
        How to turn text into counts. A copy of it is fitted.
    model_params : dict, optional
        Further settings of the model, such as `{"doc_topic_prior": 0.1}`.
    random_state, n_jobs, progress
        As for `latens.topics.LDA`.

    Attributes
    ----------
    vectorizer_, model_
        The fitted parts.
    doc_topic_, topic_word_, topic_prob_, history_, n_iter_, converged_
        Those of `model_`.

    Examples
    --------
    >>> texts = ["Rain, wind and more rain", "Wind and rain", "A goal! What a goal, what a match"]
    >>> TopicModel(2, random_state=0).fit(texts).top_words(2)
    [['rain', 'wind'], ['goal', 'match']]
    """

    _state: ClassVar[Mapping[str, Any]] = {"vectorizer_": Vectorizer, "model_": TopicEstimator}

    vectorizer_: Vectorizer
    model_: TopicEstimator

    def __init__(
        self,
        n_topics: int = 10,
        *,
        model: str = "lda",
        vectorizer: Vectorizer | None = None,
        model_params: Mapping[str, Any] | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_topics = n_topics
        self.model = model
        self.vectorizer = vectorizer
        self.model_params = model_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. Setting `vectorizer__min_df`, say, needs no vectorizer beforehand."""
        if self.vectorizer is None and any(name.startswith("vectorizer__") for name in params):
            self.vectorizer = Vectorizer()
        super().set_params(**params)
        return self

    def fit(self, texts: Any, y: object = None) -> Self:
        """Learn the vocabulary and the topics."""
        self._fit(texts)
        return self

    def fit_transform(self, texts: Any, y: object = None) -> Floats:
        """`fit(texts).transform(texts)`, reading the texts once."""
        counts = self._fit(texts)
        return self.model_.transform(counts)

    def transform(self, texts: Any) -> Floats:
        """Each document's topic shares."""
        counts = self._counts(texts)
        return self.model_.transform(counts) if counts.shape[0] else self.doc_topic_[:0]

    def score(self, texts: Any, y: object = None) -> float:
        """The mean log-likelihood of a held-out token. Higher is better."""
        counts = self._counts(texts)
        return self.model_.score(counts)

    def perplexity(self, texts: Any) -> float:
        """Held-out perplexity by document completion. Lower is better."""
        counts = self._counts(texts)
        return self.model_.perplexity(counts)

    def top_words(self, n: int = 10) -> list[list[str]]:
        """Each topic's `n` likeliest words."""
        self._require_fit()
        terms = self.vectorizer_.get_feature_names_out()
        return [terms[_largest(weights, n)].tolist() for weights in self.topic_word_]

    def top_documents(self, topic: int, n: int = 5) -> list[Match]:
        """The positions of the `n` training documents with the largest share of `topic`."""
        shares = self.doc_topic_[:, whole_number("topic", topic, 0, self._n_features_out - 1)]
        return [Match(int(position), float(shares[position])) for position in _largest(shares, n)]

    @property
    def doc_topic_(self) -> Floats:
        return self._fitted_model.doc_topic_

    @property
    def topic_word_(self) -> Floats:
        return self._fitted_model.topic_word_

    @property
    def topic_prob_(self) -> Floats:
        return self._fitted_model.topic_prob_

    @property
    def history_(self) -> Floats:
        return self._fitted_model.history_

    @property
    def n_iter_(self) -> int:
        return self._fitted_model.n_iter_

    @property
    def converged_(self) -> bool:
        return self._fitted_model.converged_

    @property
    def _fitted_model(self) -> TopicEstimator:
        self._require_fit()
        return self.model_

    @property
    def _n_features_out(self) -> int:
        return len(self.topic_word_)

    def _fit(self, texts: Any) -> Any:
        if not isinstance(self.model_params, Mapping | None) or "n_components" in (
            self.model_params or ()
        ):
            raise TypeError("model_params must be a dict of settings other than n_components.")
        model = MODELS[one_of("model", self.model, MODELS)](
            n_components=whole_number("n_topics", self.n_topics, 1, MAX_TOPICS),
            random_state=self.random_state,
            n_jobs=self.n_jobs,
            progress=self.progress,
        ).set_params(**self.model_params or {})
        if not isinstance(self.vectorizer, Vectorizer | None):
            kind = type(self.vectorizer).__name__
            raise TypeError(f"vectorizer must be a latens.text.Vectorizer, not a {kind}.")
        vectorizer = Vectorizer() if self.vectorizer is None else clone(self.vectorizer)
        if vectorizer.n_jobs is None:
            vectorizer.n_jobs = self.n_jobs
        if _holds_counts(texts):
            counts = texts.counts
            # It has nothing to learn, and is there to find the corpus's words in new text.
            vectorizer.set_params(vocabulary=_words(texts), stop_words=None, weighting="count")
            vectorizer.set_params(min_length=1, keep_numbers=True).fit([""])
        else:
            counts = vectorizer.fit_transform(texts)
        self.model_, self.vectorizer_ = model.fit(counts), vectorizer
        return counts

    def _counts(self, texts: Any) -> Any:
        self._require_fit()
        if not _holds_counts(texts):
            return self.vectorizer_.transform(texts)
        vocabulary = self.vectorizer_.vocabulary_
        columns = np.array([vocabulary.get(word, -1) for word in _words(texts)])
        [known] = np.nonzero(columns >= 0)
        if not len(known):
            raise ValueError("The corpus shares no word with the model. Give it its vocabulary.")
        shape = len(columns), len(vocabulary)
        return texts.counts @ sparse.csr_array(
            (np.ones(len(known)), (known, columns[known])), shape
        )

    def _check_state(self) -> None:
        super()._check_state()
        if len(self.vectorizer_.vocabulary_) != self.topic_word_.shape[1]:
            raise ValueError("the vocabulary does not match the topics")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _holds_counts(texts: object) -> bool:
    return isinstance(texts, Corpus) and texts.texts is None


def _words(corpus: Corpus) -> list[str]:
    """Without a vocabulary, words go by their column numbers."""
    numbers = map(str, range(corpus.counts.shape[1]))
    return list(numbers if corpus.vocabulary is None else corpus.vocabulary)


def _largest(values: Floats, n: int) -> NDArray[np.intp]:
    """The positions of the `n` largest values, largest first and ties in order."""
    n = min(whole_number("n", n, 1), len(values))
    [candidates] = np.nonzero(values >= np.partition(values, -n)[-n])
    return candidates[np.argsort(-values[candidates], kind="stable")[:n]]
