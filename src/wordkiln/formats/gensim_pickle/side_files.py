"""The large arrays that gensim keeps beside a pickle, in files such as `NAME.wv.vectors.npy`."""

import math
import os
import tokenize
import zipfile
import zlib
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from wordkiln._core.machine import memory_bytes
from wordkiln.errors import FormatError, LimitError, MissingFileError, WordkilnError
from wordkiln.formats.compression import open_plain
from wordkiln.formats.gensim_pickle.names import Name
from wordkiln.formats.gensim_pickle.values import Attributes, Pickle

_DAMAGE = (
    *(ValueError, TypeError, KeyError, EOFError, OSError, RuntimeError, SyntaxError),
    *(tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)


@dataclass(frozen=True)
class Instance:
    """One of gensim's objects, whose arrays may be in the pickle or beside it.

    A side file's name is made of the attribute names that we ask for, never of text from the pickle.
    """

    pickle: Pickle
    attributes: Attributes
    stem: str

    @classmethod
    def root_of(cls, pickle: Pickle, name: Name) -> "Instance":
        return cls(pickle, pickle.attributes(pickle.root, name), pickle.path)

    def part(self, attribute: str, name: Name) -> "Instance":
        """The object in `attribute`; or this one, in those versions of gensim that had no such part."""
        if attribute not in self.attributes:
            return self
        attributes = self.pickle.attributes(self.attributes[attribute], name)
        return Instance(self.pickle, attributes, f"{self.stem}.{attribute}")

    def floats(self, *spellings: str, most_rows: int, mmap: bool = False) -> np.ndarray | None:
        """The first of these attributes that was saved. It is the caller's own, unless it is mapped."""
        beside = self.pickle.plain_list(self.pickle.members(self.attributes.get("__numpys", ())))
        for attribute in spellings:
            if attribute in beside:
                return self._read_beside(attribute, most_rows, mmap)
            if self.attributes.get(attribute) is not None:
                array = self.pickle.array(self.attributes[attribute])
                _check(array.shape, array.dtype, most_rows, f"{attribute} in {self.pickle.path}")
                return np.array(array, array.dtype.newbyteorder("="), order="C")
        return None

    def _read_beside(self, attribute: str, most_rows: int, mmap: bool) -> np.ndarray:
        is_zipped = self.pickle.path.endswith((".gz", ".bz2"))
        path = f"{self.stem}.{attribute}.{'npz' if is_zipped else 'npy'}"
        if not os.path.isfile(path):
            raise MissingFileError(
                f"There is no file {path}. gensim saved a part of {self.pickle.path} there: copy or rename "
                "them together."
            )
        with open_plain(path) as file:
            try:
                if not is_zipped:
                    return _read_npy(file, os.path.getsize(path), path, most_rows, mmap)
                with zipfile.ZipFile(file) as archive:
                    entry = archive.getinfo("val.npy")
                    # The other methods can pack a million to one, and zipfile unpacks them without a limit.
                    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        raise ValueError("NumPy does not compress like that")
                    with archive.open(entry) as member:
                        return _read_npy(member, entry.file_size, path, most_rows, mmap=False)
            except WordkilnError:
                raise
            except _DAMAGE as error:
                raise FormatError(f"{path} is not a whole NumPy file: {str(error)[:200]!r}.") from error


def _read_npy(file: IO[bytes], size: int, path: str, most_rows: int, mmap: bool) -> np.ndarray:
    if npy.read_magic(file) != (1, 0):
        raise ValueError("its header is not that of a plain array")
    shape, is_fortran, dtype = npy.read_array_header_1_0(file)
    _check(shape, dtype, most_rows, path)
    needed, present = math.prod(shape) * dtype.itemsize, size - file.tell()
    if needed != present:
        raise ValueError(f"its shape {shape} takes {needed:,} bytes, and it has {present:,}")
    if mmap and needed and dtype.isnative and not is_fortran:
        return np.asarray(np.memmap(path, dtype, "r", file.tell(), shape))
    if needed > memory_bytes():
        raise LimitError(f"{path} holds {needed / 1e9:,.1f} GB, which is more than this machine's memory.")
    file.seek(0)
    return np.ascontiguousarray(npy.read_array(file, allow_pickle=False), dtype.newbyteorder("="))


def _check(shape: tuple[Any, ...], dtype: np.dtype, most_rows: int, where: str) -> None:
    if dtype.kind != "f":
        raise FormatError(f"{where} is an array of {dtype.name}, where gensim saves floats.")
    if len(shape) not in (1, 2) or min(shape) < 0 or shape[0] > most_rows:
        raise FormatError(f"{where} has the shape {shape}, which does not fit the model's words.")
