"""Write word2vec text and binary files, and GloVe's, which are word2vec text without the header."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np

from wordkiln._core.checks import check_codec
from wordkiln._core.parallel import map_in_order
from wordkiln.errors import FormatError, ParameterError
from wordkiln.formats.word2vec.parts import TELLING_ROWS, extends_ascii
from wordkiln.formats.word2vec.text import separator_of

_BLOCK_FLOATS = 1 << 17


def encode_keys(
    keys: Sequence[Any],
    prefix: str = "",
    encoding: str = "utf-8",
    unicode_errors: str = "strict",
    separator: str = " ",
) -> list[bytes]:
    """Each key as a file spells it. Keys that would not read back as they are, are refused."""
    encoding = check_codec(encoding, unicode_errors)
    if not extends_ascii(encoding):
        raise ParameterError(f"Vector files cannot be written in {encoding}. Use utf-8.")
    all_text = all(issubclass(kind, str) for kind in set(map(type, keys)))
    names = keys if all_text and not prefix else [f"{prefix}{key}" for key in keys]
    text = "\n".join(names)
    if separator in text or "\r" in text or text.count("\n") > max(0, len(names) - 1):
        name = next(name for name in names if {separator, "\r", "\n"} & set(name))
        raise _refusal(name, f"it holds a line break or {separator!r}, which ends a key in this format")
    if text.startswith("\ufeff"):
        raise _refusal(names[0], "its first character would be read as a byte order mark")
    try:
        if unicode_errors == "strict":
            encoded = text.encode(encoding).split(b"\n") if names else []
        else:
            encoded = [name.encode(encoding, unicode_errors) for name in names]
    except UnicodeEncodeError as error:
        name = error.object.split("\n")[error.object.count("\n", 0, error.start)]
        raise _refusal(name, f"{encoding} cannot spell it") from None
    if not (all_text and unicode_errors == "strict") and len(set(encoded)) < len(encoded):
        twice = Counter(encoded).most_common(1)[0][0]
        raise _refusal(names[encoded.index(twice)], "another key would be spelt the same")
    return encoded


def write_vectors(
    file: BinaryIO,
    names: list[bytes],
    vectors: np.ndarray,
    order: np.ndarray,
    count: int | None,
    binary: bool,
) -> None:
    """Write the rows in `order`, after a header that promises `count` of them unless that is None."""
    if count is not None:
        file.write(b"%d %d\n" % (count, vectors.shape[1]))
    if not binary:
        _check_tabs(_names_of(order[:TELLING_ROWS], names))
    spell = _binary_records if binary else _text_records

    def records(rows: np.ndarray) -> bytes:
        return spell(_names_of(rows, names), vectors[rows])

    with map_in_order(records, zip(blocks_of(order, vectors)), 1 if binary else None) as blocks:
        for block in blocks:
            file.write(block)


def _check_tabs(first_names: list[bytes]) -> None:
    if separator_of([name + b" 0" for name in first_names]) != b" ":
        name = next(name for name in first_names if b"\t" in name).decode(errors="replace")
        raise _refusal(name, "most of the first keys hold a tab, so tabs would be read as the ends of keys")


def _binary_records(names: list[bytes], vectors: np.ndarray) -> bytes:
    floats = np.ascontiguousarray(vectors, "<f4").view((np.void, 4 * vectors.shape[1]))
    parts = [b" "] * (3 * len(names))
    parts[::3], parts[2::3] = names, floats.ravel().tolist()
    return b"".join(parts)


def _text_records(names: list[bytes], vectors: np.ndarray) -> bytes:
    from wordkiln.formats.float_text import format_lines

    return format_lines(vectors, b" ", names)


def write_counts(file: BinaryIO, names: list[bytes], counts: np.ndarray, order: np.ndarray) -> None:
    pairs = zip(_names_of(order, names), counts[order].tolist(), strict=True)
    file.write(b"".join(b"%b %b\n" % (name, str(count).encode()) for name, count in pairs))


def blocks_of(order: np.ndarray, vectors: np.ndarray) -> Iterator[np.ndarray]:
    step = max(1, _BLOCK_FLOATS // max(1, vectors.shape[1]))
    return (order[start : start + step] for start in range(0, len(order), step))


def _names_of(rows: np.ndarray, names: list[bytes]) -> list[bytes]:
    return list(map(names.__getitem__, rows.tolist()))


def _refusal(name: str, cause: str) -> FormatError:
    return FormatError(
        f"Cannot write the key {name!r}: {cause}. Rename it, or use save(), whose format keeps any key."
    )
