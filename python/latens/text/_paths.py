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


def expand(pattern: AnyPath) -> list[Path]:
    """The path itself if it exists, and otherwise whatever it matches, in order."""
    name = os.fspath(pattern)
    if len(name) > LONGEST_PATH or "\0" in name:
        return []
    exists = name and os.path.lexists(workbook_of(Path(name)) or name)
    names = [name] if exists else glob.glob(name, recursive=True)  # noqa: PTH207
    return sorted(map(Path, names), key=natural_order)


def natural_order(path: Path) -> tuple[list[str | int], Path]:
    """Puts part.2 before part.10."""
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path


def visible_files(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Follows links to folders, except those that lead in a circle."""
    if folder.resolve() in ancestors:
        return
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from visible_files(path, ancestors | {folder.resolve()})
        elif path.is_file():
            yield path
