"""`wordkiln export`"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wordkiln.cli.model_options import EncodingOption, ModelArgument, UnicodeErrorsOption
from wordkiln.cli.outputs import ForceOption, check_export, check_output
from wordkiln.cli.terminal import printable
from wordkiln.errors import ParameterError
from wordkiln.formats.arrays import parquet_paths
from wordkiln.vectors import open_vectors
from wordkiln.vectors.export import EXPORTS, check_dtype, converted

NEIGHBOURS = "neighbours"
"""Made from the whole model, and so not among the exports of vectors."""

if TYPE_CHECKING:
    Format = str
else:
    Format = StrEnum("Format", {name: name for name in [*EXPORTS, NEIGHBOURS]})


class Dtype(StrEnum):
    FLOAT32 = "float32"
    FLOAT16 = "float16"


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
    dtype: Annotated[
        Dtype | None, typer.Option(help="float16 halves a kiln, npy or parquet file.", show_default=False)
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only this many words, from the first.")] = None,
    topn: Annotated[
        int | None, typer.Option(min=1, help="Neighbours of each key.", show_default="10")
    ] = None,
    cosine: Annotated[
        bool, typer.Option("--cosine", help="Choose neighbours by cosine, not as the model predicts them.")
    ] = False,
    encoding: EncodingOption = "utf-8",
    unicode_errors: UnicodeErrorsOption = "strict",
    force: ForceOption = False,
) -> None:
    """Write a model's vectors for another program."""
    name = str(format)
    check_dtype(name, dtype)
    if name == NEIGHBOURS:
        from wordkiln.cli.items import export_neighbours

        check_output(*parquet_paths(out), name, force=force, inputs=[model])
        wv = open_vectors(model, encoding=encoding, unicode_errors=unicode_errors)
        export_neighbours(model, wv, out, topn or 10, limit, cosine)
        return
    if topn or cosine:
        raise ParameterError("--topn and --cosine go with --format neighbours.")
    paths = check_export(out, name, force=force, inputs=[model])
    wv = open_vectors(model, encoding=encoding, unicode_errors=unicode_errors, limit=limit)
    EXPORTS[name].write(converted(wv, dtype and dtype.value), out)
    names = " and ".join(map(printable, paths))
    print(f"Wrote {len(wv):,} vectors of size {wv.vector_size} to {names}", file=sys.stderr)
