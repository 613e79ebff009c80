"""`wordkiln plot`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wordkiln.cli.model_options import EncodingOption, ModelArgument, UnicodeErrorsOption
from wordkiln.cli.outputs import ForceOption, check_output
from wordkiln.plot import kind_of_plot
from wordkiln.plot import plot as write_plot
from wordkiln.vectors import open_vectors
from wordkiln.vectors.spelling import typed_key


def plot(
    model: ModelArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .png, .svg or .html file.")],
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORD...]", help="Words to show with their neighbours.")
    ] = None,
    topn: Annotated[int, typer.Option(min=0, help="Neighbours of each WORD.")] = 10,
    count: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Most frequent words to show.",
            show_default="10,000 on a page; 200 in a picture with no WORD",
        ),
    ] = None,
    method: Annotated[
        str, typer.Option(help="tsne keeps neighbours together; pca keeps directions.")
    ] = "tsne",
    title: Annotated[str, typer.Option(help="A heading.")] = "",
    seed: Annotated[int, typer.Option(min=0, help="Seeds the layout and the colours.")] = 1,
    force: ForceOption = False,
    encoding: EncodingOption = "utf-8",
    unicode_errors: UnicodeErrorsOption = "strict",
) -> None:
    """Draw words as a picture, or as a page to explore offline."""
    check_output(output, kind_of_plot(output), force=force, inputs=[model])
    wv = open_vectors(model, encoding=encoding, unicode_errors=unicode_errors)
    if sys.stderr.isatty():
        print("Laying out the words...", file=sys.stderr)
    keys = [typed_key(wv, word) for word in words or ()]
    write_plot(wv, output, keys, topn=topn, count=count, method=method, title=title, seed=seed, source=model)
