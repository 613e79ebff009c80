"""`python -m wordkiln.accel`: run a program as `python` would, with gensim accelerated."""

import io
import os
import runpy
import sys
from types import ModuleType

from wordkiln.accel import install

USAGE = """usage: python -m wordkiln.accel script.py [ARGS]
       python -m wordkiln.accel -m module [ARGS]

Run a program unchanged, with gensim's word vectors counted and trained by wordkiln."""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] in (["-h"], ["--help"]):
        print(USAGE)
    elif arguments[:1] == ["-m"] and len(arguments) > 1:
        install()
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    elif arguments and not arguments[0].startswith("-"):
        _run_script(arguments)
    else:
        _refuse(USAGE)


def _run_script(arguments: list[str]) -> None:
    """Unlike runpy, this leaves the script as `__main__` for its threads and exit handlers."""
    path = os.path.abspath(arguments[0])
    try:
        with io.open_code(path) as file:
            source = file.read()
    except OSError as error:
        _refuse(f"Cannot read {arguments[0]}: {error.strerror}.")
    sys.argv = arguments
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    install()
    script = sys.modules["__main__"] = ModuleType("__main__")
    script.__file__ = path
    exec(compile(source, path, "exec"), vars(script))


def _refuse(message: str) -> None:
    print(message, file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main()
