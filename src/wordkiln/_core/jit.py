"""Compile with Numba, and keep the machine code between processes.

Every use of Numba's private interfaces is in this file, and pyproject.toml caps Numba's version for its sake.
"""

import contextlib
import logging
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from wordkiln._core import code_cache
from wordkiln._core.code_digest import code_digest
from wordkiln._core.parallel import uninterrupted

logger = logging.getLogger("wordkiln")

# Without reference counting, compiled code cannot allocate: callers pass it every array.
_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# Numba's settings that change the code it makes, besides those that name the processor.
_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE", "USING_SVML")
_JIT_IS_DISABLED = numba.config.DISABLE_JIT


def entry(function: Callable[..., Any], *, reorder: bool = False) -> Any:
    """Compile a function that Python calls, though not while the function's own module is being imported.

    `reorder` lets sums of floats be vectorised.
    """
    options = _OPTIONS | {"fastmath": {"reassoc", "contract"} if reorder else False}
    with _jit_enabled():
        dispatcher = numba.njit(**options)(function)
    dispatcher._cache = _Cache(function, options)
    # Finding other packages' extensions of Numba reads the metadata of all that are installed. We use none.
    dispatcher._compilation_chain_init_hook = lambda: None
    compile_for = dispatcher._compile_for_args

    def compile_whole(*arguments: object) -> Any:
        with _jit_enabled():
            return compile_for(*arguments)

    # LLVM calls back into Python. A Ctrl-C that is raised there is lost, and leaves code half loaded.
    dispatcher._compile_for_args = lambda *arguments: uninterrupted(lambda: compile_whole(*arguments))
    return dispatcher


def helper(function: Callable[..., Any], *, inline: str = "never") -> Any:
    """Compile a function that only other compiled code calls."""
    with _jit_enabled():
        return numba.njit(no_cpython_wrapper=True, forceinline=True, inline=inline, **_OPTIONS)(function)


def called_once(function: Callable[..., Any]) -> Any:
    """A long `helper` with one call. It is compiled only as a part of its caller, which is sooner done."""
    return helper(function, inline="always")


def cpu_features(context: Any) -> str:
    """The features of the processor that an intrinsic's `context` compiles for, such as "+avx,-avx512f"."""
    return context.codegen().magic_tuple()[2]


def checks_bounds() -> bool:
    """Whether NUMBA_BOUNDSCHECK asks for every index to be checked."""
    return bool(numba.config.BOUNDSCHECK)


@contextlib.contextmanager
def _jit_enabled() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is meant for the user's own functions. Ours cannot run as plain Python."""
    if not _JIT_IS_DISABLED:
        yield
        return
    with global_compiler_lock:
        before, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = before


class _Cache(NullCache):
    """Takes the place of Numba's cache, which watches only a function's own file and trusts what it reads.

    That one also imports Numba's whole compiler before it loads anything, which takes a third of a second.
    Code that is free of Numba's runtime needs none of it.
    """

    def __init__(self, function: Callable[..., Any], options: object) -> None:
        self._function, self._options = function, options
        self._files: dict[object, str] = {}

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        settings = [repr(getattr(numba.config, name, None)) for name in _SETTINGS]
        processor = target_context.codegen().magic_tuple()
        arguments = [_describe(kind) for kind in sig]
        key = code_digest((self._function, self._options, arguments, versions, settings, processor))
        # Numba names the symbols after this, and code that was compiled in two processes must not share any.
        self._function.__qualname__ = f"{self._function.__name__}_{key}"
        self._files[sig] = f"{self._function.__qualname__}.nbc"
        try:
            code = code_cache.load(self._folders(), self._files[sig])
            return code and CompileResult._rebuild(target_context, *pickle.loads(code))
        except Exception:
            logger.debug("Compiling again, since %s did not load", self._files[sig], exc_info=True)
            return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        try:
            if not cres.library.has_dynamic_globals:  # Those are addresses in this process.
                code_cache.store(self._folders(), self._files[sig], dumps(cres._reduce()))
        except Exception:
            logger.debug("Could not keep %s", self._files[sig], exc_info=True)

    def _folders(self) -> list[Path]:
        chosen = numba.config.CACHE_DIR
        first = Path(chosen, "wordkiln") if chosen else Path(__file__).with_name("__pycache__")
        return [first, Path(user_cache_dir("numba", appauthor=False), "wordkiln")]


def _describe(kind: Any) -> object:
    """An argument's type. Numba's name for a named tuple leaves out the names of the fields."""
    if not isinstance(kind, numba.types.BaseTuple):
        return str(kind)
    named = getattr(kind, "instance_class", tuple)
    return named.__module__, named.__name__, getattr(kind, "fields", ()), [_describe(item) for item in kind]
