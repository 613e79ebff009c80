"""`wordkiln export`"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wordkiln.cli.model_options import EncodingOption, ModelArgument, UnicodeErrorsOption
from wordkiln.cli.outputs import ForceOption, check_export
from wordkiln.cli.terminal import printable
from wordkiln.vectors import open_vectors
from wordkiln.vectors.export import EXPORTS, check_dtype, converted

if TYPE_CHECKING:
    Format = str
else:
    Format = StrEnum("Format", {name: name for name in EXPORTS})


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
    encoding: EncodingOption = "utf-8",
    unicode_errors: UnicodeErrorsOption = "strict",
    force: ForceOption = False,
) -> None:
    """Write a model's vectors for another program."""
    name = str(format)
    check_dtype(name, dtype)
    paths = check_export(out, name, force=force, inputs=[model])
    wv = open_vectors(model, encoding=encoding, unicode_errors=unicode_errors, limit=limit)
    EXPORTS[name].write(converted(wv, dtype and dtype.value), out)
    names = " and ".join(map(printable, paths))
    print(f"Wrote {len(wv):,} vectors of size {wv.vector_size} to {names}", file=sys.stderr)
