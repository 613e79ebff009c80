"""A digest of everything that a function's compiled code depends on.

Numba freezes into machine code each constant, helper and class that a function refers to, in whatever module.
So the digest follows those references. It takes in the values of the constants, and the bytecode and source
file of each function that it reaches. It holds no path or address, so it is the same in every process.
"""

import contextlib
import functools
import importlib
import re
import sys
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

# Their versions stand for their code.
_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}
_PACKAGE = __name__.partition(".")[0]
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def code_digest(value: object) -> str:
    walk = _Walk()
    walk.add(value)
    return walk.digest.hexdigest()


class _Walk:
    def __init__(self) -> None:
        self.digest = xxhash.xxh3_128()
        self._seen: dict[int, tuple[int, object]] = {}
        self._files: set[str] = set()

    def add(self, value: Any) -> None:
        if type(value) in (str, int, float, bool, types.NoneType):
            self._write(repr(value).encode())
        elif isinstance(value, bytes):
            self._write(value)
        elif type(value) in (tuple, list):
            self._write(b"%d items" % len(value))
            for item in value:
                self.add(item)
        elif isinstance(value, Mapping):
            self.add(list(value.items()))
        elif isinstance(value, set | frozenset):
            self.add(sorted(map(code_digest, value)))
        elif isinstance(value, np.ndarray | np.generic):
            self.add((str(value.dtype), value.shape, value.tobytes()))
        elif isinstance(value, types.CodeType):
            self.add((value.co_code, value.co_consts, value.co_names, value.co_varnames))
        elif id(value) in self._seen:
            self._write(b"seen as %d" % self._seen[id(value)][0])
        else:
            self._seen[id(value)] = len(self._seen), value  # Held, so that no other object takes its id.
            self.add(self._parts(value))

    def _write(self, data: bytes) -> None:
        self.digest.update(len(data).to_bytes(8) + data)

    def _parts(self, value: Any) -> object:
        """What stands for a function, a class or any other object."""
        if isinstance(value, types.ModuleType):
            return value.__name__
        if isinstance(value, type):
            return self._class_parts(value)
        if isinstance(value, types.FunctionType) and _is_followed(value.__globals__.get("__name__", "")):
            return self._function_parts(value)
        if hasattr(value, "__wrapped__"):  # A decorated function, such as one that Numba compiles.
            return type(value), value.__wrapped__, getattr(value, "targetoptions", None)
        if isinstance(value, functools.partial):
            return value.func, value.args, value.keywords
        if isinstance(value, functools.cached_property):
            return value.func
        if isinstance(value, property):
            return value.fget
        if isinstance(value, types.MethodType):
            return value.__func__, value.__self__
        if isinstance(value, tuple):
            return type(value), list(value)
        if _is_followed(type(value).__module__):
            return type(value), value.__getstate__()
        return _ADDRESS.sub("", repr(value))

    def _class_parts(self, kind: type) -> object:
        name = f"{kind.__module__}.{kind.__qualname__}"
        if not _is_followed(kind.__module__):
            return name
        # Python keeps notes of its own on a class, under double underscores, and adds to them as it runs.
        members = {key: item for key, item in vars(kind).items() if key[:2] != "__" or callable(item)}
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        return name, self._source(file), kind.__bases__, members

    def _function_parts(self, function: types.FunctionType) -> object:
        names = sorted(set(_names(function.__code__)))
        closure = []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # A variable that was never set.
                closure.append(cell.cell_contents)
        imported = [importlib.import_module(name) for name in names if name.startswith(f"{_PACKAGE}.")]
        used = _pick(function.__globals__, names)
        # For `module.NAME`, the bytecode has both names.
        attributes = [
            _pick(vars(module), names)
            for module in (*used.values(), *closure, *imported)
            if isinstance(module, types.ModuleType) and _is_followed(module.__name__)
        ]
        defaults = function.__defaults__, function.__kwdefaults__
        # The file has what is not in bytecode, such as annotations, but it may have changed since the import.
        source = self._source(function.__globals__.get("__file__"))
        return source, function.__code__, defaults, closure, used, attributes

    def _source(self, file: str | None) -> bytes:
        """The file's text, the first time that it is met."""
        if file and file not in self._files:
            self._files.add(file)
            with contextlib.suppress(OSError):
                return Path(file).read_bytes()
        return b""


def _is_followed(module: str) -> bool:
    return module.partition(".")[0] not in _LIBRARIES


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def _pick(namespace: Mapping[str, object], names: list[str]) -> dict[str, object]:
    return {name: namespace[name] for name in names if name in namespace}
