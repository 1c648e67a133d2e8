"""From a file to its text."""

import codecs
import contextlib
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import chardet

CHUNK_BYTES = 1 << 20
WHOLE = -1
# Characters in a line, or in a quoted cell.
LONGEST_LINE = 1 << 28
GZIP_MAGIC = b"\x1f\x8b"
# These are written in plain ASCII, so ordinary text can pass for them.
LOOKALIKE_ENCODINGS = ("hz", "utf-7")
# A line or two of Chinese could pass for many things, unless the choice is narrowed to these.
CHINESE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "gb18030", "big5hkscs")

Candidates = tuple[str, ...] | None


class NotTextError(ValueError):
    """The file is binary."""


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


def read_text(path: Path, encoding: str | None, candidates: Candidates = None) -> str:
    """The decompressed, decoded content, with every line ending as a newline."""
    return "".join(text for text, _ in _decoded_blocks(path, encoding, candidates, WHOLE))


def read_chunks(path: Path, encoding: str | None, size: int) -> Iterator[Chunk]:
    """What `read_text` gives, from about `size` bytes at a time."""
    held, line = "", 1
    for text, is_last in _decoded_blocks(path, encoding, None, size):
        held += text
        cut = len(held) if is_last else held.rfind("\n", 0, len(held.rstrip())) + 1
        if cut or is_last:
            yield Chunk(held[:cut], line, is_last)
            held, line = held[cut:], line + held.count("\n", 0, cut * (not is_last))
        if len(held) > LONGEST_LINE:
            raise ValueError(
                f"{path}: line {line:,} passes the limit of {LONGEST_LINE:,} characters."
            )


def _decoded_blocks(
    path: Path, encoding: str | None, candidates: Candidates, size: int
) -> Iterator[tuple[str, bool]]:
    """With whether each is the last. The encoding is judged by the first that is not ASCII."""
    name, decoder, offset, is_last = str(path), None, 0, False
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    with path.open("rb") as file, decompressed(file, name) as stream:
        while not is_last:
            block = stream.read(size)
            is_last = size == WHOLE or len(block) < size
            if decoder is None and (not offset or not block.isascii()):
                # A character that is cut in two would count against its encoding.
                whole_lines = block if is_last else block[: block.rfind(b"\n") + 1] or block
                judged = _decoder(name, whole_lines, encoding, candidates)
                is_settled = encoding or not block.isascii() or b"\0" in block or b"\x1b" in block
                decoder = judged if is_settled else None
            text = (
                _decode(name, decoder, block, offset, is_last=is_last)
                if decoder
                else block.decode()
            )
            yield newlines.decode(text if offset else text.removeprefix("\ufeff"), is_last), is_last
            offset += len(block)


def stream_lines(stream: io.BufferedIOBase, name: str, encoding: str | None) -> Iterator[list[str]]:
    """Batches of lines as they arrive. The encoding is judged by the first that is not ASCII."""
    decoder, offset, unfinished = None, 0, [""]
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    while True:
        chunk = stream.read1(CHUNK_BYTES)
        if decoder is None and (encoding or not chunk.isascii() or b"\0" in chunk):
            decoder = _decoder(name, chunk, encoding, CHINESE_ENCODINGS)
        text = (
            _decode(name, decoder, chunk, offset, is_last=not chunk) if decoder else chunk.decode()
        )
        *lines, rest = newlines.decode(
            text if offset else text.removeprefix("\ufeff"), not chunk
        ).split("\n")
        if lines:
            lines[0], unfinished = "".join([*unfinished, lines[0]]), []
            yield lines
        unfinished.append(rest)
        offset += len(chunk)
        if not chunk:
            break
    if last := "".join(unfinished):
        yield [last]


def _decoder(
    name: str, sample: bytes, encoding: str | None, candidates: Candidates
) -> tuple[str, codecs.IncrementalDecoder]:
    encoding = (
        encoding
        or chardet.detect(
            sample,
            max_bytes=len(sample) + 1,
            prefer_superset=True,
            include_encodings=candidates,
            no_match_encoding="utf-8" if candidates else "cp1252",
            exclude_encodings=LOOKALIKE_ENCODINGS,
        )["encoding"]
    )
    if encoding is None:
        raise NotTextError(f"{name} is not a text file. If it is one, name its encoding.")
    try:
        "".encode(encoding)  # refuses codecs such as base64, which are not for text
        return encoding, codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise ValueError(f"encoding {encoding!r} is unknown. Try utf-8 or cp1252.") from None


def _decode(
    name: str,
    decoder: tuple[str, codecs.IncrementalDecoder],
    chunk: bytes,
    offset: int,
    *,
    is_last: bool,
) -> str:
    try:
        return decoder[1].decode(chunk, is_last)
    except UnicodeError as error:
        position = offset + getattr(error, "start", 0)
        raise ValueError(
            f"{name} is not valid {decoder[0]} at byte {position:,}. Name its real encoding."
        ) from None


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this does not split at form feeds or Unicode separators."""
    lines = text.split("\n")
    return lines if lines[-1] else lines[:-1]


def plain_name(path: Path) -> Path:
    """`path` without `.gz`."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
