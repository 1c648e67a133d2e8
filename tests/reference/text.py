"""Tokenising and counting, one character and one dictionary at a time."""

import re
import unicodedata
from collections import Counter

from latens.tagging import tag_text

HAN = "\u4e00-\u9fff\U00020000-\U0002a6df"


def words(text):
    """For text without apostrophes, underscores, symbols or invisible characters."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded)
    for han, word in re.findall(f"([{HAN}]+)|([^ {HAN}]+)", spaced):
        if han:
            yield from (word for word, tag in tag_text(han) if len(word) > 1 or tag == "n")
        elif len(word) > 1 and any(map(str.isalpha, word)):
            yield word


def counts(tokens, shortest, longest):
    tokens = list(tokens)
    return Counter(
        " ".join(tokens[start : start + n])
        for n in range(shortest, longest + 1)
        for start in range(len(tokens) - n + 1)
    )
