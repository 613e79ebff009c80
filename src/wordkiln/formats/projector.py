"""The two TSV files of TensorFlow's Embedding Projector."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln._core.parallel import map_in_order
from wordkiln.errors import FormatError
from wordkiln.formats.compression import open_write
from wordkiln.formats.word2vec.writer import blocks_of, encode_keys


def paths(prefix: StrPath) -> tuple[Path, Path]:
    return Path(f"{prefix}_vectors.tsv"), Path(f"{prefix}_metadata.tsv")


def write(prefix: StrPath, keys: Sequence[Any], vectors: np.ndarray) -> None:
    from wordkiln.formats.float_text import format_lines

    for key in keys:
        if not str(key).replace("\ufeff", "").strip():
            raise FormatError(f"Cannot write the key {key!r}: the Projector skips a blank label. Rename it.")
    names = encode_keys(keys, separator="\t")
    vectors_path, metadata_path = paths(prefix)
    with open_write(metadata_path) as metadata_file, open_write(vectors_path) as vectors_file:
        # Metadata of one column must have no header.
        metadata_file.write(b"\n".join([*names, b""]))
        metadata_file.flush()
        blocks = zip(blocks_of(np.arange(len(keys)), vectors))
        with map_in_order(lambda rows: format_lines(vectors[rows], b"\t"), blocks) as texts:
            for lines in texts:
                vectors_file.write(lines)
