"""Turn the bytes of a text file into UTF-8, block by block. Every reader of text goes through here."""

import codecs
import itertools
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np

BLOCK_BYTES = 1 << 21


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
