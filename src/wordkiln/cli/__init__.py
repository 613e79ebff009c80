"""The `wordkiln` command. Each subcommand is the function of the same name in the module of the same name."""

import atexit
import gc
import importlib
import io
import logging
import signal
import sys
import warnings
from typing import Any

import click

from wordkiln._core.lazy import lazy_names
from wordkiln.cli.terminal import printable
from wordkiln.errors import WordkilnError

COMMANDS = ("demo", "train", "encode", "similar", "evaluate", "compare", "plot", "export", "info")

__getattr__ = lazy_names(__name__, {})


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal can show every word.
    # Unwind as on Ctrl-C, so that temporary files go and the cursor comes back.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Imports make many objects and no garbage. These spare most searches among them, and a last one.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    # A warning is one line for the user, without the place in our source that gave it.
    warnings.formatwarning = lambda message, *_, **__: f"warning: {printable(message)}\n"
    if logging.lastResort:
        logging.lastResort.setFormatter(logging.Formatter("warning: %(message)s"))
    commands = _Commands(help="Train word2vec vectors, fast, and put them to work.")
    # Only the chosen command is imported, so that queries start at once.
    for name in [name for name in COMMANDS if name in arguments[:1]] or COMMANDS:
        commands.add_command(getattr(importlib.import_module(f"wordkiln.cli.{name}"), name))
    try:
        commands(arguments, prog_name="wordkiln", max_content_width=120)
    except (WordkilnError, OSError, MemoryError) as error:
        lines = (str(error) or "Out of memory.").split("\n")
        print("error:", "\n".join(map(printable, lines)), file=sys.stderr)
        raise SystemExit(1) from None
