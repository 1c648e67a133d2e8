"""From a file to its text."""

import gzip
import zlib
from pathlib import Path

import chardet

GZIP_MAGIC = b"\x1f\x8b"
# These are written in plain ASCII, so ordinary text can pass for them.
LOOKALIKE_ENCODINGS = ("hz", "utf-7")


class NotTextError(ValueError):
    """The file is binary."""


def read_text(path: Path, encoding: str | None) -> str:
    """The decompressed, decoded content, with every line ending as a newline."""
    content = path.read_bytes()
    if content.startswith(GZIP_MAGIC):
        try:
            content = gzip.decompress(content)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"{path} is a damaged gzip file: {error}.") from None
    encoding = (
        encoding
        or chardet.detect(
            content,
            max_bytes=len(content) + 1,
            prefer_superset=True,
            exclude_encodings=LOOKALIKE_ENCODINGS,
        )["encoding"]
    )
    if encoding is None:
        raise NotTextError(f"{path} is not a text file. If it is one, name its encoding.")
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise ValueError(f"encoding {encoding!r} is unknown. Try utf-8 or cp1252.") from None
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{path} is not valid {encoding} at byte {error.start:,}. Name its real encoding."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this does not split at form feeds or Unicode separators."""
    lines = text.split("\n")
    return lines if lines[-1] else lines[:-1]


def plain_name(path: Path) -> Path:
    """`path` without `.gz`."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
