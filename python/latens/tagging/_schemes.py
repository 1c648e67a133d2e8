"""The ways to write entities as tags, such as B-PER I-PER O.

Inside the recognizer every scheme is BMES, which learns best: it marks an entity's end too.
"""

import itertools
from collections.abc import Iterator

from latens.tagging._results import Entity

OUTSIDE = "O"
# Each scheme's letters for the Beginning, Middle and End of an entity, and for a Single token.
SCHEMES = {
    "BIO": "BIIB",
    "IOB1": "BIIB",
    "IOE": "IIEE",
    "BMES": "BMES",
    "BIOES": "BIES",
    "BILOU": "BILU",
}
LETTERS = frozenset("".join(SCHEMES.values()))


def parse(tag: str) -> tuple[str, str]:
    """A tag's letter, and the rest of it: "-PER", "_PER" or nothing."""
    if tag != OUTSIDE and not (tag[:1] in LETTERS and tag[1:2] in ("", "-", "_")):
        raise ValueError(
            f"{tag!r:.40} is not an entity tag such as O, B-PER or I-PER. "
            "For other labels, use PosTagger."
        )
    return tag[0], tag[1:]


def runs(tags: list[str]) -> Iterator[tuple[int, int, str]]:
    """Each entity's start, end and rest of tag. One that lacks its B still counts, as in CoNLL."""
    start, kind = None, ""
    for index, tag in enumerate([*tags, OUTSIDE]):
        if start is None and tag == OUTSIDE:
            continue
        letter, rest = parse(tag)
        if start is not None and (letter in "OBSU" or rest != kind or tags[index - 1][0] in "ELSU"):
            yield start, index, kind
            start = None
        if start is None and letter != OUTSIDE:
            start, kind = index, rest


def entities(tags: list[str]) -> list[Entity]:
    return [Entity(start, end, rest[1:]) for start, end, rest in runs(tags)]


def detect(sentences: list[list[str]]) -> str:
    letters = {parse(tag)[0] for tag in set(itertools.chain.from_iterable(sentences))}
    if letters & set("LU"):
        return "BILOU"
    if letters - {OUTSIDE} == set("IE"):
        return "IOE"
    if letters & set("MES"):
        return "BIOES" if "I" in letters else "BMES"
    openings = [tags[start][0] for tags in sentences for start, _, _ in runs(tags)]
    return "IOB1" if openings.count("I") > openings.count("B") else "BIO"


def as_bmes(tags: list[str]) -> list[str]:
    result = [OUTSIDE] * len(tags)
    for start, end, rest in runs(tags):
        letters = "S" if end - start == 1 else "B" + "M" * (end - start - 2) + "E"
        result[start:end] = [letter + rest for letter in letters]
    return result


def respelled(label: str, scheme: str) -> str:
    """A BMES label in `scheme`. IOB1 comes out as BIO, for `as_iob1` to finish."""
    return label if label == OUTSIDE else SCHEMES[scheme]["BMES".index(label[0])] + label[1:]


def as_iob1(bio: list[str]) -> list[str]:
    """B is kept only between two entities of one type."""
    return [
        "I" + tag[1:] if tag[0] == "B" and (before == OUTSIDE or before[1:] != tag[1:]) else tag
        for before, tag in itertools.pairwise([OUTSIDE, *bio])
    ]


def may_follow(first: str, second: str) -> bool:
    """For BMES labels. The edge of a sentence is like OUTSIDE."""
    if first[0] in "BM":
        return second[0] in "ME" and second[1:] == first[1:]
    return second[0] not in "ME"
