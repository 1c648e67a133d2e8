"""The commands that find topics and apply them."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

import latens
from latens._extras import optional
from latens._printing import printable
from latens.cli._demo import standard_library_docstrings
from latens.cli._options import Count, Flag, SeedOption, check_destination
from latens.cli._output import note, print_json

if TYPE_CHECKING:
    from latens.text import Corpus


@Parameter(name="*", group="Reading the corpus")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """
    Parameters
    ----------
    text_column
        The column that holds the text: its name, or its position from 0.
    label_column
        The column that holds each document's label.
    id_column
        The column that names each document.
    encoding
        The file's encoding, if it is detected wrongly.
    format
        The file's format, if its name does not tell.
    header
        Whether a CSV or TSV file starts with column names.
    vocabulary
        The words of a file of counts, one a line.
    """

    text_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    encoding: str | None = None
    format: (
        Literal["lines", "jsonl", "csv", "tsv", "xlsx", "parquet", "ldac", "uci", "mm"] | None
    ) = None
    header: bool = True
    vocabulary: Path | None = None

    def read(self, path: Path) -> "Corpus":
        return self._noted(latens.text.read_corpus(path, **asdict(self)))

    def scan(self, paths: list[Path]) -> Iterator["Corpus"]:
        parts = iter(latens.text.scan_corpus(paths, **asdict(self)))
        yield self._noted(next(parts))
        yield from parts

    def _noted(self, corpus: "Corpus") -> "Corpus":
        if self.text_column is None and corpus.text_column not in (None, "text"):
            note(f"Reading the column {corpus.text_column!r}.")
        return corpus


DEFAULT_READING = Reading()


def demo() -> None:
    """Show the topics of the docstrings in Python's standard library."""
    model = latens.TopicModel(12, random_state=0)
    _timed(model, partial(model.fit, standard_library_docstrings()))
    _print_topics(model, 10)


def topics(
    corpus: Annotated[list[Path], Parameter(negative=())],
    /,
    *,
    n_topics: Annotated[int | Literal["auto"], Parameter(alias="-k")] = "auto",
    model: Literal["lda", "plsa", "lsa", "mixture", "unigram", "auto"] = "lda",
    method: Literal["cvb0", "variational", "online", "svd", "als"] | None = None,
    seed_words: Annotated[list[str] | None, Parameter(negative=())] = None,
    words: Count = 10,
    seed: SeedOption = 0,
    save: Path | None = None,
    report: Path | None = None,
    quotes: bool = True,
    table: Path | None = None,
    json: Flag = False,
    jobs: int | None = None,
    checkpoint_dir: Path | None = None,
    scheduler: str | None = None,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Find the topics of a corpus, and print each one's share and words.

    Parameters
    ----------
    corpus
        A folder of text files; or files or patterns, of any size: one document a line, JSON Lines,
        CSV, TSV, Excel, Parquet, LDA-C, UCI bag of words or Matrix Market.
    n_topics
        The number of topics, or auto to choose it.
    model
        The kind of model. The mixture suits short texts, and auto chooses.
    method
        How to fit it: cvb0, variational or online for LDA; svd or als for LSA.
    seed_words
        Words, with commas between, to tie one topic to. Repeat it for more topics.
    words
        How many words to print for each topic.
    seed
        The same seed gives the same topics.
    save
        Write the model to this file, for `latens infer`.
    report
        Write a page that shows the topics to this HTML file.
    quotes
        Whether the report quotes each topic's most typical documents.
    table
        Write each document's topic shares to this CSV file.
    json
        Print JSON.
    jobs
        Threads to use. By default, every core.
    checkpoint_dir
        Keep the state of the fit in this folder. The same command then goes on if it was killed.
    scheduler
        The address of a Dask scheduler, whose workers share out the files and read them.
    """
    outputs = {"--save": save, "--report": report, "--table": table}
    paths = {option: path for option, path in outputs.items() if path is not None}
    for option, path in paths.items():
        for source in corpus:
            check_destination(path, source, "corpus", option)
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise ValueError(f"{' and '.join(paths)} must name different files.")
    if n_topics != "auto" and n_topics < 1:
        raise ValueError(f"-k must be at least 1, or auto, not {n_topics}.")
    if method is not None and model not in ("lda", "lsa"):
        raise ValueError("--method needs --model lda or --model lsa.")
    groups = [
        [word.strip() for word in group.split(",") if word.strip()] for group in seed_words or ()
    ]
    fitted = latens.TopicModel(
        n_topics,
        model=model,
        seed_words=groups or None,
        model_params=None if method is None else {"method": method},
        random_state=seed,
        n_jobs=jobs,
    )
    with contextlib.ExitStack() as stack:
        if scheduler is None:
            fit = partial(fitted.fit, reading.scan(corpus))
        else:
            client = stack.enter_context(optional("distributed", "latens[dask]").Client(scheduler))
            files = latens.text.scan_corpus(corpus, **asdict(reading))
            fit = partial(latens.distributed.fit, fitted, files, client)
        _timed(fitted, partial(fit, checkpoint_dir=checkpoint_dir))
        if save is not None:
            fitted.save(save)
        if table is not None:
            fitted.to_csv(table)
        if report is not None:
            is_quoting = fitted.report(report, quote=quotes).quotes_documents
            note(
                f"Wrote {report}."
                + " It quotes documents; --no-quotes leaves them out." * is_quoting
            )
    if json:
        found = zip(fitted.topic_prob_.tolist(), fitted.top_words(words), strict=True)
        listed = [
            {"topic": i, "share": share, "words": top} for i, (share, top) in enumerate(found)
        ]
        kind = fitted.leaderboard_[0]["model"] if model == "auto" else model
        print_json({"model": kind, "n_documents": fitted.n_documents_, "topics": listed})
    else:
        _print_topics(fitted, words)


def infer(
    model: Path,
    corpus: Annotated[list[Path], Parameter(negative=())],
    /,
    *,
    json: Flag = False,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Print each document's topic shares under a saved model, as CSV.

    Parameters
    ----------
    model
        A file from `latens topics --save`.
    corpus
        The documents, in any form that `latens topics` reads.
    json
        Print one JSON object a line.
    """
    from latens._export import csv_text, rows

    fitted = latens.load(model)
    if not isinstance(fitted, latens.TopicModel):
        raise ValueError(f"{model} holds a {type(fitted).__name__}, and infer needs a TopicModel.")
    table = fitted._table(reading.scan(corpus))
    if not json:
        sys.stdout.writelines(csv_text(table))
        return
    for part in table:
        for name, topic, shares in rows(*part):
            print_json({"id": name, "topic": topic, "shares": shares})


def _timed(model: "latens.TopicModel", fit: Callable[[], object]) -> None:
    start = time.perf_counter()
    fit()
    if model.vectorizer_.vocabulary == list(map(str, range(model.topic_word_.shape[1]))):
        note("No vocabulary was found, so words are shown by number. See --vocabulary.")
    size = f"{model.n_documents_:,} documents, {model.topic_word_.shape[1]:,} terms"
    ending = "" if model.converged_ else ", and had not yet converged"
    if hasattr(model, "leaderboard_"):
        size += f", {len(model.topic_prob_)} topics chosen"
    note(f"{size}: fitted in {time.perf_counter() - start:.2f} s{ending}")


def _print_topics(model: "latens.TopicModel", n_words: int) -> None:
    for topic, words in enumerate(model.top_words(n_words)):
        print(f"{topic:>3} {model.topic_prob_[topic]:>6.1%}  {printable(' '.join(words))}")
