"""What the readers of text and of binary vector files share."""

import re

import numpy as np

from wordkiln.errors import FormatError, KeyDecodingError

MAX_VECTOR_SIZE = 1 << 20
MAX_RECORD_BYTES = 1 << 25
TELLING_ROWS = 9
"""So many rows at the start of a file decide its layout."""

HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")
NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
UNCOUNTED_KEY = b"<unk>"
"""GloVe ends its files with this key, and leaves it out of the header's count."""

Batch = tuple[list[str], np.ndarray]


def extends_ascii(encoding: str) -> bool:
    return "0 \n".encode(encoding) == b"0 \n"


def undecodable(place: str, word: str, encoding: str) -> KeyDecodingError:
    return KeyDecodingError(
        f"{place}: the word {word[:60]!r} is not {encoding}. Give the file's encoding= (--encoding), or, for "
        'words that word2vec.c cut mid-character, unicode_errors="replace" (--unicode-errors replace).'
    )


def too_many(place: str, promised: int) -> FormatError:
    return FormatError(
        f"{place}: there are more vectors than the {promised:,} that its header promises. Mend the header, "
        f"or read only those with limit={promised}."
    )
