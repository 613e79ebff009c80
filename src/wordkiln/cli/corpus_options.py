"""The flags that describe a corpus, derived from its `Options`, for every command that reads one."""

import contextlib
import dataclasses
import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from wordkiln.corpus import Corpus
from wordkiln.corpus.options import Options
from wordkiln.errors import ParameterError
from wordkiln.formats.atomic import check_writable

_PANEL = "Corpus"

Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        help="Text, CSV, TSV, JSON Lines or Parquet files, compressed or not; folders; globs; "
        "an encoded corpus; or - for standard input.",
        show_default=False,
    ),
]
Column = Annotated[
    str | None, typer.Option(help="The column of a table that holds the text.", rich_help_panel=_PANEL)
]
Nrows = Annotated[
    int | None, typer.Option(help="Read only so many rows of each file.", rich_help_panel=_PANEL)
]
Encoding = Annotated[
    str, typer.Option(help="Of the files, such as gb18030 or utf-16.", rich_help_panel=_PANEL)
]
Lowercase = Annotated[
    bool, typer.Option("--lowercase", help="Turn tokens to lower case.", rich_help_panel=_PANEL)
]
Tokenize = Annotated[
    str,
    typer.Option(
        metavar="whitespace|words|chinese",
        help="Cut at whitespace, keep runs of letters and digits, or segment Chinese.",
        rich_help_panel=_PANEL,
    ),
]
Format = Annotated[
    str | None,
    typer.Option(
        metavar="text|csv|raw-tsv|jsonl|parquet",
        help="Of the files, where their names do not tell.",
        rich_help_panel=_PANEL,
    ),
]
UnicodeErrors = Annotated[
    str,
    typer.Option(
        metavar="strict|replace|ignore",
        help="What to do with bytes that are not in the encoding.",
        rich_help_panel=_PANEL,
    ),
]
Checks = Annotated[
    bool,
    typer.Option(
        help="Refuse text that looks like a table, unsegmented Chinese or printed lists.",
        rich_help_panel=_PANEL,
    ),
]


def reads_corpus(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's first parameter, `corpus`, by FILE... and a flag for each option of `Corpus`."""
    flags = [_flag(field) for field in dataclasses.fields(Options) if field.metadata]
    files = inspect.Parameter("files", inspect.Parameter.KEYWORD_ONLY, annotation=Files)
    _, *own = inspect.signature(command).parameters.values()
    parameters = [files, *(each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in own), *flags]

    @functools.wraps(command)
    def with_flags(files: list[str], **arguments: Any) -> None:
        options = {flag.name: arguments.pop(flag.name) for flag in flags}
        command(Corpus(list(map(Path, files)), **options), **arguments)

    # Typer makes a command's flags from these two.
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def _flag(field: dataclasses.Field[Any]) -> inspect.Parameter:
    kind = field.metadata["kind"]
    choices = get_args(kind)
    option = typer.Option(
        help=field.metadata["help"], metavar="|".join(choices) or None, rich_help_panel=_PANEL
    )
    flag_type = str if choices else kind
    annotation: Any = Annotated[flag_type | None, option]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation
    )


def corpus_of(arguments: dict[str, Any]) -> Corpus:
    """The corpus that a command's arguments describe."""
    names = "column", "nrows", "encoding", "lowercase", "tokenize", "format", "unicode_errors", "checks"
    return Corpus(list(map(Path, arguments["files"])), **{name: arguments[name] for name in names})


def check_output(
    output: Path, corpus: Corpus, source: Path | None = None, folder: Path | None = None
) -> None:
    """Refuse an output that cannot be written, or that would replace an input, before any long work.

    `source` is one more file to read, and `folder` one that the command will make.
    """
    if corpus.reads(output) or _is_same(output, 0) or (source and _is_same(output, source)):
        raise ParameterError(f"{output} is one of the files to read. Give -o another path.")
    if _is_same(output, 1) or (folder and folder.resolve() == output.resolve()):
        raise ParameterError(f"{output} is where this command writes other things. Give -o another path.")
    if not (folder and folder.resolve() == output.resolve().parent and not folder.exists()):
        check_writable(output)


def _is_same(path: Path, other: Path | int) -> bool:
    """Whether `path` is the file at another path or descriptor. A device such as /dev/null never is."""
    with contextlib.suppress(OSError):
        return not path.is_char_device() and os.path.samestat(path.stat(), os.stat(other))
    return False
