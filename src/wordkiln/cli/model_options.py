"""The argument and options of every command that reads a MODEL."""

from pathlib import Path
from typing import Annotated

import typer

ModelArgument = Annotated[
    Path,
    typer.Argument(
        metavar="MODEL",
        help="A model of wordkiln, gensim or fastText, or a word2vec, GloVe or .vec file.",
    ),
]
EncodingOption = Annotated[
    str, typer.Option("--encoding", help="The encoding of a word2vec, GloVe or fastText file, such as gbk.")
]
UnicodeErrorsOption = Annotated[
    str,
    typer.Option(
        "--unicode-errors", help="What to do with bytes that do not decode: strict, replace or ignore."
    ),
]
