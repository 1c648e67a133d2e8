"""The files that a path, a pattern or a folder stands for."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from latens._types import AnyPath
from latens.text._workbooks import workbook_of

# Longer strings are texts, which would be slow to try as patterns.
LONGEST_PATH = 4096
HIDDEN_ON_WINDOWS = ("desktop.ini", "thumbs.db")


def expand(pattern: AnyPath) -> list[Path]:
    """The path itself if it exists, and otherwise whatever it matches, in order."""
    name = os.fspath(pattern)
    if len(name) > LONGEST_PATH or "\0" in name:
        return []
    exists = name and os.path.lexists(workbook_of(Path(name)) or name)
    names = [name] if exists else glob.glob(name, recursive=True)  # noqa: PTH207
    paths = sorted(map(Path, names), key=natural_order)
    # Such a pattern matches a folder and its files too.
    return (
        paths
        if exists or "**" not in name
        else [p for p in paths if p.is_file() and not is_mark(p)]
    )


def is_mark(path: Path) -> bool:
    """Spark and Dask leave these among the parts of a table."""
    return path.name in ("_SUCCESS", "_metadata", "_common_metadata")


def natural_order(path: Path) -> tuple[list[str | int], Path]:
    """Puts part.2 before part.10."""
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path


def visible_files(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Follows links to folders, except those that lead in a circle."""
    if folder.resolve() in ancestors:
        return
    for path in folder.iterdir():
        if path.name.startswith((".", "~$")) or path.name.lower() in HIDDEN_ON_WINDOWS:
            continue
        if path.is_dir():
            yield from visible_files(path, ancestors | {folder.resolve()})
        elif path.is_file():
            yield path
