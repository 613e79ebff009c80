"""`wordkiln similar`"""

from typing import Annotated

import typer

from wordkiln.cli.model_options import EncodingOption, ModelArgument, UnicodeErrorsOption
from wordkiln.cli.terminal import print_json, printable
from wordkiln.vectors import open_vectors
from wordkiln.vectors.spelling import typed_key


def similar(
    model: ModelArgument,
    words: Annotated[list[str], typer.Argument(metavar="WORD...", help="Words whose vectors are added.")],
    minus: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="A word to subtract; may be repeated.")
    ] = None,
    topn: Annotated[int, typer.Option(min=1, help="How many neighbours to list.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    encoding: EncodingOption = "utf-8",
    unicode_errors: UnicodeErrorsOption = "strict",
) -> None:
    """List the nearest words. `king woman --minus man` asks an analogy."""
    wv = open_vectors(model, encoding=encoding, unicode_errors=unicode_errors)
    positive, negative = ([typed_key(wv, word) for word in group] for group in (words, minus or []))
    neighbours = wv.most_similar(positive, negative, topn)
    if as_json:
        print_json([{"word": word, "similarity": score} for word, score in neighbours])
    else:
        for word, score in neighbours:
            print(f"{score:.4f}\t{printable(word)}")
