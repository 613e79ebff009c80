"""The two TSV files of TensorFlow's Embedding Projector."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wordkiln.errors import FormatError
from wordkiln.formats.atomic import StrPath
from wordkiln.formats.compression import open_write
from wordkiln.formats.word2vec_writer import blocks_of, encode_keys


def paths(prefix: StrPath) -> tuple[Path, Path]:
    return Path(f"{prefix}_vectors.tsv"), Path(f"{prefix}_metadata.tsv")


def write(prefix: StrPath, keys: Sequence[Any], vectors: np.ndarray) -> None:
    from wordkiln.formats.float_text import format_rows, in_order

    for key in keys:
        if not str(key).replace("\ufeff", "").strip():
            raise FormatError(f"Cannot write the key {key!r}: the Projector skips a blank label. Rename it.")
    names = encode_keys(keys, separator="\t")
    vectors_path, metadata_path = paths(prefix)
    with open_write(metadata_path) as metadata_file, open_write(vectors_path) as vectors_file:
        # Metadata of one column must have no header.
        metadata_file.write(b"\n".join([*names, b""]))
        metadata_file.flush()
        blocks = blocks_of(np.arange(len(keys)), vectors)
        for lines in in_order(lambda rows: format_rows(vectors[rows], b"\t"), blocks):
            vectors_file.write(b"\n".join([*lines, b""]))
