"""Refuse files among which one is a copy of another in a different form, as a folder or `data/*` gives."""

import bisect
import os

from wordkiln.corpus.encoded import KIND, EncodedCorpus, name_and_size
from wordkiln.corpus.readers.paths import Part
from wordkiln.errors import CorpusError
from wordkiln.formats.compression import inner_name, is_archive


def refuse_copies(parts: list[Part]) -> None:
    files = [part for part in parts if not part.is_one_shot]
    if len(files) > 1:
        _refuse_encoded_copy(files)
        _refuse_packed_copy(files)


def _refuse_encoded_copy(parts: list[Part]) -> None:
    texts = [part for part in parts if part.format != KIND]
    for encoded in (part for part in parts if part.format == KIND and texts):
        sources = EncodedCorpus.stored_sources(encoded.path)
        for text in texts:
            if name_and_size(text.path) in sources:
                raise CorpusError(
                    f"{encoded.path} was encoded from {text.path}, so that text would be read twice. "
                    "Give only one of them."
                )
            # Not every encoded corpus knows its sources.
            if not (encoded.is_named or text.is_named):
                raise CorpusError(
                    f"{encoded.path} is an encoded corpus that lies among text files, such as {text.path}. "
                    "If it was made from them, their text would be read twice. Name the files to read."
                )


def _refuse_packed_copy(parts: list[Part]) -> None:
    paths = {part.path for part in parts}
    in_order = sorted(paths)
    for part in parts:
        if part.is_plain_file:
            continue
        unpacked = inner_name(part.path)
        if is_archive(part.path) and os.path.isfile(part.path):
            unpacked = os.path.splitext(unpacked)[0]
        elif part.is_named:
            continue
        folder = unpacked + os.sep
        place = bisect.bisect(in_order, folder)
        if unpacked in paths or any(path.startswith(folder) for path in in_order[place : place + 1]):
            raise CorpusError(
                f"The corpus has both {part.path} and {unpacked}. If one was unpacked from the other, their "
                "text would be read twice. Give only one of them, or rename one if they differ."
            )
