"""Rows that are Python objects: token lists, documents and records."""

import itertools
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from wordkiln.corpus.encoding import batches
from wordkiln.corpus.encoding.batches import Batch, Documents, Tokens, lowered
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.header import find_column, no_such_column
from wordkiln.errors import CorpusError, ParameterError, SentenceError, UndecodableError


def value_batches(
    values: Iterable[Any], options: Options, origin: str, *, documents: bool = True
) -> Iterator[Batch]:
    """Each value is a sentence's tokens, a missing value or, if `documents`, a string to tokenize."""
    tokens: list[Any] = []
    ends: list[int] = []
    texts: list[str] = []
    characters = 0
    full = batches.BATCH_TOKENS
    for value in values:
        if type(value) is not list:
            value = _tokens_or_text(value, options, origin, documents)
            if isinstance(value, str) or (texts and not value):
                if ends:
                    yield from _token_batches(tokens, ends, options, origin)
                    tokens, ends = [], []
                texts.append(value or "")
                characters += len(value) + 8
                if characters >= batches.BATCH_BYTES // 2:
                    yield Documents.of(texts, origin).prepared(options)
                    texts, characters = [], 0
                continue
        if texts:
            yield Documents.of(texts, origin).prepared(options)
            texts, characters = [], 0
        tokens += value
        ends.append(len(tokens))
        if len(tokens) >= full or len(ends) >= full:
            yield from _token_batches(tokens, ends, options, origin)
            tokens, ends = [], []
    if ends:
        yield from _token_batches(tokens, ends, options, origin)
    if texts:
        yield Documents.of(texts, origin).prepared(options)


def _token_batches(tokens: list[Any], ends: list[int], options: Options, origin: str) -> Iterator[Tokens]:
    if tokens and options.tokenize not in (None, "whitespace"):
        raise ParameterError(
            f"{origin} holds token lists, so there is nothing to tokenize. Leave tokenize out."
        )
    tokens = lowered(tokens) if options.tokenization.lowercase else tokens
    if len(tokens) <= 2 * batches.BATCH_TOKENS:
        yield Tokens.of(tokens, ends, origin)
        return
    # Only the last sentence can be this long.
    step = batches.BATCH_TOKENS
    for start in range(0, len(tokens), step):
        part = tokens[start : start + step]
        last = [len(part)] if start + step >= len(tokens) else []
        yield Tokens.of(part, (ends[:-1] if start == 0 else []) + last, origin)


def is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def _tokens_or_text(value: Any, options: Options, origin: str, documents: bool) -> list[Any] | str:
    if isinstance(value, str | bytes):
        if not documents:
            raise SentenceError(
                f"Each sentence must be a list of tokens, but one is the string {value[:40]!r}. Split them, "
                "as in [text.split() for text in texts], or give Corpus(texts), or Corpus(paths) if they "
                "name files."
            )
        try:
            text = value if isinstance(value, str) else value.decode(options.encoding, options.unicode_errors)
        except UnicodeError as error:
            raise UndecodableError(
                f"{origin} is not {options.encoding} text. Name it with encoding=."
            ) from error
        return text.removeprefix("\ufeff")
    if isinstance(value, np.ndarray) and value.ndim == 1:
        return value.tolist()
    if is_missing(value):
        return []
    if isinstance(value, Mapping):
        raise no_such_column(origin, None, value)
    if isinstance(value, os.PathLike):
        raise SentenceError(f"Give paths such as {value} as a list, which has an order: sorted(paths).")
    if isinstance(value, Iterable):
        return value.to_pylist() if hasattr(value, "to_pylist") else list(value)
    raise SentenceError(
        f"{origin} has {value!r:.40} ({type(value).__name__}) where text or a list of tokens belongs."
    )


def field_values(records: Iterable[Any], column: str | int, origin: str) -> Iterator[Any]:
    """The field `column` of each record. A record may lack it, but not the first thousand all."""
    key = None
    seen: dict[Any, None] = {}
    for number, record in enumerate(records):
        if is_missing(record):
            yield None
            continue
        if not isinstance(record, Mapping):
            raise ParameterError(f"{origin} has no columns, so column={column!r} cannot apply.")
        if key is None and record.keys() - seen.keys():
            seen |= dict.fromkeys(record)
            key = _key_named(column, list(seen), origin)
        if key is None and number >= 1000:
            break
        yield record.get(key)
    if key is None and seen:
        raise no_such_column(origin, column, seen)


def _key_named(column: str | int, keys: list[Any], origin: str) -> Any:
    try:
        return keys[find_column(origin, column, keys)]
    except CorpusError:
        return None


def record_batches(records: Iterable[Any], options: Options, origin: str) -> Iterator[Batch]:
    values = itertools.islice(records, options.nrows)
    rows = values if options.column is None else field_values(values, options.column, origin)
    return value_batches(rows, options, origin)
