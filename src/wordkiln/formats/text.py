"""Turn the bytes of a text file into UTF-8, block by block. Every reader of text goes through here."""

import codecs
import itertools
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np

from wordkiln._core.checks import check_codec
from wordkiln.errors import FormatError, LimitError
from wordkiln.formats.compression import Source, name_of, open_read

BLOCK_BYTES = 1 << 21
MAX_LINE_CHARACTERS = 10_000


def read_lines(source: Source, encoding: str, most_bytes: int, most_lines: int) -> list[str]:
    """All lines of a small file. One that is not small is refused as soon as that shows."""
    name, content = name_of(source), bytearray()
    try:
        with open_read(source) as file:
            for chunk in with_line_feeds(utf8_chunks(raw_chunks(file), check_codec(encoding), "strict")):
                content += chunk
                if len(content) > most_bytes or content.count(b"\n") > most_lines:
                    raise LimitError(
                        f"{name} is too long: the limits are {most_bytes:,} bytes and {most_lines:,} lines."
                    )
        lines = content.decode().removeprefix("\ufeff").split("\n")
    except UnicodeError:
        line = content.count(b"\n") + 1
        raise FormatError(
            f"{name}, line {line}, is not {encoding} text. Give its encoding, or save it as UTF-8."
        ) from None
    for number, text in enumerate(lines, 1):
        if len(text) > MAX_LINE_CHARACTERS:
            raise LimitError(f"{name}, line {number}, is longer than {MAX_LINE_CHARACTERS:,} characters.")
    return lines


def raw_chunks(stream: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: stream.read(BLOCK_BYTES), b"")


def utf8_chunks(chunks: Iterable[bytes | str], encoding: str, errors: str) -> Iterator[bytes]:
    """The same text in UTF-8. All that comes before a bad byte is yielded before its `UnicodeError`.

    `encoding` is a name from `check_codec`. Strict UTF-8 passes through as it is, so its chunks can end
    inside a character.
    """
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    unchanged = (encoding, errors) == ("utf-8", "strict")
    for raw in itertools.chain(filter(None, chunks), [b""]):
        if isinstance(raw, str):
            yield raw.encode("utf-8", "surrogatepass")
            continue
        state, failure = decoder.getstate(), None
        if unchanged and not state[0] and raw.isascii():
            yield raw
            continue
        try:
            text = decoder.decode(raw, final=not raw)
        except UnicodeDecodeError as error:
            # The lines before the fault may be all that is wanted, and they give its line number.
            raw, failure = raw[: max(0, len(raw) - len(error.object) + error.start)], error
            decoder.setstate(state)
            text = decoder.decode(raw)
        yield raw if unchanged else text.encode("utf-8", "surrogatepass")
        if failure:
            raise failure


def with_line_feeds(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The chunks with a line feed for every line break. A carriage return before one may stay."""
    after_return = False
    for chunk in filter(None, chunks):
        ends_in_return = chunk.endswith(b"\r")
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = ends_in_return
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if _has_bare_return(chunk) else chunk


def _has_bare_return(chunk: bytes) -> bool:
    if b"\r" not in chunk:
        return False
    codes = np.frombuffer(chunk, np.uint8)
    return chunk.endswith(b"\r") or bool(((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any())
