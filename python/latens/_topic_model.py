"""Raw text to topics: a vectorizer and a topic estimator as one model."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone

from latens import _export
from latens._atomic import replacing
from latens._checks import whole_number
from latens._counting import (
    counts_of,
    learn_counts,
    learn_sharded_vocabulary,
    sharded_counts_of,
    spooled,
)
from latens._persistent import Persistent
from latens._ranking import Match, cosines, largest
from latens._shards import Shards
from latens._topic_choice import candidates, chosen
from latens._training_documents import Batch, documents_of
from latens._types import AnyPath, Floats, Seed
from latens._vocabulary import WordVectors, column_of, seed_columns
from latens.auto._search import Leaderboard
from latens.text import Corpus, Vectorizer
from latens.text._batches import batches_of, is_one_batch, parts_of, whole_or_parts
from latens.text._documents import Tokenizer
from latens.topics import LSA
from latens.topics._base import TopicEstimator, checkpoint_for
from latens.topics._on_demand import NoDocumentsError, all_shares, listed_attributes
from latens.topics._probabilistic import ProbabilisticEstimator, mean_score
from latens.topics._sharded_counts import ShardedCounts

if TYPE_CHECKING:
    from latens.report import Report


class Neighbour(NamedTuple):
    word: str
    score: float


class TopicModel(
    Persistent,
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """Finds the topics of texts, of token lists, of a `Corpus` or of files.

    A corpus that is too large for memory is streamed.

    Parameters
    ----------
    n_topics : int or "auto"
        The number of topics, which "auto" chooses as `latens.auto.select_topics` does. They are
        numbered from 0 by falling share of the corpus.
    model : {"lda", "plsa", "lsa", "mixture", "unigram", "auto"}
        The kind of model. "mixture" suits short texts. "lsa" is given TF-IDF weights, and numbers
        its topics by singular value. "unigram" has one topic. "auto" chooses among "lda",
        "mixture" and "plsa".
    vectorizer : latens.text.Vectorizer, optional
        How to turn text into counts. A copy of it is fitted.
    seed_words : list of lists of str, optional
        Ties one topic to each list of words. `seed_topics_` has those topics' numbers.
    model_params : dict, optional
        Further settings of the model, such as `{"doc_topic_prior": 0.1}`.
    random_state, n_jobs, progress
        As for `latens.topics.LDA`.

    Attributes
    ----------
    vectorizer_, model_
        The fitted parts.
    doc_topic_, topic_word_, topic_prob_, history_, n_iter_, converged_
        Those of `model_`. For LSA, its components and their explained shares.
    n_documents_ : int
        The number of training documents.
    leaderboard_ : Leaderboard
        If anything was chosen, the trials, best first.

    Examples
    --------
    >>> texts = ["Rain, wind and more rain", "Wind and rain", "A goal! What a goal, what a match"]
    >>> TopicModel(2, random_state=0).fit(texts).top_words(2)
    [['rain', 'wind'], ['goal', 'match']]
    """

    _state: ClassVar[Mapping[str, Any]] = {
        "vectorizer_": Vectorizer,
        "model_": TopicEstimator,
        "n_documents_": int,
    }
    _document_state: ClassVar[Mapping[str, Any]] = {"_is_empty": np.ndarray}
    _optional_state: ClassVar[tuple[str, ...]] = ("_trials",)

    vectorizer_: Vectorizer
    model_: TopicEstimator
    n_documents_: int
    _is_empty: NDArray[np.bool_]
    # For reports and tables. Neither a model file nor a pickle holds it.
    _corpus: Corpus | None = None

    def __init__(
        self,
        n_topics: int | str = "auto",
        *,
        model: str = "lda",
        vectorizer: Vectorizer | None = None,
        seed_words: Sequence[Sequence[str]] | None = None,
        model_params: Mapping[str, Any] | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_topics = n_topics
        self.model = model
        self.vectorizer = vectorizer
        self.seed_words = seed_words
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

    def fit(self, texts: Any, y: object = None, *, checkpoint_dir: AnyPath | None = None) -> Self:
        """Learn the vocabulary and the topics.

        `texts` is any iterable of documents, a `Corpus`, a path, a pattern such as "*.parquet", or
        the result of `scan_corpus`. With `checkpoint_dir`, the same call goes on with a killed fit.
        """
        self._fit(partial(self._read, texts), checkpoint_dir)
        return self

    def fit_transform(
        self, texts: Any, y: object = None, *, checkpoint_dir: AnyPath | None = None
    ) -> Floats:
        """`fit(texts).transform(texts)`, reading the texts once."""
        counts = self._fit(partial(self._read, texts), checkpoint_dir)
        is_sharded = isinstance(counts, ShardedCounts)
        return all_shares(self.model_, counts) if is_sharded else self.model_.transform(counts)

    def transform(self, texts: Any) -> Floats:
        """Each document's topic shares."""
        parts = list(self.transform_batches(texts))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def transform_batches(self, texts: Any) -> Iterator[Floats]:
        """The rows of `transform`, some thousands at a time."""
        return map(self._shares, self._batches(texts))

    def score(self, texts: Any, y: object = None) -> float:
        """The mean log-likelihood of a held-out token. Higher is better."""
        matrices = map(self._counts, self._batches(texts))
        return mean_score(map(self._probabilistic.held_out, matrices))

    def perplexity(self, texts: Any) -> float:
        """Held-out perplexity by document completion. Lower is better."""
        return math.exp(-self.score(texts))

    def top_words(self, n: int = 10) -> list[list[str]]:
        """Each topic's `n` likeliest words."""
        self._require_fit()
        terms = self.vectorizer_.get_feature_names_out()
        return [
            terms[largest(weights, n)].tolist() if weights.any() else []
            for weights in self.topic_word_
        ]

    def top_documents(self, topic: int, n: int = 5) -> list[Match]:
        """The positions of the `n` training documents with the largest share of `topic`."""
        column = whole_number("topic", topic, 0, self._n_features_out - 1)
        return documents_of(self).best(partial(np.take, indices=[column], axis=1), n)[0]

    def similar(self, text: str | Sequence[str], n: int = 10) -> list[Match]:
        """The positions of the `n` training documents whose topics are most like those of `text`.

        The score is a cosine: of the points for LSA, and otherwise of the shares' square roots.
        """
        counts = self._counts([text])
        if not counts.nnz:
            return []
        [point] = self.model_.transform(counts)
        likeness = partial(_likeness, point, not isinstance(self.model_, LSA))
        return documents_of(self).best(likeness, n)[0]

    def nearest_words(self, word: str, n: int = 10) -> list[Neighbour]:
        """For LSA, the `n` other words whose vectors have the largest cosine with `word`'s."""
        model = self._fitted_model
        if not isinstance(model, LSA):
            raise ValueError('nearest_words needs model="lsa".')
        terms = self.vectorizer_.get_feature_names_out()
        matches = model.nearest_words(column_of(self.vectorizer_, word), n)
        return [Neighbour(terms[position], score) for position, score in matches]

    def report(
        self, path: AnyPath | None = None, *, texts: Any = None, quote: bool = True
    ) -> "Report":
        """One HTML page that shows the topics, written to `path`. In Jupyter it shows inline.

        **It quotes the most typical documents**, unless `quote` is false. A loaded model holds no
        text, so give it the training `texts` or `Corpus` for quotes, coherence and stability.
        """
        from latens.report import Report
        from latens.report._contents import contents

        try:
            documents = documents_of(self, texts)
        except NoDocumentsError:
            documents = None
        report = Report(contents(self, documents, quote=quote))
        if path is not None:
            report.save(path)
        return report

    def to_frame(self, texts: Any = None, *, library: str = "pandas") -> Any:
        """Each document's id, largest topic and shares, as a "pandas" or "polars" data frame.

        Without `texts`, it is of the training documents. Ids are a `Corpus`'s, or else positions.
        """
        return _export.frame(library, self._table(texts))

    def to_csv(self, path: AnyPath, texts: Any = None) -> None:
        """Write the table of `to_frame`."""
        with replacing(path) as file:
            file.writelines(map(str.encode, _export.csv_text(self._table(texts))))

    @property
    def leaderboard_(self) -> Leaderboard:
        if "_trials" not in vars(self):
            raise AttributeError('leaderboard_ needs a fit with n_topics="auto" or model="auto".')
        return Leaderboard(vars(self)["_trials"])

    @property
    def word_vectors_(self) -> WordVectors:
        """For LSA, a mapping from each word to its vector."""
        model = self._fitted_model
        if not isinstance(model, LSA):
            raise AttributeError('word_vectors_ needs model="lsa".')
        return WordVectors(self.vectorizer_.vocabulary_, model.components_, model.singular_values_)

    @property
    def doc_topic_(self) -> Floats:
        return self._fitted_model.doc_topic_

    @property
    def topic_word_(self) -> Floats:
        model = self._fitted_model
        return model.components_ if isinstance(model, LSA) else self._probabilistic.topic_word_

    @property
    def topic_prob_(self) -> Floats:
        model = self._fitted_model
        return model.explained_share_ if isinstance(model, LSA) else self._probabilistic.topic_prob_

    @property
    def seed_topics_(self) -> list[int]:
        return list(getattr(self._fitted_model, "seed_topics_", ()))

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
    def _probabilistic(self) -> ProbabilisticEstimator:
        model = self._fitted_model
        if not isinstance(model, ProbabilisticEstimator):
            raise ValueError("LSA gives words no probabilities, so it has no perplexity or score.")
        return model

    @property
    def _n_features_out(self) -> int:
        return len(self.topic_word_)

    def _table(self, texts: Any) -> Iterator[tuple[Sequence[str], Floats]]:
        if texts is None:
            yield from documents_of(self).each(Batch.table)
            return
        first = 0
        for batch in self._batches(texts if isinstance(texts, Corpus) else parts_of(texts)):
            yield batch._ids_from(first), self._shares(batch)
            first += len(batch)

    def _read(self, texts: Any, tokenizer: Tokenizer | None) -> Corpus | Shards:
        found = whole_or_parts(texts)
        return found if isinstance(found, Corpus) else spooled(found, tokenizer, self.n_jobs)

    def _fit(
        self, read: Callable[[Tokenizer | None], Corpus | Shards], checkpoint_dir: AnyPath | None
    ) -> Any:
        """Returns the counts. The settings are checked before anything is read."""
        models, vectorizer = candidates(self, self.random_state), self._new_vectorizer()
        checkpoint = checkpoint_for(models[0], checkpoint_dir)
        if checkpoint and self.random_state is None:
            models = candidates(self, checkpoint.seed)
        corpus = read(vectorizer.tokenizer)
        if isinstance(corpus, Corpus):
            counts = learn_counts(vectorizer, corpus)
        else:
            learn_sharded_vocabulary(vectorizer, corpus)
            counts = sharded_counts_of(vectorizer, corpus)
        if self.seed_words is not None:
            seeds = seed_columns(vectorizer, self.seed_words)
            for model in models:
                model.set_params(seed_words=seeds)
        model, trials = chosen(models, self.n_topics, counts)
        self.model_, self.vectorizer_ = model._fit(counts, checkpoint), vectorizer
        self.n_documents_ = counts.shape[0]
        for name in "_corpus", "_is_empty", "_trials":
            self.__dict__.pop(name, None)
        if isinstance(corpus, Corpus):
            self._corpus, self._is_empty = corpus, np.ravel(counts.sum(axis=1)) == 0
        if trials:
            self._trials = list(trials)
        return counts

    def _new_vectorizer(self) -> Vectorizer:
        if not isinstance(self.vectorizer, Vectorizer | None):
            kind = type(self.vectorizer).__name__
            raise TypeError(f"vectorizer must be a latens.text.Vectorizer, not a {kind}.")
        vectorizer: Vectorizer = Vectorizer() if self.vectorizer is None else clone(self.vectorizer)
        if vectorizer.n_jobs is None:
            vectorizer.n_jobs = self.n_jobs
        if self.model == "lsa":
            vectorizer.weighting = "tfidf"
        return vectorizer

    def _batches(self, texts: Any) -> Iterator[Any]:
        """At least one, even of no documents."""
        self._require_fit()
        batches = iter([texts]) if is_one_batch(texts) else batches_of(parts_of(texts))
        return itertools.chain([next(batches, Corpus(texts=[]))], batches)

    def _counts(self, batch: Any) -> Any:
        self._require_fit()
        return counts_of(self.vectorizer_, batch)

    def _shares(self, batch: Any) -> Floats:
        counts = self._counts(batch)
        return self.model_.transform(counts) if len(batch) else np.zeros((0, self._n_features_out))

    def _check_state(self) -> None:
        super()._check_state()
        if len(self.vectorizer_.vocabulary_) != self.topic_word_.shape[1]:
            raise ValueError("the vocabulary does not match the topics")
        if "_is_empty" in vars(self) and self._is_empty.shape != (len(self.doc_topic_),):
            raise ValueError("the documents do not match their topics")

    def __dir__(self) -> list[str]:
        return listed_attributes(self, "model_" in vars(self) and self.model_._sharded is not None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_corpus"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _likeness(point: Floats, are_shares: bool, documents: Floats) -> Floats:
    if are_shares:
        documents, point = np.sqrt(documents), np.sqrt(point)
    return cosines(documents, point)[:, np.newaxis]
