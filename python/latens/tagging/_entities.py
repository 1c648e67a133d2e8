"""Finds named entities."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Self

from latens.tagging import _schemes
from latens.tagging._results import Entity, EntityScores, scores
from latens.tagging._segmenter import Segmenter
from latens.tagging._sentences import as_tagged
from latens.tagging._tagger import Tagger

# An entity may be wrapped over two lines, but no blank line falls inside one.
PARAGRAPH = re.compile(r"\S.*+(?:\n[^\S\n]*+\S.*+)*+")


class EntityRecognizer(Tagger):
    """Finds names and their types. Its tags are well formed, in the `scheme_` that it learned from.

    `training` is "perceptron", which is the more accurate, or "counts".

    >>> tags = ["B-PER", "I-PER", "O", "B-LOC", "I-LOC"]
    >>> recognizer = EntityRecognizer().fit([list(zip("李明在北京", tags))])
    >>> recognizer.entities("李明 在北京")
    [Entity(start=0, end=2, type='PER'), Entity(start=4, end=6, type='LOC')]
    """

    _state: ClassVar[dict[str, Any]] = {**Tagger._state, "scheme_": str}
    scheme_: str

    def fit(self, tagged: Iterable[Iterable[tuple[str, str]]]) -> Self:
        """Learn from sentences of (token, tag), in BIO, IOB1, IOE, BMES, BIOES or BILOU."""
        tokens, tags = as_tagged(tagged, "tagged")
        scheme, tags = _schemes.detect(tags), list(map(_schemes.as_bmes, tags))
        kinds = {tag[1:] for sentence in tags for tag in sentence if tag != _schemes.OUTSIDE}
        labels = [letter + kind for kind in sorted(kinds) for letter in "BMES"]
        self._learn(tokens, tags, [_schemes.OUTSIDE, *labels], scheme_=scheme)
        return self

    def tag(self, tokens: Iterable[str]) -> list[str]:
        """The tag of each token of one sentence."""
        tags = super().tag(tokens)
        return _schemes.as_iob1(tags) if self.scheme_ == "IOB1" else tags

    def tag_many(self, sentences: Iterable[Iterable[str]]) -> list[list[str]]:
        """`tag` for each sentence, on `n_jobs` threads."""
        tags = super().tag_many(sentences)
        return list(map(_schemes.as_iob1, tags)) if self.scheme_ == "IOB1" else tags

    def entities(
        self, tokens: str | Iterable[str], *, segmenter: Segmenter | None = None
    ) -> list[Entity]:
        """The entities of a list of tokens, or of raw text. Each is `tokens[start:end]`."""
        if not isinstance(tokens, str):
            return _schemes.entities(self.tag(tokens))
        self._require_fit()
        return [
            entity
            for paragraph in PARAGRAPH.finditer(tokens)
            for entity in self._in_text(paragraph[0], paragraph.start(), segmenter)
        ]

    def _in_text(self, text: str, offset: int, segmenter: Segmenter | None) -> Iterator[Entity]:
        pieces = self._cut(text, segmenter)
        edges = list(itertools.accumulate(map(len, pieces), initial=offset))
        kept = [index for index, piece in enumerate(pieces) if not piece.isspace()]
        for start, end, kind in self.entities([pieces[index] for index in kept]):
            yield Entity(edges[kept[start]], edges[kept[end - 1] + 1], kind)

    def evaluate(self, gold: Iterable[Iterable[tuple[str, str]]]) -> EntityScores:
        """Precision, recall and F1, in all and by type. An entity must match in span and type."""
        tokens, tags = as_tagged(gold, "gold")
        counts: list[Counter[str]] = [Counter(), Counter(), Counter()]
        for sentence in zip(self.tag_many(tokens), tags, strict=True):
            found, true = (set(_schemes.entities(tagging)) for tagging in sentence)
            for count, entities in zip(counts, (found & true, found, true), strict=True):
                count.update(entity.type for entity in entities)
        kinds = sorted(counts[1] | counts[2])
        by_type = {kind: scores(*(count[kind] for count in counts)) for kind in kinds}
        return EntityScores(*scores(*(count.total() for count in counts)), by_type)

    def _names(self) -> list[str]:
        return [_schemes.respelled(label, self.scheme_) for label in self._labels]

    def _forbidden(self, labels: list[str]) -> list[tuple[int, int]]:
        pairs = itertools.product(enumerate([*labels, _schemes.OUTSIDE]), repeat=2)
        return [
            (i, j) for (i, first), (j, second) in pairs if not _schemes.may_follow(first, second)
        ]
