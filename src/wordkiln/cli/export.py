"""`wordkiln export`"""

import sys
from pathlib import Path

import click

from wordkiln.cli.flags import command, option, switch
from wordkiln.cli.model_options import decodes_model, reads_model
from wordkiln.cli.outputs import check_export, check_output, may_force
from wordkiln.cli.terminal import printable
from wordkiln.errors import ParameterError
from wordkiln.formats.arrays import parquet_paths
from wordkiln.vectors import open_vectors
from wordkiln.vectors.export import EXPORTS, check_dtype, converted

NEIGHBOURS = "neighbours"
"""Made from the whole model, and so not among the exports of vectors."""


@command
@reads_model
@click.argument("out", type=Path)
@option(
    "--format",
    "name",
    type=click.Choice([*EXPORTS, NEIGHBOURS]),
    required=True,
    help="The format to write, always in UTF-8.",
)
@option(
    "--dtype", type=click.Choice(["float32", "float16"]), help="float16 halves a kiln, npy or parquet file."
)
@option("--limit", type=click.IntRange(1), help="Only this many words, from the first.")
@option("--topn", type=click.IntRange(1), help="Neighbours of each key: 10, unless set.")
@switch("--cosine", help="Choose neighbours by cosine, not as the model predicts them.")
@decodes_model
@may_force
def export(
    model: Path,
    out: Path,
    name: str,
    dtype: str | None,
    limit: int | None,
    topn: int | None,
    cosine: bool,
    encoding: str,
    unicode_errors: str,
    force: bool,
) -> None:
    """Write a model's vectors for another program.

    OUT is the file to write; .gz, .bz2, .xz or .zst compresses it. For contest and projector, it is how the
    names of the two files start.
    """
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
    EXPORTS[name].write(converted(wv, dtype), out)
    names = " and ".join(map(printable, paths))
    print(f"Wrote {len(wv):,} vectors of size {wv.vector_size} to {names}", file=sys.stderr)
