"""`--walks` and its flags, each named after the argument of `Walks` that it fills."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from wordkiln.corpus import Corpus, Walks
from wordkiln.corpus.options import Options
from wordkiln.errors import ParameterError

_FLAGS = {
    "count": (int, "Walks from each node."),
    "length": (int, "Nodes in each walk."),
    "p": (float, "A step straight back is 1/p times as likely as one to a shared neighbour."),
    "q": (float, "A step further away is 1/q times as likely."),
    "directed": (bool, "Follow each edge only from its source to its target."),
    "weight": (str, "The column of weights: its name, or its number from 0."),
    "source": (str, "The column of the edges' sources, where the table does not make it plain."),
    "target": (str, "That of their targets."),
    "header": (bool, "Whether the first row names the columns, where its cells do not tell."),
}
_DEFAULTS = {name: each.default for name, each in inspect.signature(Walks).parameters.items()}


def may_walk(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command whose first parameter is a corpus the flags that make it walks on a graph."""

    @functools.wraps(command)
    def with_flags(corpus: Corpus, walks: bool | None, **arguments: Any) -> None:
        given = {name: value for name in _FLAGS if (value := arguments.pop(name)) is not None}
        if given and not walks:
            raise ParameterError(f"--{next(iter(given))} describes walks on a graph, so it needs --walks.")
        command(_walks(corpus, given, arguments.get("seed")) if walks else corpus, **arguments)

    flags = [_flag("walks", bool, "Each row of FILE is an edge: train on random walks.", "--walks")]
    flags += [_flag(name, *described) for name, described in _FLAGS.items()]
    parameters = [*inspect.signature(command).parameters.values(), *flags]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return with_flags


def _flag(name: str, kind: Any, help: str, *spellings: str) -> inspect.Parameter:
    shown = str(_DEFAULTS[name]) if _DEFAULTS.get(name) else False
    option = typer.Option(*spellings, help=help, show_default=shown, rich_help_panel="Walks")
    annotation: Any = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _walks(files: Corpus, given: dict[str, Any], seed: int | None) -> Walks:
    for field in dataclasses.fields(Options):
        if (value := getattr(files.options, field.name)) == getattr(Options(), field.name):
            continue
        if field.name not in _DEFAULTS:
            raise ParameterError(f"--{field.name.replace('_', '-')} does not apply to the edges of --walks.")
        given[field.name] = value
    return Walks(list(map(Path, files.paths)), **given, seed=_DEFAULTS["seed"] if seed is None else seed)
