"""From a file to its text."""

import contextlib
import gzip
import io
import itertools
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from latens.text._decoding import CHINESE_ENCODINGS, USUAL_ENCODINGS, Candidates, Decoder
from latens.text._workbooks import sheet_text, workbook_of

CHUNK_BYTES = 1 << 20
WHOLE = -1
# Characters in a line, or in a quoted cell.
LONGEST_LINE = 1 << 28
# Bytes of a file that is read whole, once it is decompressed.
LARGEST_FILE = 1 << 31
GZIP_MAGIC = b"\x1f\x8b"


class Chunk(NamedTuple):
    """Whole lines of a file. The last chunk has the last line that is not blank."""

    text: str
    first_line: int = 1
    is_last: bool = True


@contextlib.contextmanager
def decompressed(file: io.BufferedReader, name: str) -> Iterator[io.BufferedIOBase]:
    """The file's content, whether or not it is gzipped."""
    try:
        yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MAGIC) else file
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{name} is a damaged gzip file: {error}.") from None


def read_text(path: Path, encoding: str | None, candidates: Candidates = USUAL_ENCODINGS) -> str:
    """The decompressed, decoded content, with every line ending as a newline."""
    return "".join(text for text, _ in _decoded_blocks(path, encoding, candidates, WHOLE))


def read_chunks(path: Path, encoding: str | None, size: int) -> Iterator[Chunk]:
    """What `read_text` gives, from about `size` bytes at a time."""
    held, line = "", 1
    for text, is_last in _decoded_blocks(path, encoding, USUAL_ENCODINGS, size):
        held += text
        cut = len(held) if is_last else held.rfind("\n", 0, len(held.rstrip())) + 1
        if cut or is_last:
            yield Chunk(held[:cut], line, is_last)
            held, line = held[cut:], line + held.count("\n", 0, cut * (not is_last))
        _check_line(str(path), len(held))


def rest_of(chunks: Iterator[Chunk]) -> str:
    """For a format that cannot be read in parts."""
    texts, size = [], 0
    for chunk in chunks:
        texts.append(chunk.text)
        _check_size("it", size := size + len(chunk.text))
    return "".join(texts)


def _check_line(name: str, length: int) -> None:
    if length > LONGEST_LINE:
        raise ValueError(f"{name} has a line of more than {LONGEST_LINE:,} characters, the limit.")


def _check_size(name: str, size: int) -> None:
    if size > LARGEST_FILE:
        raise ValueError(
            f"{name} has more than {LARGEST_FILE:,} bytes of text, which is the limit for a file "
            "that is read whole."
        )


@contextlib.contextmanager
def opened(path: Path) -> Iterator[io.BufferedIOBase]:
    """The file's content. That of a workbook is its sheet, in UTF-8."""
    if workbook_of(path):
        yield io.BytesIO(sheet_text(path).encode(errors="replace"))
    else:
        with path.open("rb") as file, decompressed(file, str(path)) as stream:
            yield stream


def _read_whole(stream: io.BufferedIOBase, path: Path) -> bytes:
    if not workbook_of(path):
        _check_size(str(path), path.stat().st_size)
    if not isinstance(stream, gzip.GzipFile):
        return stream.read()
    content, line_start = io.BytesIO(), 0
    while block := stream.read(CHUNK_BYTES):
        content.write(block)
        line_start = content.tell() if b"\n" in block or b"\r" in block else line_start
        _check_size(str(path), content.tell())
        _check_line(str(path), content.tell() - line_start)
    return content.getvalue()


def _decoded_blocks(
    path: Path, encoding: str | None, candidates: Candidates, size: int
) -> Iterator[tuple[str, bool]]:
    """With whether each is the last."""
    decoder = Decoder(str(path), "utf-8" if workbook_of(path) else encoding, candidates)
    with opened(path) as stream:
        is_last = False
        while not is_last:
            block = _read_whole(stream, path) if size == WHOLE else stream.read(size)
            is_last = size == WHOLE or len(block) < size
            yield decoder.decode(block, is_last=is_last), is_last


def stream_lines(stream: io.BufferedIOBase, name: str, encoding: str | None) -> Iterator[list[str]]:
    """Batches of lines as they arrive."""
    decoder, unfinished, length = Decoder(name, encoding, CHINESE_ENCODINGS), [""], 0
    for block in itertools.chain(iter(partial(stream.read1, CHUNK_BYTES), b""), [b""]):
        *lines, rest = decoder.decode(block, is_last=not block).split("\n")
        if lines:
            lines[0], unfinished, length = "".join([*unfinished, lines[0]]), [], 0
            yield lines
        unfinished.append(rest)
        _check_line(name, length := length + len(rest))
    if last := "".join(unfinished):
        yield [last]


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this does not split at form feeds or Unicode separators."""
    lines = text.split("\n")
    return lines if lines[-1] else lines[:-1]


def plain_name(path: Path) -> Path:
    """`path` without `.gz` or the name of a sheet."""
    path = workbook_of(path) or path
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
