"""The `latens` command. Results go to standard output; notes and errors to standard error."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence

from cyclopts import App, CycloptsError

import latens
from latens.cli._classify import classify
from latens.cli._evaluate import evaluate
from latens.cli._hmm import hmm
from latens.cli._match import match
from latens.cli._output import note
from latens.cli._tagging import entities, segment, tag, train
from latens.cli._topics import demo, infer, topics

app = App(
    name="latens", help="Find hidden structure in text and sequences.", version=latens.__version__
)
for command in demo, topics, infer, hmm, segment, tag, entities, train, match, evaluate, classify:
    app.command(command)


def main() -> None:
    # Searching the imported modules for cycles, again and again and at exit, takes 0.3 s.
    gc.set_threshold(500_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        run(sys.argv[1:])
    finally:
        gc.freeze()


def run(arguments: Sequence[str]) -> None:
    """Run one command. A user's error is one line and a non-zero status."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            app(arguments, print_error=False, exit_on_error=False, result_action="return_none")
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # Python flushes once more at exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (CycloptsError, ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        note(f"latens: {_describe(error)}")
        sys.exit(2 if isinstance(error, CycloptsError) else 1)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__
