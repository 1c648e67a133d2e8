"""Writes a file whole, or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from latens._types import AnyPath


def replace(path: AnyPath, content: bytes) -> None:
    """Leave `path` with either all of `content` or what it had."""
    with replacing(path) as file:
        file.write(content)


@contextlib.contextmanager
def replacing(path: AnyPath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended well."""
    target = Path(path).resolve()
    temporary = target.with_name(_temporary_name(target, secrets.token_hex(8)))
    try:
        if target.exists() and not target.is_file():  # a device or a pipe must not be renamed over
            with target.open("wb") as file:
                yield file
            return
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(target), str(temporary)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def discard_unfinished(path: Path) -> None:
    """Removes what a process left if it was killed while it wrote `path`."""
    for file in path.resolve().parent.glob(_temporary_name(path, "?" * 16)):
        file.unlink()


def _temporary_name(path: Path, token: str) -> str:
    return f".{path.name:.40}-{token}.tmp"
