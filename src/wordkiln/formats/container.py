"""Our own files: safetensors with a kind, a version and checksums.

The header's `wordkiln` entry is a JSON manifest with the kind, the version, the caller's metadata and each
tensor's type, shape and digest. Its `checksum` entry is the manifest's digest.
"""

import errno
import json
import mmap as mapping
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import xxhash

from wordkiln._core.machine import available_cores
from wordkiln.errors import FormatError, ParameterError
from wordkiln.formats.atomic import StrPath, atomic_path, spooled
from wordkiln.formats.compression import compressing, is_compressed, open_read

VECTORS_VERSION = 1
MODEL_VERSION = 1

_MAX_HEADER_BYTES = 100_000_000  # The limit of safetensors.
_BLOCK_BYTES = 1 << 22  # Part of the format: a tensor's digest is that of its blocks' digests.
_TYPE_LETTERS = {"f": "F", "i": "I", "u": "U"}


class Stored(NamedTuple):
    kind: str
    version: int
    tensors: dict[str, np.ndarray]
    metadata: dict[str, Any]


def write(
    path: StrPath | BinaryIO,
    kind: str,
    version: int,
    tensors: Mapping[str, np.ndarray],
    metadata: Mapping[str, Any],
) -> None:
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    with _plain_output(path) as partial, ThreadPoolExecutor(available_cores()) as pool:
        dense = {name: _dense(name, tensor, partial.parent) for name, tensor in tensors.items()}
        described = {
            name: [tensor.dtype.str, tensor.shape, _digest(_bytes_of(tensor), pool)]
            for name, tensor in dense.items()
        }
        manifest = json.dumps(
            {"kind": kind, "version": version, "metadata": metadata, "tensors": described},
            default=_plain_value,
        )
        try:
            save_file(dense, partial, {"wordkiln": manifest, "checksum": _text_digest(manifest)})
        except SafetensorError as error:
            raise OSError(errno.ENOSPC if "No space left" in str(error) else errno.EIO, str(error)) from error


def read(
    path: StrPath, kinds: Mapping[str, int], *, mmap: bool = False, only: Callable[[str], bool] | None = None
) -> Stored:
    """Read a file of one of `kinds`, each given with the newest version understood.

    The whole file is checked, also the tensors that `only` leaves out. With `mmap` the tensors are read-only
    views of the file.
    """
    with _plain_input(path) as file:
        manifest, starts, whole_size = _read_header(file, path)
        if (size := os.fstat(file.fileno()).st_size) != whole_size:
            raise _damaged(path, f"it has {size:,} bytes and should have {whole_size:,}")
        kind, version = manifest["kind"], manifest["version"]
        if kind not in kinds:
            raise FormatError(f"{path} is a wordkiln {kind} file, not a {' or '.join(kinds)} file.")
        if version > kinds[kind]:
            raise FormatError(
                f"{path} has version {version} of the {kind} format, and this wordkiln reads up to version "
                f"{kinds[kind]}. Upgrade wordkiln."
            )
        content = np.frombuffer(mapping.mmap(file.fileno(), 0, access=mapping.ACCESS_READ), np.uint8)
        tensors = {}
        with ThreadPoolExecutor(available_cores()) as pool:
            for name, (dtype, shape, digest) in manifest["tensors"].items():
                data = content[starts[name] : starts[name] + _byte_count(dtype, shape)]
                wanted = only is None or only(name)
                if wanted and not mmap:
                    data = np.empty_like(data)
                    file.seek(starts[name])
                    file.readinto(data.data)  # type: ignore[attr-defined]
                if _digest(data, pool) != digest:
                    raise _damaged(path, f"the checksum of {name} is wrong")
                if wanted:
                    tensors[name] = data.view(dtype).reshape(shape)
    return Stored(kind, version, tensors, manifest["metadata"])


def kind_of(path: StrPath) -> str | None:
    """The kind of one of our files, or None for any other path. A damaged one of ours raises."""
    if not os.path.isfile(path):
        return None
    with open_read(path) as file:
        if not _starts_like_ours(file.read(9)):
            return None
    with open_read(path) as file:
        return str(_read_header(file, path)[0]["kind"])


def refuse_pickle(head: bytes, path: StrPath) -> None:
    """Raise if `head`, the first bytes of `path`, starts a pickle."""
    if head[:1] == b"\x80" and head[1:2] in (b"\2", b"\3", b"\4", b"\5"):
        raise FormatError(
            f"{path} is a pickle, as gensim's save() writes. Loading one runs whatever code it holds, so "
            "wordkiln never does. If you trust it, load it with gensim, call "
            'model.wv.save_word2vec_format("vectors.bin", binary=True), and open that file with '
            'KeyedVectors.load_word2vec_format("vectors.bin", binary=True).'
        )


