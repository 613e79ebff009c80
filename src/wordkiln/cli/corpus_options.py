"""The flags that describe a corpus, derived from its `Options`, for every command that reads one."""

import dataclasses
import functools
import inspect
from pathlib import Path
from typing import Any

import click

from wordkiln.cli.flags import Function, all_of, flag_for, given
from wordkiln.corpus import Corpus
from wordkiln.corpus.options import Options

_FILES = (
    "FILE is text, CSV, TSV, JSON, Parquet or MediaWiki, compressed or not; an archive, a folder or a glob; "
    "an encoded corpus; or - for standard input."
)
_FIELDS = [field for field in dataclasses.fields(Options) if field.metadata]


def reads_corpus(command: Function) -> Function:
    """Make a command's first argument, a `Corpus`, from FILE... and a flag for each of its options."""

    @functools.wraps(command)
    def with_corpus(files: tuple[Path, ...], **arguments: Any) -> None:
        options = given({field.name: arguments.pop(field.name) for field in _FIELDS})
        command(Corpus(list(files), **options), **arguments)

    with_corpus.__doc__ = f"{inspect.getdoc(command)}\n\n{_FILES}"
    files = click.argument("files", metavar="FILE...", nargs=-1, required=True, type=Path)
    flags = [
        flag_for(field.name, **field.metadata, section="Corpus", default=field.default) for field in _FIELDS
    ]
    return all_of(files, *flags)(with_corpus)
