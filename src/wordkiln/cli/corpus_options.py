"""The flags that describe a corpus, derived from its `Options`, for every command that reads one."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from wordkiln.corpus import Corpus
from wordkiln.corpus.options import Options

_PANEL = "Corpus"

Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        help="Text, CSV, TSV, JSON, Parquet or MediaWiki files, compressed or not; archives; folders; globs; "
        "an encoded corpus; or - for standard input.",
        show_default=False,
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
