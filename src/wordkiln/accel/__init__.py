"""Make the installed gensim count and train on wordkiln's engine, without a change to the program.

Run a script as `python -m wordkiln.accel script.py`, write `%load_ext wordkiln.accel` in a notebook, or call
`install()` before training. Models stay gensim's own objects. Whatever the engine cannot do as gensim would
is left to gensim, and the logger "wordkiln.accel" says why.
"""

import importlib.util
import logging
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

__all__ = ["install", "uninstall"]

logger = logging.getLogger(__name__)

# gensim imports all its models at once, and this one after word2vec.
_TARGET = "gensim.models.fasttext"


def install() -> None:
    """Accelerate gensim in this process, whether it is imported already or later."""
    if _TARGET in sys.modules:
        _patch(sys.modules[_TARGET])
    elif _Watcher not in sys.meta_path:
        if importlib.util.find_spec("gensim") is None:
            logger.warning("gensim is not installed, so there is nothing to accelerate.")
        sys.meta_path.insert(0, _Watcher)


def uninstall() -> None:
    """Give gensim its own methods back."""
    if _Watcher in sys.meta_path:
        sys.meta_path.remove(_Watcher)
    if hooks := sys.modules.get(f"{__name__}.hooks"):
        hooks.restore()


def load_ipython_extension(shell: object) -> None:
    install()


def unload_ipython_extension(shell: object) -> None:
    uninstall()


def _patch(fasttext: ModuleType) -> None:
    from wordkiln.accel import hooks

    hooks.replace(fasttext)


class _Watcher:
    """Patches gensim once the program imports it: a program may first set variables that NumPy reads."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != _TARGET or (spec := PathFinder.find_spec(name, path, target)) is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            del loader.exec_module
            execute(module)
            _patch(module)

        loader.exec_module = execute_and_patch
        return spec
