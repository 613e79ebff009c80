"""Make words, numbers and arrays of a pickle's inert records, within limits on memory."""

import math
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln._core.machine import memory_bytes
from wordkiln.errors import FormatError, LimitError, WordkilnError
from wordkiln.formats import compression
from wordkiln.formats.gensim_pickle import opcodes
from wordkiln.formats.gensim_pickle.names import Name
from wordkiln.formats.gensim_pickle.opcodes import Call, Pairs

Attributes = dict[str, Any]

# A small file may unpack to the fixed amounts, and a large one in proportion to its size on disk.
_FREE_BYTES, _BYTES_PER_STORED_BYTE = 2**27, 100
_FREE_OPCODES, _OPCODES_PER_STORED_BYTE = 2**20, 16
# A pickle can refer to one long value many times, so what is made of it has a limit too.
_FREE_WORK, _WORK_PER_BYTE = 2**22, 8
_DTYPE = re.compile(r"[<>|=](b1|[iu][1248]|f[248]|[US][1-9]\d{0,5}|U0|O[48])")


@contextmanager
def open_pickle(path: StrPath) -> Iterator["Pickle"]:
    """Within this, a value of an unexpected kind raises an error that says that the file is damaged."""
    try:
        yield Pickle(os.fspath(path))
    except WordkilnError:
        raise
    except (LookupError, TypeError, ValueError, OverflowError, DeprecationWarning) as error:
        raise FormatError(
            f"{path} is cut short, damaged, or not as gensim's save() writes it: {str(error)[:200]!r}."
        ) from error


