"""Compile with Numba, and keep the machine code between processes."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

# Without reference counting, compiled code cannot allocate: callers pass it every array.
_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _QuickCache(FunctionCache):
    """Loads machine code without first importing Numba's whole compiler, which takes a third of a second.

    Code that is free of Numba's runtime needs none of it.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with contextlib.suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs the next process a compilation, no more.
            super().save_overload(sig, data)


@functools.cache
def _kernels_digest() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].glob("kernels/*.py")))
    return hashlib.sha256(sources).hexdigest()[:8]


def entry(function: Callable[..., Any], *variant: object, reorder: bool = False) -> Any:
    """Compile a function that Python calls.

    `variant` lists the constants that a closure was made for. `reorder` lets sums of floats be vectorised.
    """
    # Numba names its cache files and symbols after the function, and watches only the function's own file.
    checked = "checked" if numba.config.BOUNDSCHECK else ""
    function.__qualname__ = "_".join(map(str, (function.__name__, *variant, checked, _kernels_digest())))
    compiled = numba.njit(fastmath={"reassoc", "contract"} if reorder else False, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled._cache = _QuickCache(function)
    return compiled


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only other compiled code calls."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
