"""Divide files into pieces of about equal size, for several machines to read."""

import bisect
import os
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wordkiln.corpus.encoded import KIND, EncodedCorpus
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.paths import Part, file_on_disk
from wordkiln.errors import CorpusError

# In these, the byte 10 may be part of a character, or a line depends on those before it.
_UNSEEKABLE_ENCODINGS = ("utf-16", "utf-32", "utf-7", "iso2022", "hz")


@dataclass
class _Ruler:
    size: int
    """In bytes, about."""
    cut_near: Callable[[int], int | None]
    """The place to cut after about so many bytes. None is the end."""


def split_parts(parts: list[Part], options: Options, count: int) -> list[list[Part]]:
    """At most `count` pieces, none of them without a part."""
    if any(part.is_one_shot for part in parts):
        raise CorpusError(
            "Only regular files can be divided among workers, not a pipe or an open file. Give a path."
        )
    rulers = [_ruler(part, options) for part in parts]
    total = sum(ruler.size for ruler in rulers)
    targets = [total * number // count for number in range(1, count)]
    pieces: list[list[Part]] = [[]]
    passed = 0
    for part, ruler in zip(parts, rulers, strict=True):
        start: int | None = part.start
        for target in targets[
            bisect.bisect_left(targets, passed) : bisect.bisect_left(targets, passed + ruler.size)
        ]:
            cut = ruler.cut_near(target - passed)
            if start is not None and (cut is None or cut > start):
                pieces[-1].append(replace(part, start=start, stop=part.stop if cut is None else cut))
                start = cut
            pieces.append([])
        if start is not None:
            pieces[-1].append(replace(part, start=start))
        passed += ruler.size
    return [piece for piece in pieces if piece]


def _ruler(part: Part, options: Options) -> _Ruler:
    format = part.format
    if options.nrows is None and options.sentence == "line":
        if format == "parquet" and part.is_plain_file:
            from wordkiln.corpus.readers.parquet import row_group_sizes

            return _marked_ruler(part, np.cumsum([0, *row_group_sizes(part.path)]))
        if format == KIND:
            return _marked_ruler(part, EncodedCorpus.load(part.path).offsets, unit=4)
        by_line = format in ("text", "jsonl") and not options.encoding.startswith(_UNSEEKABLE_ENCODINGS)
        if by_line and part.is_plain_file:
            return _line_ruler(part)
    size = os.path.getsize(file_on_disk(part.path))
    return _Ruler(size, lambda wanted: part.start if 2 * wanted < size else None)


def _marked_ruler(part: Part, marks: np.ndarray, unit: int = 1) -> _Ruler:
    """`marks[i]` units lie before place `i`."""
    marks = marks[part.start : None if part.stop is None else part.stop + 1]

    def cut_near(wanted: int) -> int | None:
        goal = marks[0] + wanted // unit
        after = int(np.searchsorted(marks, goal))
        place = after - 1 if after and goal - marks[after - 1] < marks[after] - goal else after
        return part.start + place if place < len(marks) - 1 else None

    return _Ruler(unit * int(marks[-1] - marks[0]), cut_near)


def _line_ruler(part: Part) -> _Ruler:
    stop = part.stop or os.path.getsize(part.path)
    last_cut = part.start

    def cut_near(wanted: int) -> int | None:
        nonlocal last_cut
        if part.start + wanted > last_cut:
            with open(part.path, "rb") as file:
                file.seek(part.start + wanted - 1)
                while (line := file.readline(2**20)) and not line.endswith(b"\n"):
                    pass
                last_cut = file.tell()
        return last_cut if last_cut < stop else None

    return _Ruler(stop - part.start, cut_near)
