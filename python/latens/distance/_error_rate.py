"""Word and character error rates."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from latens import _core
from latens._checks import one_of
from latens.distance._options import Symbols, named


class ErrorRate(NamedTuple):
    """`rate` is all three kinds of error over `length`, the number of units in the references."""

    rate: float
    substitutions: int
    deletions: int
    insertions: int
    length: int

    def __float__(self) -> float:
        return self.rate


def error_rate(
    references: str | Iterable[Symbols],
    hypotheses: str | Iterable[Symbols],
    *,
    unit: str = "word",
    ignore_case: bool = False,
    normalize: bool | str | None = None,
    graphemes: bool = False,
) -> ErrorRate:
    """The errors of transcripts against their references, pooled over all of them.

    Parameters
    ----------
    references, hypotheses : str, or a list of str or of token lists
        A list holds one item for each utterance.
    unit : {"word", "character"}
        Words are what white space separates, so use characters for Chinese. Spaces count as
        characters. Token lists are taken as they are.
    ignore_case, normalize, graphemes
        As in `levenshtein`.

    Examples
    --------
    >>> error_rate("the cat sat down", "the cat sits")
    ErrorRate(rate=0.5, substitutions=1, deletions=1, insertions=0, length=4)
    """
    by_words = one_of("unit", unit, ("word", "character")) == "word"
    truths, guesses = _utterances(references, "references"), _utterances(hypotheses, "hypotheses")
    if len(truths) != len(guesses):
        raise ValueError(
            f"There are {len(truths)} references and {len(guesses)} hypotheses. "
            "Give one of each for every utterance."
        )
    metric = _core.Metric(
        "levenshtein", ignore_case=ignore_case, normalize=normalize, graphemes=graphemes
    )
    steps = bytearray()
    for pair in zip(truths, guesses, strict=True):
        truth, guess = (
            text.split() if by_words and isinstance(text, str) else text for text in pair
        )
        steps += _core.Alignment(truth, guess, metric)._steps
    substitutions, deletions, insertions = map(steps.count, b"XDI")
    if not (length := len(steps) - insertions):
        raise ValueError("references is empty, so there is no rate of errors in it.")
    errors = substitutions, deletions, insertions
    return ErrorRate(sum(errors) / length, *errors, length)


def _utterances(given: str | Iterable[Symbols], name: str) -> list[Any]:
    utterances = [given] if isinstance(given, str) else named(given, name)[0]
    for position, utterance in enumerate(utterances):
        if isinstance(utterance, bytes) or not isinstance(utterance, Iterable):
            raise TypeError(
                f"{name}[{position}] is {utterance!r:.40}. Give a string or a list of tokens, "
                'and "" for what is missing.'
            )
    return utterances