class Pickle:
    """A parsed file. Its methods take parts of `root`, check what they are, and give plain values."""

    def __init__(self, path: str) -> None:
        self.path = path
        data = _bytes_of(path)
        most_opcodes = min(
            _FREE_OPCODES + _OPCODES_PER_STORED_BYTE * os.path.getsize(path),
            memory_bytes() / opcodes.BYTES_PER_OPCODE,
        )
        self._work_left = _FREE_WORK + _WORK_PER_BYTE * len(data)
        self.root = opcodes.parse(data, int(most_opcodes), path)

    def require_root(self, *names: Name) -> Name:
        """Which of `names` the file holds."""
        name = self.root.name if type(self.root) is Call else None
        if name not in names:
            found, wanted = name.value if name else "plain values", " or ".join(n.value for n in names)
            raise FormatError(f"{self.path} is a pickle of {found}, where {wanted} from gensim is needed.")
        return name

    def spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise LimitError(f"{self.path} refers to its own contents more often than a saved model does.")

    def items(self, mapping: Any) -> tuple[list[Any], list[Any]]:
        """A dictionary's keys and its values."""
        if is_call(mapping, Name.MAPPING):
            # A Counter is made from a dictionary, and the others are filled in afterwards.
            is_counter = bool(mapping.arguments) and type(mapping.arguments[0]) is Pairs
            mapping = mapping.arguments[0] if is_counter else mapping.pairs or Pairs()
        if type(mapping) is not Pairs or len(mapping) % 2:
            raise TypeError("a dictionary was expected")
        self.spend(len(mapping))
        return mapping[::2], mapping[1::2]

    def fields(self, mapping: Any) -> Attributes:
        """A dictionary whose keys are names."""
        names, values = self.items(mapping)
        return dict(zip(map(self.text, names), values, strict=True))

    def attributes(self, instance: Any, *names: Name) -> Attributes:
        """The `__dict__` of an instance of one of `names`."""
        if not is_call(instance, *names):
            raise TypeError(f"{names[0].value} was expected")
        return self.fields(instance.state)

    def members(self, collection: Any) -> list[Any]:
        """What is in a list, tuple or set."""
        if is_call(collection, Name.SET):
            collection = collection.arguments[0] if collection.arguments else ()
        if type(collection) not in (list, tuple):
            raise TypeError("a list was expected")
        self.spend(len(collection))
        return list(collection)

    def text(self, value: Any) -> str:
        """A string, or bytes as UTF-8, which is how Python 2 and gensim 3's phrases kept words."""
        text = value if type(value) is str else self.plain(value)
        if type(text) is not str:
            raise TypeError("a string was expected")
        return text

    def number(self, value: Any) -> Any:
        number = self.plain(value)
        if type(number) not in (int, float, bool):
            raise TypeError("a number was expected")
        return number

    def plain(self, value: Any) -> Any:
        """None, a bool, a number or a string."""
        if is_call(value, Name.SCALAR):
            dtype = self._dtype(value.arguments[0])
            value = np.frombuffer(self._bytes(value.arguments[1]), dtype).item() if dtype.itemsize else ""
        if type(value) is bytes or is_call(value, Name.BYTES):
            return self._bytes(value).decode()
        if not is_plain(value):
            raise TypeError("a string or a number was expected")
        if type(value) is str:
            self.spend(len(value))
        return value

    def plain_list(self, values: list[Any]) -> list[Any]:
        if set(map(type, values)) <= {str, int, float}:
            return values
        return list(map(self.plain, values))

    def array(self, value: Any) -> np.ndarray:
        """A read-only view of the file's bytes; or, of an array of objects, the records in one row."""
        if is_call(value, Name.BUFFER_ARRAY):
            content, dtype, shape, order = value.arguments[:4]
            is_fortran = order == "F"
        elif is_call(value, Name.ARRAY) and type(value.state) is tuple:
            _, shape, dtype, is_fortran, content = value.state
        else:
            raise TypeError("an array was expected")
        dtype = self._dtype(dtype)
        if dtype.hasobject:
            members = self.members(content)
            return np.fromiter(members, object, len(members))
        if type(shape) is not tuple or len(shape) > 2 or any(type(n) is not int or n < 0 for n in shape):
            raise ValueError("an array has an impossible shape")
        content = self._bytes(content)
        if math.prod(shape) * dtype.itemsize != len(content):
            raise ValueError(f"an array of shape {shape} has {len(content):,} bytes")
        return np.frombuffer(content, dtype).reshape(shape, order="F" if is_fortran else "C")

    def _dtype(self, value: Any) -> np.dtype:
        if not is_call(value, Name.DTYPE):
            raise TypeError("a NumPy type was expected")
        spelling = self._ascii(value.state[1]) + self._ascii(value.arguments[0])
        if not _DTYPE.fullmatch(spelling):
            raise FormatError(f"{self.path} has an array of type {spelling!r}, unlike any that gensim saves.")
        return np.dtype(object if "O" in spelling else spelling)

    def _ascii(self, value: Any) -> str:
        return value[:20] if type(value) is str else self._bytes(value)[:20].decode("ascii")

    def _bytes(self, value: Any) -> bytes:
        if is_call(value, Name.BYTES):
            # Protocol 2 has no bytes, and spells them as Latin-1 text.
            text, encoding = value.arguments or ("", "latin1")
            if type(text) is str and encoding == "latin1":
                value = text.encode("latin-1")
        if type(value) is not bytes:
            raise TypeError("bytes were expected")
        self.spend(len(value))
        return value


def is_call(value: Any, *names: Name) -> bool:
    return type(value) is Call and value.name in names


def is_plain(value: Any) -> bool:
    """Whether `Pickle.plain` takes it."""
    return (
        value is None
        or type(value) in (str, int, float, bool, bytes)
        or is_call(value, Name.SCALAR, Name.BYTES)
    )


def _bytes_of(path: str) -> bytes | mmap.mmap:
    with compression.open_read(path) as file:
        if not compression.is_compressed(path):
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        left = min(_FREE_BYTES + _BYTES_PER_STORED_BYTE * os.path.getsize(path), memory_bytes() / 4)
        pieces = []
        while piece := file.read(2**20):
            pieces.append(piece)
            if (left := left - len(piece)) < 0:
                raise LimitError(
                    f"{path} unpacks to over {_BYTES_PER_STORED_BYTE} times its size, or to more than "
                    "fits in memory. If you trust it, unpack it first."
                )
        return b"".join(pieces)
