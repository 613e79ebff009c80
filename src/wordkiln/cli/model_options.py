"""The argument and options of every command that reads a MODEL."""

from pathlib import Path
from typing import Annotated

import typer

ModelArgument = Annotated[
    Path,
    typer.Argument(
        metavar="MODEL",
        help="A wordkiln model, or a word2vec, GloVe or fastText .vec file; compressed or not.",
    ),
]
EncodingOption = Annotated[
    str, typer.Option("--encoding", help="The encoding of a word2vec, GloVe or .vec file, such as gbk.")
]
UnicodeErrorsOption = Annotated[
    str,
    typer.Option(
        "--unicode-errors", help="What to do with bytes that do not decode: strict, replace or ignore."
    ),
]
