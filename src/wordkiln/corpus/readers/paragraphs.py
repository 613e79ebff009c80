"""Make a paragraph or a whole file one sentence, in place of a line."""

import re
from collections.abc import Iterator

import numpy as np

from wordkiln.corpus import limits
from wordkiln.corpus.encoding.batches import Documents
from wordkiln.corpus.options import Options
from wordkiln.corpus.tokenizers import SCANNED
from wordkiln.errors import LimitError

_BLANK_LINES = re.compile(rb"\n\s*\n")
_WIDE_SPACE = "\u3000".encode()


def regrouped(lines: Iterator[Documents], options: Options, origin: str) -> Iterator[Documents]:
    """The lines of one file, as the documents that `options.sentence` asks for."""
    if options.sentence == "line":
        return lines
    documents = _paragraphs(lines, origin) if options.sentence == "paragraph" else _one(lines, origin)
    # The scanner can take a document in pieces. Other tokenizers must see all of it.
    return documents if options.tokenization.tokenize in SCANNED else _finished(documents)


def _one(lines: Iterator[Documents], origin: str) -> Iterator[Documents]:
    for some in lines:
        yield Documents(some.text, np.array([len(some.text)]), origin, unfinished=True)
    yield Documents.of([""], origin)


def _paragraphs(lines: Iterator[Documents], origin: str) -> Iterator[Documents]:
    gap = b""  # The whitespace after the last text: only what follows tells whether it ends a paragraph.
    has_begun = False
    for some in lines:
        text = gap + some.text.replace(_WIDE_SPACE, b" ")
        text = text if has_begun else text.lstrip()
        body = text.rstrip()
        gap = text[len(body) :]
        gap = b"\n" * min(gap.count(b"\n"), 2) or gap[:1]
        if body:
            has_begun = True
            ends = [*(blank.end() for blank in _BLANK_LINES.finditer(body)), len(body)]
            yield Documents(body, np.array(ends), origin, unfinished=True)
    if has_begun:
        yield Documents.of([""], origin)


def _finished(documents: Iterator[Documents]) -> Iterator[Documents]:
    """The same documents, none of them in more than one batch."""
    pending = bytearray()
    for some in documents:
        ends = some.ends[:-1] if some.unfinished else some.ends
        if len(ends):
            yield Documents(bytes(pending) + some.text[: ends[-1]], ends + len(pending), some.origin)
            pending.clear()
        pending += some.text[ends.max(initial=0) :]
        if len(pending) > limits.ROW_BYTES:
            raise LimitError(
                f"{some.origin} has a sentence longer than this tokenizer's limit of {limits.ROW_BYTES:,} "
                "bytes. Read it with sentence='line'."
            )
