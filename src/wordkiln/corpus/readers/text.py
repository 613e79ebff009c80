"""Read a stream as blocks of UTF-8 lines."""

import codecs
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from wordkiln.corpus import limits
from wordkiln.corpus.encoding import batches
from wordkiln.corpus.encoding.batches import Documents
from wordkiln.corpus.options import Options
from wordkiln.corpus.tokenizers import SCANNED, last_break
from wordkiln.errors import CorpusError, LimitError
from wordkiln.progress import SILENT, Progress

_ENCODING_ADVICE = (
    "Name its encoding with encoding= (--encoding): Windows saves Chinese as gb18030, Western text as "
    "cp1252, and 'Unicode text' as utf-16."
)


class UndecodableError(CorpusError, UnicodeError):
    """A file is not in the encoding that it is read with."""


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

    def blocks(self, *, cut_long_lines: bool = False) -> Iterator[Block]:
        """Blocks of whole lines, each ending in a line feed. A line that is cut is cut between tokens."""
        line = 1
        pending: list[bytes] = []
        try:
            for chunk in _with_line_feeds(self._utf8_chunks()):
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
            raise UndecodableError(
                f"{self.name}, line {line:,}, is not {self.options.encoding} text. {_ENCODING_ADVICE} "
                "If only a few bytes are damaged, use unicode_errors='replace' (--unicode-errors)."
            ) from error
        if any(pending):
            yield _block(b"".join([*pending, b"\n"]), line)

    def lines(self) -> Generator[Documents, None, None]:
        """Each line as a document, up to `nrows` of them."""
        left = self.options.nrows
        for block in self.blocks(cut_long_lines=self.options.tokenization.tokenize in SCANNED):
            ends = block.line_ends
            if left is not None and len(ends) >= left:
                yield Documents(block.text[: ends[:left].max(initial=0)], ends[:left], self.name)
                return
            left = left and left - len(ends)
            unfinished = not block.text.endswith(b"\n")
            yield Documents(
                block.text, np.append(ends, len(block.text)) if unfinished else ends, self.name, unfinished
            )

    def _raw_chunks(self) -> Iterator[Any]:
        left = self.length
        while raw := self.stream.read(
            batches.BATCH_BYTES if left is None else min(left, batches.BATCH_BYTES)
        ):
            self.progress.advance(len(raw))
            left = left and left - len(raw)
            yield raw
        yield b""

    def _utf8_chunks(self) -> Iterator[bytes]:
        encoding, errors = self.options.encoding, self.options.unicode_errors
        decoder = codecs.getincrementaldecoder(encoding)(errors)
        unchanged = (encoding, errors) == ("utf-8", "strict")
        for number, raw in enumerate(self._raw_chunks()):
            if isinstance(raw, str):
                yield raw.encode("utf-8", "surrogatepass")
                continue
            state, failure = decoder.getstate(), None
            try:
                text = decoder.decode(raw, final=not raw)
            except UnicodeDecodeError as error:
                # The lines before the fault may be all that is wanted, and they give its line number.
                raw, failure = raw[: max(0, len(raw) - len(error.object) + error.start)], error
                decoder.setstate(state)
                text = decoder.decode(raw)
            if number == 0 and text.count("\0", 0, 4096) > max(1, min(len(text), 4096) // 50):
                raise UndecodableError(
                    f"{self.name}, line 1, is binary data, not {encoding} text. {_ENCODING_ADVICE}"
                )
            yield raw if unchanged else text.encode("utf-8", "surrogatepass")
            if failure:
                raise failure


def _with_line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    after_return = False
    for chunk in filter(None, chunks):
        ends_in_return = chunk.endswith(b"\r")
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = ends_in_return
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if _has_bare_return(chunk) else chunk


def _has_bare_return(chunk: bytes) -> bool:
    """Before a line feed, a carriage return is only whitespace and can stay."""
    if b"\r" not in chunk:
        return False
    codes = np.frombuffer(chunk, np.uint8)
    return chunk.endswith(b"\r") or bool(((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any())


def _block(text: bytes, first_line: int) -> Block:
    if codecs.BOM_UTF8[:1] in text:
        # Files that were concatenated have byte-order marks at the start of later lines too.
        text = text.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    return Block(text, first_line, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1)
