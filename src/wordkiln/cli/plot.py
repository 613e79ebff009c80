"""`wordkiln plot`"""

import sys
from pathlib import Path

import click

from wordkiln.cli.flags import command, option
from wordkiln.cli.model_options import decodes_model, reads_model
from wordkiln.cli.outputs import check_output, may_force
from wordkiln.plot import kind_of_plot
from wordkiln.plot import plot as write_plot
from wordkiln.vectors import open_vectors
from wordkiln.vectors.spelling import typed_key


@command
@reads_model
@click.argument("words", metavar="[WORD...]", nargs=-1)
@option("--output", "-o", type=Path, required=True, help="A .png, .svg or .html file.")
@option("--topn", type=click.IntRange(0), default=10, help="Neighbours of each WORD.")
@option(
    "--count",
    type=click.IntRange(0),
    help="Most frequent words to show. Unless set: 10,000 on a page, and 200 in a picture with no WORD.",
)
@option("--method", default="tsne", help="tsne keeps neighbours together; pca keeps directions.")
@option("--title", default="", show_default=False, help="A heading.")
@option("--seed", type=click.IntRange(0), default=1, help="Seeds the layout and the colours.")
@may_force
@decodes_model
def plot(
    model: Path,
    words: tuple[str, ...],
    output: Path,
    topn: int,
    count: int | None,
    method: str,
    title: str,
    seed: int,
    force: bool,
    encoding: str,
    unicode_errors: str,
) -> None:
    """Draw words as a picture, or as a page to explore offline.

    Each WORD is shown with its neighbours.
    """
    check_output(output, kind_of_plot(output), force=force, inputs=[model])
    wv = open_vectors(model, encoding=encoding, unicode_errors=unicode_errors)
    if sys.stderr.isatty():
        print("Laying out the words...", file=sys.stderr)
    keys = [typed_key(wv, word) for word in words]
    write_plot(wv, output, keys, topn=topn, count=count, method=method, title=title, seed=seed, source=model)
