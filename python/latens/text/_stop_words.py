"""Stop words: our own English and Chinese lists, and NLTK's for other languages."""

import functools
from collections.abc import Iterable, Mapping
from importlib.resources import files

from latens import _core

OWN_LISTS = ("en", "zh")
NAMES = {"english": "en", "chinese": "zh"}
# A language is taken to be present if this share of tokens, and this many words, are on its list.
MIN_SHARE = 0.05
MIN_WORDS = 5


@functools.cache
def lists() -> dict[str, frozenset[str]]:
    """Folded words by two-letter language code."""
    words = {code: words for code, words in _core.stop_word_lists().items() if len(code) == 2}
    for code in OWN_LISTS:
        words[code] = (files("latens.text") / f"stop_words/{code}.txt").read_text("utf-8").split()
    return {code: frozenset(words[code]) for code in sorted(words)}


def named(stop_words: str | Iterable[str] | None) -> frozenset[str]:
    """The words of a language's list, or of the user's own."""
    if stop_words is None:
        return frozenset()
    if isinstance(stop_words, str):
        code = NAMES.get(stop_words, stop_words)
        if code not in lists():
            raise ValueError(
                f'stop_words must be "auto", None, a collection of words, or one of the languages '
                f"{', '.join(lists())}; not {stop_words!r}."
            )
        return lists()[code]
    words = list(stop_words) if isinstance(stop_words, Iterable) else [stop_words]
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"stop_words must hold strings, not {word!r}.")
    return frozenset(map(str, words))


def detected(frequencies: Mapping[str, int]) -> frozenset[str]:
    """The English and Chinese words, and those of each language that a sample of text shows."""
    chosen = frozenset().union(*map(lists().__getitem__, OWN_LISTS))
    enough = MIN_SHARE * sum(frequencies.values())
    unexplained = set(frequencies.keys() - chosen)
    while True:
        # Related languages share words, so each must earn its place on what is still unexplained.
        best = max(lists().values(), key=lambda words: _tokens(words & unexplained, frequencies))
        met = best & unexplained
        if len(met) < MIN_WORDS or _tokens(met, frequencies) < enough:
            return chosen
        chosen |= best
        unexplained -= best


def _tokens(words: Iterable[str], frequencies: Mapping[str, int]) -> int:
    return sum(frequencies[word] for word in words)
