"""Files of tagged or segmented sentences."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from latens._checks import one_of, whole_number
from latens.text._files import read_text, split_lines

if TYPE_CHECKING:
    from latens._types import AnyPath

FORMATS = ("conllu", "columns", "slashes", "words")
CONLLU_COLUMNS = {"upos": 3, "xpos": 4}
TAG = re.compile(r"[A-Z][-_]|[A-Z$]+$")
SAMPLE_LINES, HEADER_LINES = 2000, 4
HEADER = re.compile(
    r"(?i)(id )?(words?|tokens?|form|词)( (tags?|[ux]?pos|labels?|ner|lemma|词性|标签))+"
)
CONLLU_LINE = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){9}")
COMMENT = re.compile(r"# ?[\w.]+( \w+)? = |# ?new(doc|par)\b|-DOCSTART-")
# People's Daily numbers its paragraphs, and brackets compounds: [中央/n 电台/n]nt
SLASHED = re.compile(r"(?:\[(?=[^/]))?(.+?)/([^/\]]+)(?:\]/?\w+)?")
UNDERSCORED = re.compile(r"(.+)_([A-Z][^_]*)")
PARAGRAPH_NUMBER = re.compile(r"^\d{8}(-\d+){3}/m")

Lines = list[tuple[int, str]]
Sentence = list[tuple[str, Any]]


def read_tagged(
    path: "AnyPath",
    *,
    format: str | None = None,
    tag_column: int | str | None = None,
    encoding: str | None = None,
) -> list[Sentence]:
    """The sentences of a file, as lists of (token, tag). Segmented text has None for each tag.

    `format` is "conllu", "columns", "slashes" (word/TAG) or "words", and by default is detected.
    `tag_column` is a position from 0, "upos" or "xpos". By default it is "upos", or the last.
    """
    lines = list(enumerate(split_lines(read_text(Path(path), encoding)), 1))
    format = _detect(lines) if format is None else one_of("format", format, FORMATS)
    if isinstance(tag_column, str):
        tag_column = CONLLU_COLUMNS[one_of("tag_column", tag_column, CONLLU_COLUMNS)]
    try:
        if format in ("conllu", "columns"):
            sentences = list(_by_column(lines, format == "conllu", tag_column))
        elif tag_column is not None:
            raise ValueError(
                f"it is read as {format!r}, which has no tag_column. See format (--format)."
            )
        elif format == "slashes":
            sentences = [_slashed(number, line) for number, line in lines]
        else:
            sentences = [[(word, None) for word in line.split()] for _, line in lines]
        if not any(sentences):
            raise ValueError("there are no sentences in it.")
        if all(tag == "_" for sentence in sentences for _, tag in sentence):
            raise ValueError(
                "its column of tags is empty. Choose another with tag_column (--tag-column)."
            )
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return list(filter(None, sentences))


def _detect(lines: Lines) -> str:
    sample = [line for _, line in lines[:SAMPLE_LINES] if line.strip() and not COMMENT.match(line)]
    if _most([CONLLU_LINE.fullmatch(line) for line in sample if line[0] != "#"]):
        return "conllu"
    if _most([_as_pair(word) for line in sample for word in line.split()], 0.8):
        return "slashes"
    rows = list(map(_cells, sample))
    width = _usual_width(rows)
    tags = [row[-1] for row in rows if len(row) == width > 1]
    # Tags recur far more than words do. In a few lines, only their spelling can tell.
    looks_tagged = 2 * len(set(tags)) <= len(tags) or _most([TAG.match(tag) for tag in tags])
    is_tabbed = _most(["\t" in line for line in sample])
    return "columns" if len(tags) > 0.8 * len(rows) and (is_tabbed or looks_tagged) else "words"


def _most(truths: list[Any], share: float = 0.5) -> bool:
    return sum(map(bool, truths)) > share * len(truths)


def _cells(line: str) -> list[str]:
    """Only a tab or an ASCII space parts cells: another kind of space may be a token."""
    if "\t" in line.strip():
        return [cell.strip(" ") or cell for cell in line.rstrip().lstrip("\t").split("\t")]
    cells = [cell for cell in line.rstrip().replace("\t", " ").split(" ") if cell]
    return [" ", *cells] if len(cells) == 1 and line[0] == " " else cells


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0


def _by_column(lines: Lines, is_conllu: bool, tag_column: int | None) -> Iterator[Sentence]:
    rows = [
        (number, _cells(line) if line.strip() else [])
        for number, line in lines
        if not (is_conllu and line.startswith("#")) and not COMMENT.match(line)
    ]
    is_header = [HEADER.fullmatch(" ".join(cells)) for _, cells in rows[:HEADER_LINES]]
    rows = rows[next((at for at, found in enumerate(is_header, 1) if found), 0) :]
    sample = [cells for _, cells in rows[:SAMPLE_LINES] if cells]
    width = max(_usual_width(sample), 5 if is_conllu else 2)
    is_numbered = is_conllu or (width > 2 and all(cells[0].isdecimal() for cells in sample))
    usual = CONLLU_COLUMNS["upos"] if is_conllu else width - 1
    column = (
        usual
        if tag_column is None
        else whole_number("tag_column (--tag-column)", tag_column, 1, width - 1)
    )
    for is_filled, group in itertools.groupby(rows, lambda row: bool(row[1])):
        sentence = []
        for number, cells in group if is_filled else ():
            if len(cells) != width:
                raise ValueError(f"line {number} has {len(cells)} columns, and most have {width}.")
            # Ids such as 3-4 and 8.1 are not tokens of their own.
            if not is_conllu or cells[0].isdecimal():
                sentence.append((cells[is_numbered], cells[column]))
        yield sentence


def _as_pair(item: str) -> re.Match[str] | None:
    return SLASHED.fullmatch(item) or UNDERSCORED.fullmatch(item)


def _slashed(number: int, line: str) -> Sentence:
    sentence = []
    for item in PARAGRAPH_NUMBER.sub("", line).split():
        if not (match := _as_pair(item)):
            raise ValueError(f"line {number} has {item!r:.40}, which is not word/TAG.")
        sentence.append((match[1], match[2]))
    return sentence
