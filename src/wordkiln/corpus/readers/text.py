"""Read a stream as blocks of UTF-8 lines."""

import codecs
import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from wordkiln.corpus import limits
from wordkiln.corpus.encoding import batches
from wordkiln.corpus.encoding.batches import Documents
from wordkiln.corpus.options import Options
from wordkiln.corpus.tokenizers import SCANNED, last_break
from wordkiln.errors import LimitError, UndecodableError
from wordkiln.formats.text import utf8_chunks, with_line_feeds
from wordkiln.progress import SILENT, Progress

_ENCODING_ADVICE = (
    "Name its encoding with encoding= (--encoding): Windows saves Chinese as gb18030, Western text as "
    "cp1252, and 'Unicode text' as utf-16."
)


@dataclass
class Block:
    text: bytes
    first_line: int
    line_ends: np.ndarray


@dataclass
class TextStream:
    """The next `length` bytes of `stream`, or all of it."""

    stream: IO[Any]
    name: str
    options: Options
    progress: Progress = SILENT
    length: int | None = None
    head: Any = b""
    """What has been read from `stream` already."""

    def blocks(self, *, cut_long_lines: bool = False) -> Iterator[Block]:
        """Blocks of whole lines, each ending in a line feed. A line that is cut is cut between tokens."""
        line = 1
        pending: list[bytes] = []
        try:
            for chunk in with_line_feeds(self.chunks()):
                end = chunk.rfind(b"\n") + 1
                if not end and cut_long_lines and len(chunk) > batches.BATCH_BYTES // 4:
                    chunk, pending = b"".join([*pending, chunk]), []
                    end = last_break(str(self.options.tokenization.tokenize), chunk)
                    if len(chunk) - end > limits.TOKEN_BYTES:
                        raise limits.token_too_long(self.name, chunk[end:])
                if end:
                    block = _block(b"".join([*pending, memoryview(chunk)[:end]]), line)
                    line, pending = line + len(block.line_ends), []
                    yield block
                # A cut line always leaves something pending, so that the end of the file ends it.
                pending.append(chunk[end:] or (b"" if chunk.endswith(b"\n") or not chunk else b" "))
                if sum(map(len, pending)) > limits.ROW_BYTES:
                    raise LimitError(
                        f"{self.name}, line {line:,}, is longer than the limit of {limits.ROW_BYTES:,} bytes."
                    )
        except UnicodeError as error:
            raise self.undecodable(line) from error
        if any(pending):
            yield _block(b"".join([*pending, b"\n"]), line)

    def lines(self) -> Generator[Documents, None, None]:
        """Each line as a document, up to `nrows` of them."""
        left = math.inf if self.options.nrows is None else self.options.nrows
        for block in self.blocks(cut_long_lines=self.options.tokenization.tokenize in SCANNED):
            ends = block.line_ends
            if len(ends) >= left:
                ends = ends[: int(left)]
                yield Documents(block.text[: ends.max(initial=0)], ends, self.name)
                return
            left -= len(ends)
            unfinished = not block.text.endswith(b"\n")
            yield Documents(
                block.text, np.append(ends, len(block.text)) if unfinished else ends, self.name, unfinished
            )

    def raw_chunks(self) -> Iterator[Any]:
        """Bytes or, from a file that is open as text, strings."""
        left = math.inf if self.length is None else self.length
        raw = self.head
        while raw := raw or self.stream.read(int(min(left, batches.BATCH_BYTES))):
            self.progress.advance(len(raw))
            left -= len(raw)
            yield raw
            raw = b""

    def chunks(self) -> Iterator[bytes]:
        """The text in UTF-8. A chunk may end anywhere, and bytes that are no text raise `UnicodeError`."""
        chunks = utf8_chunks(self.raw_chunks(), self.options.encoding, self.options.unicode_errors)
        for number, chunk in enumerate(chunks):
            if number == 0 and chunk.count(b"\0", 0, 4096) > max(1, min(len(chunk), 4096) // 50):
                raise UndecodableError(
                    f"{self.name}, line 1, is binary data, not {self.options.encoding} text. "
                    + _ENCODING_ADVICE
                )
            yield chunk

    def undecodable(self, line: int) -> UndecodableError:
        return UndecodableError(
            f"{self.name}, line {line:,}, is not {self.options.encoding} text. {_ENCODING_ADVICE} "
            "If only a few bytes are damaged, use unicode_errors='replace' (--unicode-errors)."
        )


def _block(text: bytes, first_line: int) -> Block:
    ends = _line_ends(text)
    # Files that were concatenated have byte-order marks at the start of later lines too.
    starts = np.append(0, ends)
    starts = starts[starts < len(text)]
    suspects = starts[np.frombuffer(text, np.uint8)[starts] == codecs.BOM_UTF8[0]]
    if any(text.startswith(codecs.BOM_UTF8, start) for start in suspects.tolist()):
        text = text.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
        ends = _line_ends(text)
    return Block(text, first_line, ends)


def _line_ends(text: bytes) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1
