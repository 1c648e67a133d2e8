"""The commands that cut text into words and tag it, and the one that trains them."""

import itertools
import json as json_format
import re
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import latens
from latens._printing import printable, spreadsheet_cell
from latens.cli._options import Flag, check_destination
from latens.cli._output import note, print_csv

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
Model = Annotated[Path, Parameter(alias="-m")]


@Parameter(name="*", group="Reading and cutting the text")
@dataclass(frozen=True, kw_only=True)
class Cutting:
    """
    Parameters
    ----------
    dictionary
        A word-frequency dictionary, in place of the built-in one.
    user_dictionary
        More words: `word [frequency] [tag]` on each line. Repeat it for more files.
    encoding
        The text's encoding, if it is detected wrongly.
    jobs
        Threads to use. By default, every core.
    """

    dictionary: Path | None = None
    user_dictionary: Annotated[list[Path] | None, Parameter(negative=())] = None
    encoding: str | None = None
    jobs: int | None = None

    def segmenter(self, model: Path | None) -> Any:
        if model and self.dictionary:
            raise ValueError("A saved segmenter has its own dictionary. Leave --dictionary out.")
        segmenter = (
            _load(model, "Segmenter")
            if model
            else latens.tagging.Segmenter.from_dictionary(self.dictionary)
        )
        for path in self.user_dictionary or ():
            segmenter.add_dictionary(path)
        segmenter.n_jobs = self.jobs
        return segmenter

    def segmenter_if_chosen(self, model: Path | None) -> Any:
        return self.segmenter(model) if model or self.dictionary or self.user_dictionary else None

    def batches(self, files: Iterable[Path]) -> Iterator[list[str]]:
        from latens.text._files import decompressed, opened, stream_lines

        for path in list(files) or [Path("-")]:
            if str(path) != "-":
                with opened(path) as stream:
                    yield from stream_lines(stream, str(path), self.encoding)
                continue
            with (
                open(sys.stdin.fileno(), "rb", closefd=False) as file,
                decompressed(file, "Standard input") as stream,
            ):
                yield from stream_lines(stream, "Standard input", self.encoding)


DEFAULT_CUTTING = Cutting()


def segment(
    *files: Path,
    model: Annotated[Path | None, Parameter(alias="-m")] = None,
    separator: str = " ",
    json: Flag = False,
    cutting: Cutting = DEFAULT_CUTTING,
) -> None:
    """Cut each line of Chinese text into words.

    Parameters
    ----------
    files
        Text files. Without any, standard input.
    model
        A file from `latens train segmenter`. By default the built-in dictionary does the cutting.
    separator
        What to print between words.
    json
        Print a JSON list for each line, with its white space too.
    """
    segmenter = cutting.segmenter(model)
    for lines in cutting.batches(files):
        cuts = segmenter.cut_many(lines)
        words = (itertools.filterfalse(str.isspace, pieces) for pieces in cuts)
        _print_lines(map(_as_json, cuts) if json else map(separator.join, words))


def tag(
    *files: Path,
    model: Annotated[Path | None, Parameter(alias="-m")] = None,
    segmenter: Path | None = None,
    tokenized: Flag = False,
    json: Flag = False,
    cutting: Cutting = DEFAULT_CUTTING,
) -> None:
    """Print each line as word/TAG.

    Parameters
    ----------
    files
        Text files. Without any, standard input.
    model
        A file from `latens train`. By default, the parts of speech in the Chinese dictionary.
    segmenter
        A file from `latens train segmenter`, to cut the text with.
    tokenized
        Take the tokens between the spaces as they are.
    json
        Print a JSON list of [token, tag] for each line.
    """
    if tokenized and not model:
        raise ValueError("--tokenized needs a --model.")
    tagger = model and _load(model, "PosTagger", "EntityRecognizer")
    cutter = cutting.segmenter_if_chosen(segmenter) if tagger else cutting.segmenter(segmenter)
    for lines in cutting.batches(files):
        tagged: Iterable[Iterable[tuple[str, str]]]
        if tagger:
            tagger.n_jobs = cutting.jobs
            sentences = [
                line.split() if tokenized else tagger._tokens(line, cutter) for line in lines
            ]
            tagged = map(zip, sentences, tagger.tag_many(sentences))
        else:
            tagged = map(cutter.tag_text, lines)
        _print_lines(
            _as_json(list(pairs)) if json else " ".join(map("/".join, pairs)) for pairs in tagged
        )