@contextmanager
def _plain_output(path: Any) -> Iterator[Path]:
    """Where to write the uncompressed file, which then becomes `path`."""
    if hasattr(path, "write"):
        with spooled(lambda: nullcontext(path), "stream") as partial:
            yield partial
        return
    with atomic_path(path) as partial:
        if not is_compressed(path):
            yield partial
            return
        yield partial.with_suffix(".plain")
        with open(partial.with_suffix(".plain"), "rb") as plain, compressing(partial) as stream:
            shutil.copyfileobj(plain, stream)


@contextmanager
def _plain_input(path: StrPath) -> Iterator[BinaryIO]:
    """The file's uncompressed bytes, in a file that can be mapped."""
    with open_read(path) as stream:
        if os.path.isfile(path) and not is_compressed(path):
            yield stream
            return
        with tempfile.TemporaryFile() as plain:
            shutil.copyfileobj(stream, plain)
            plain.seek(0)
            yield plain


def _starts_like_ours(head: bytes) -> bool:
    return head[8:9] == b"{" and int.from_bytes(head[:8], "little") <= _MAX_HEADER_BYTES


def _read_header(file: BinaryIO, path: StrPath) -> tuple[dict[str, Any], dict[str, int], int]:
    """The checked manifest, each tensor's start and the file's size: safetensors tells no offsets."""
    head = file.read(9)
    if not _starts_like_ours(head):
        refuse_pickle(head, path)
        raise FormatError(
            f"{path} is not a wordkiln file, or its start is damaged. "
            "A word2vec, GloVe or .vec file opens with KeyedVectors.load_word2vec_format()."
        )
    position = 8 + int.from_bytes(head[:8], "little")
    raw = b"{" + file.read(max(0, position - 9))
    if 8 + len(raw) != position:
        raise _damaged(path, "it ends inside its header")
    try:
        text = raw.decode().rstrip(" ")
        header = json.loads(text)
        entries = header.pop("__metadata__")
        if _text_digest(entries["wordkiln"]) != entries["checksum"] or not text.endswith("}"):
            raise ValueError("wrong checksum")
        manifest, starts, first = json.loads(entries["wordkiln"]), {}, position
        if header.keys() != manifest["tensors"].keys():
            raise ValueError("other tensors")
        for name in sorted(header, key=lambda name: header[name]["data_offsets"]):
            dtype, shape, _ = manifest["tensors"][name]
            starts[name], position = position, position + _byte_count(dtype, shape)
            offsets = [starts[name] - first, position - first]
            if header[name] != {"dtype": _type_name(dtype), "shape": shape, "data_offsets": offsets}:
                raise ValueError("another layout")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise FormatError(
            f"{path} has a damaged header, or is another program's safetensors file."
        ) from error
    return manifest, starts, position


def _damaged(path: StrPath, cause: str) -> FormatError:
    return FormatError(f"{path} is damaged: {cause}. Copy or make it again.")


def _type_name(dtype: str) -> str:
    parsed = np.dtype(dtype)
    return "BOOL" if parsed.kind == "b" else f"{_TYPE_LETTERS[parsed.kind]}{8 * parsed.itemsize}"


def _byte_count(dtype: str, shape: list[int]) -> int:
    return int(np.prod(shape, dtype=object)) * np.dtype(dtype).itemsize


def _bytes_of(tensor: np.ndarray) -> np.ndarray:
    return tensor.reshape(-1).view(np.uint8)


def _text_digest(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(text.encode())


def _digest(data: np.ndarray, pool: ThreadPoolExecutor) -> str:
    blocks = [data.data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES)]
    digests = (pool.map if len(blocks) > 1 else map)(lambda block: xxhash.xxh3_64(block).digest(), blocks)
    return xxhash.xxh3_64_hexdigest(b"".join(digests))


def _dense(name: str, tensor: np.ndarray, folder: Path) -> np.ndarray:
    """The tensor in one little-endian piece. A large strided one goes through a file, to spare memory."""
    if tensor.dtype.kind not in "biuf" or tensor.dtype.itemsize > 8:
        raise FormatError(f"Cannot store {name}: it holds {tensor.dtype}, not numbers.")
    dtype = tensor.dtype.newbyteorder("<")
    if tensor.flags.c_contiguous or tensor.nbytes <= _BLOCK_BYTES:
        return np.asarray(tensor, dtype, order="C")
    with tempfile.TemporaryFile(dir=folder) as spool:
        for part in np.array_split(tensor, tensor.nbytes // _BLOCK_BYTES):
            spool.write(np.ascontiguousarray(part, dtype).tobytes())
        spool.flush()
        return np.memmap(spool, dtype, "r", shape=tensor.shape)


def is_mapped(mmap: str | None) -> bool:
    """What `load(mmap=)` asks for. NumPy's "c" promises a private copy to write to, which a plain read is."""
    if mmap not in (None, "r", "c"):
        raise ParameterError(f'mmap must be "r", "c" or None, not {mmap!r}: a saved file is never changed.')
    return mmap == "r"


def _plain_value(value: object) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise FormatError(f"Cannot store {value!r}: metadata holds JSON values only.")
