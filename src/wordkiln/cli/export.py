"""`wordkiln export`"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from wordkiln.cli.model_options import EncodingOption, ModelArgument, UnicodeErrorsOption
from wordkiln.cli.terminal import printable
from wordkiln.errors import ParameterError
from wordkiln.formats import contest, projector
from wordkiln.formats.atomic import check_writable
from wordkiln.vectors import open_vectors


class Format(StrEnum):
    WORD2VEC = "word2vec"
    WORD2VEC_BINARY = "word2vec-binary"
    GLOVE = "glove"
    CONTEST = "contest"
    PROJECTOR = "projector"


def export(
    model: ModelArgument,
    out: Annotated[
        Path,
        typer.Argument(
            metavar="OUT",
            help="The file to write; .gz, .bz2, .xz or .zst compresses it. "
            "For contest and projector, how the names of the two files start.",
        ),
    ],
    format: Annotated[Format, typer.Option("--format", help="The format to write, always in UTF-8.")],
    limit: Annotated[int | None, typer.Option(min=1, help="Only this many words, from the first.")] = None,
    encoding: EncodingOption = "utf-8",
    unicode_errors: UnicodeErrorsOption = "strict",
) -> None:
    """Write a model's vectors for another program."""
    pairs = {Format.CONTEST: contest.paths(out), Format.PROJECTOR: projector.paths(out)}
    paths = pairs.get(format, (out,))
    for path in paths:
        check_writable(path)
        if path.exists() and model.exists() and path.samefile(model):
            raise ParameterError(f"{path} is the model itself, which would be lost. Give another name.")
    wv = open_vectors(model, encoding=encoding, unicode_errors=unicode_errors, limit=limit)
    if format is Format.CONTEST:
        contest.write(out, *wv.embedding_matrix())
    elif format is Format.PROJECTOR:
        projector.write(out, wv.index_to_key, wv.vectors)
    else:
        wv.save_word2vec_format(
            out, binary=format is Format.WORD2VEC_BINARY, write_header=format is not Format.GLOVE
        )
    names = " and ".join(map(printable, paths))
    print(f"Wrote {len(wv):,} vectors of size {wv.vector_size} to {names}", file=sys.stderr)