def entities(
    *files: Path,
    model: Model,
    segmenter: Path | None = None,
    json: Flag = False,
    cutting: Cutting = DEFAULT_CUTTING,
) -> None:
    """Print the named entities as CSV: their line from 1, their characters from 0, type and text.

    Parameters
    ----------
    files
        Text files. Without any, standard input.
    model
        A file from `latens train entities`.
    segmenter
        A file from `latens train segmenter`, to cut the text with.
    json
        Print one JSON object for each entity.
    """
    recognizer, cutter = _load(model, "EntityRecognizer"), cutting.segmenter_if_chosen(segmenter)
    titles, numbers = ("line", "start", "end", "type", "text"), itertools.count(1)
    if not json:
        print(",".join(titles))
    for lines in cutting.batches(files):
        rows = [
            (number, start, end, kind, line[start:end])
            for line, number in zip(lines, numbers, strict=False)
            for start, end, kind in recognizer.entities(line, segmenter=cutter)
        ]
        if json:
            _print_lines(_as_json(dict(zip(titles, row, strict=True))) for row in rows)
        else:
            print_csv([*row[:3], *map(spreadsheet_cell, row[3:])] for row in rows)


def train(
    task: Literal["segmenter", "pos", "entities"],
    corpus: Path,
    /,
    *,
    save: Path,
    training: Literal["perceptron", "counts"] = "perceptron",
    test: Path | None = None,
    format: Literal["conllu", "columns", "slashes", "words"] | None = None,
    tag_column: str | None = None,
    encoding: str | None = None,
) -> None:
    """Train a segmenter, a part-of-speech tagger or an entity recognizer.

    Parameters
    ----------
    task
        What to train.
    corpus
        CoNLL-U, a token and its tag on each line, word/TAG lines, or words between spaces.
    save
        Write the model to this file.
    training
        For a tagger or recognizer. The perceptron is the more accurate.
    test
        A corpus of the same kind. The model's scores on it are printed as JSON.
    format
        The corpus's format, if it is detected wrongly.
    tag_column
        The column of tags: upos, xpos or a position from 0.
    encoding
        The corpus's encoding, if it is detected wrongly.
    """
    for source in filter(None, (corpus, test)):
        check_destination(save, source, "corpus")
    if task == "segmenter" and training != "perceptron":
        raise ValueError("--training is for pos and entities.")
    tagging = latens.tagging
    column = int(tag_column) if tag_column and tag_column.isdecimal() else tag_column

    def read(path: Path) -> Any:
        sentences = tagging.read_tagged(path, format=format, tag_column=column, encoding=encoding)
        if task != "segmenter" and sentences[0][0][1] is None:
            raise ValueError(f"{path} is read as words without tags. See --format.")
        return sentences

    sentences, gold = read(corpus), test and read(test)
    tagger = tagging.PosTagger if task == "pos" else tagging.EntityRecognizer
    start = time.perf_counter()
    model = (tagging.Segmenter() if task == "segmenter" else tagger(training)).fit(sentences)
    size = f"{sum(map(len, sentences)):,} tokens in {len(sentences):,} sentences"
    note(f"{size}: trained in {time.perf_counter() - start:.2f} s")
    model.save(save)
    if gold:
        scores = model.evaluate(gold)
        print(_as_json({"accuracy": scores} if task == "pos" else _as_plain(scores)))


def _as_plain(value: Any) -> Any:
    """Named tuples as dictionaries, and None for NaN, which JSON lacks."""
    fields = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(fields, dict):
        return {name: _as_plain(field) for name, field in fields.items()}
    return value if value == value else None


def _load(path: Path, *classes: str) -> Any:
    model = latens.load(path)
    if type(model).__name__ not in classes:
        raise ValueError(f"{path} holds a {type(model).__name__}, not a {' or '.join(classes)}.")
    return model


_as_json = json_format.JSONEncoder(ensure_ascii=False).encode


def _print_lines(lines: Iterable[str]) -> None:
    text = "".join([line + "\n" for line in lines])
    if sys.stdout.isatty():
        text = CONTROL.sub(lambda match: printable(match[0]), text)
    print(text, end="", flush=True)
