"""The `wordkiln` command. Each subcommand is the function of the same name in the module of the same name."""

import atexit
import gc
import importlib
import io
import logging
import signal
import sys
import warnings

import typer

from wordkiln._core.lazy import lazy_names
from wordkiln.cli.terminal import printable
from wordkiln.errors import WordkilnError

COMMANDS = ("demo", "train", "encode", "similar", "evaluate", "compare", "plot", "export", "info")

__getattr__ = lazy_names(__name__, {})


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
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help="Train word2vec vectors, fast, and put them to work.")(lambda: None)
    # Only the chosen command is imported, so that queries start at once.
    for name in [name for name in COMMANDS if name in arguments[:1]] or COMMANDS:
        app.command(name)(getattr(importlib.import_module(f"wordkiln.cli.{name}"), name))
    try:
        app(arguments, prog_name="wordkiln")
    except (WordkilnError, OSError, MemoryError) as error:
        lines = (str(error) or "Out of memory.").split("\n")
        print("error:", "\n".join(map(printable, lines)), file=sys.stderr)
        raise SystemExit(1) from None
