"""`--walks` and its flags, each named after the argument of `Walks` that it fills."""

import dataclasses
import functools
import inspect
from pathlib import Path
from typing import Any

from wordkiln.cli.flags import Function, all_of, flag_for, given, spelled, switch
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


def may_walk(command: Function) -> Function:
    """Give a command whose first argument is a corpus the flags that make it walks on a graph."""

    @functools.wraps(command)
    def with_walks(corpus: Corpus, walks: bool, **arguments: Any) -> None:
        options = given({name: arguments.pop(name) for name in _FLAGS})
        if options and not walks:
            raise ParameterError(f"--{next(iter(options))} describes walks on a graph, so it needs --walks.")
        command(_walks(corpus, options, arguments.get("seed")) if walks else corpus, **arguments)

    walks = switch("--walks", section="Walks", help="Each row of FILE is an edge: train on random walks.")
    flags = [flag_for(name, *described, "Walks", _DEFAULTS[name]) for name, described in _FLAGS.items()]
    return all_of(walks, *flags)(with_walks)


def _walks(files: Corpus, options: dict[str, Any], seed: int | None) -> Walks:
    for field in dataclasses.fields(Options):
        if (value := getattr(files.options, field.name)) == getattr(Options(), field.name):
            continue
        if field.name not in _DEFAULTS:
            raise ParameterError(f"{spelled(field.name)} does not apply to the edges of --walks.")
        options[field.name] = value
    return Walks(list(map(Path, files.paths)), **options, seed=_DEFAULTS["seed"] if seed is None else seed)
