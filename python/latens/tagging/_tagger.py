"""Gives each token of a sentence a tag."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

from latens import _core
from latens._checks import as_list, one_of, thread_count
from latens.tagging._compiled import Compiled
from latens.tagging._results import Tagged
from latens.tagging._segmenter import DEFAULT, Segmenter
from latens.tagging._sentences import as_tagged, require_strings

TRAININGS = ("perceptron", "counts")
# A corpus is taken to be tagged by character if this share of its tokens are single ones.
CHARACTER_SHARE = 0.95
TOKENS = "Give a list of tokens, or use tag_text for raw text."


class Tagger(Compiled[_core.Tagger]):
    """What the part-of-speech tagger and the entity recognizer share."""

    _state: ClassVar[dict[str, Any]] = {
        "_labels": list,
        "_weights": bytes,
        "_is_counted": bool,
        "_by_character": bool,
    }
    # The tags of the lattice.
    _labels: list[str]
    _weights: bytes
    _is_counted: bool
    _by_character: bool

    def __init__(self, training: str = "perceptron", *, n_jobs: int | None = None) -> None:
        self.training = training
        self.n_jobs = n_jobs

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"training": self.training, "n_jobs": self.n_jobs}

    def tag(self, tokens: Iterable[str]) -> list[str]:
        """The tag of each token of one sentence."""
        tokens = tokens if type(tokens) is list else as_list(tokens, "tokens", TOKENS)
        try:
            return self._core.tag(tokens)
        except TypeError:
            require_strings(tokens, "tokens")
            raise

    def tag_many(self, sentences: Iterable[Iterable[str]]) -> list[list[str]]:
        """`tag` for each sentence, on `n_jobs` threads."""
        lists = [
            tokens if type(tokens) is list else as_list(tokens, f"sentences[{index}]", TOKENS)
            for index, tokens in enumerate(as_list(sentences, "sentences", "Give lists of tokens."))
        ]
        _core.room_for(2 * len(lists) + sum(map(len, lists)), 48)
        try:
            return self._core.tag_many(lists, thread_count(self.n_jobs))
        except TypeError:
            for index, tokens in enumerate(lists):
                require_strings(tokens, f"sentences[{index}]")
            raise

    def tag_text(self, text: str, *, segmenter: Segmenter | None = None) -> list[Tagged]:
        """Cut raw text, and tag all but its white space.

        The cut is `segmenter`'s, or else the default one. A tagger that was trained on single
        characters always takes those.
        """
        tokens = self._tokens(text, segmenter)
        return list(map(Tagged, tokens, self.tag(tokens)))

    def _tokens(self, text: str, segmenter: Segmenter | None) -> list[str]:
        return [piece for piece in self._cut(text, segmenter) if not piece.isspace()]

    def _cut(self, text: str, segmenter: Segmenter | None) -> list[str]:
        self._require_fit()
        if not isinstance(segmenter, Segmenter | None):
            raise TypeError(f"segmenter must be a Segmenter or None, not {segmenter!r:.40}.")
        if self._by_character and isinstance(text, str):
            return _core.graphemes(text)
        return (segmenter or DEFAULT).cut(text)

    def _learn(
        self, tokens: list[list[str]], tags: list[list[str]], labels: list[str], **state: Any
    ) -> None:
        by_counts = one_of("training", self.training, TRAININGS) == "counts"
        if len(labels) > _core.MAX_TAGS:
            raise ValueError(
                f"tagged needs {len(labels):,} different tags, and the limit is {_core.MAX_TAGS}. "
                "Check that each pair is (token, tag), in that order."
            )
        numbers = {label: number for number, label in enumerate(labels)}
        numbered = [list(map(numbers.__getitem__, sentence)) for sentence in tags]
        _core.room_for(sum(map(len, tokens)), 512 + 16 * len(labels) * by_counts)
        weights = _core.Tagger.learn(
            tokens, numbered, len(labels), self._forbidden(labels), by_counts
        )
        n_single = sum(len(token) == 1 for sentence in tokens for token in sentence)
        by_character = n_single >= CHARACTER_SHARE * sum(map(len, tokens))
        self._adopt(
            _labels=labels,
            _weights=weights,
            _is_counted=by_counts,
            _by_character=by_character,
            **state,
        )

    def _compile(self) -> _core.Tagger:
        return _core.Tagger(
            self._names(), self._forbidden(self._labels), self._weights, self._is_counted
        )

    def _names(self) -> list[str]:
        """What the user sees of each label."""
        return self._labels

    def _forbidden(self, labels: list[str]) -> list[tuple[int, int]]:
        """The labels that may not follow each other. Their number stands for either edge."""
        return []


class PosTagger(Tagger):
    """Tags words with their parts of speech, or with any other labels.

    `training` is "perceptron", which is the more accurate, or "counts", which is the generative
    HMM and trains faster.

    >>> tagger = PosTagger().fit([[("the", "D"), ("dog", "N"), ("runs", "V")]])
    >>> tagger.tag(["the", "cat", "runs"])
    ['D', 'N', 'V']
    """

    def fit(self, tagged: Iterable[Iterable[tuple[str, str]]]) -> Self:
        """Learn from sentences of (token, tag)."""
        tokens, tags = as_tagged(tagged, "tagged")
        self._learn(tokens, tags, sorted({str(tag) for sentence in tags for tag in sentence}))
        return self

    @property
    def tags_(self) -> list[str]:
        self._require_fit()
        return list(self._labels)

    def evaluate(self, gold: Iterable[Iterable[tuple[str, str]]]) -> float:
        """The share of tokens that get their right tag."""
        tokens, tags = as_tagged(gold, "gold")
        pairs = zip(self.tag_many(tokens), tags, strict=True)
        return sum(sum(map(str.__eq__, found, right)) for found, right in pairs) / sum(
            map(len, tags)
        )
