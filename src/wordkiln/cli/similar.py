"""`wordkiln similar`"""

from pathlib import Path

import click

from wordkiln.cli.flags import command, option, prints_json
from wordkiln.cli.model_options import decodes_model, reads_model
from wordkiln.cli.terminal import print_json, printable
from wordkiln.vectors import open_vectors
from wordkiln.vectors.spelling import typed_key


@command
@reads_model
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@option("--minus", metavar="WORD", multiple=True, help="A word to subtract; may be repeated.")
@option("--topn", type=click.IntRange(1), default=10, help="How many neighbours to list.")
@prints_json
@decodes_model
def similar(
    model: Path,
    words: tuple[str, ...],
    minus: tuple[str, ...],
    topn: int,
    as_json: bool,
    encoding: str,
    unicode_errors: str,
) -> None:
    """List the nearest words. `king woman --minus man` asks an analogy.

    The vectors of several WORDs are added.
    """
    wv = open_vectors(model, encoding=encoding, unicode_errors=unicode_errors)
    positive, negative = ([typed_key(wv, word) for word in group] for group in (words, minus))
    neighbours = wv.most_similar(positive, negative, topn)
    if as_json:
        print_json([{"word": word, "similarity": score} for word, score in neighbours])
    else:
        for word, score in neighbours:
            print(f"{score:.4f}\t{printable(word)}")
