"""The argument and options of every command that reads a MODEL."""

import inspect
from pathlib import Path

import click

from wordkiln.cli.flags import Function, all_of, option

_MODEL = "MODEL is a model of wordkiln, gensim or fastText, or a word2vec, GloVe or .vec file."

decodes_model = all_of(
    option(
        "--encoding", default="utf-8", help="The encoding of a word2vec, GloVe or fastText file, such as gbk."
    ),
    option(
        "--unicode-errors",
        default="strict",
        help="What to do with bytes that do not decode: strict, replace or ignore.",
    ),
)


def reads_model(command: Function) -> Function:
    command.__doc__ = f"{inspect.getdoc(command)}\n\n{_MODEL}"
    return click.argument("model", type=Path)(command)
