"""Our own files: safetensors with a kind, a version and checksums.

The header's `wordkiln` entry is a JSON manifest with the kind, the version, the caller's metadata and each
tensor's type, shape and digest. Its `checksum` entry is the manifest's digest.
"""

import json
import math
import mmap as mapping
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import xxhash

from wordkiln._core.arithmetic import ceil_div
from wordkiln._core.checks import StrPath
from wordkiln._core.pages import release_pages
from wordkiln._core.parallel import map_in_order
from wordkiln.errors import FormatError, ParameterError
from wordkiln.formats.atomic import atomic_path, open_partial, spooled
from wordkiln.formats.compression import (
    Source,
    compressing,
    is_compressed,
    mappable,
    members,
    name_of,
    open_read,
    open_write,
    peeked,
)

VECTORS_VERSION = 2
MODEL_VERSION = 2

_MAX_HEADER_BYTES = 100_000_000  # The limit of safetensors.
_BLOCK_BYTES = 1 << 22  # Part of the format: a tensor's digest is that of its blocks' digests.
_TYPE_LETTERS = {"f": "F", "i": "I", "u": "U"}
_KEEPS_MAPS = sys.platform != "win32"  # Windows cannot replace a file for as long as anybody maps it.


class Stored(NamedTuple):
    kind: str
    version: int
    tensors: dict[str, np.ndarray]
    metadata: dict[str, Any]


def write(
    path: Source, kind: str, version: int, tensors: Mapping[str, np.ndarray], metadata: Mapping[str, Any]
) -> None:
    """Write a file whose checksums hold even if another thread is changing the tensors.

    So each block is copied, hashed and written in one go, and the header last. The safetensors library
    wants the header first, and every tensor in one piece.
    """
    for name, tensor in tensors.items():
        if tensor.dtype.kind not in "biuf" or tensor.dtype.itemsize > 8:
            raise FormatError(f"Cannot store {name}: it holds {tensor.dtype}, not numbers.")
    # The widest numbers go first, which keeps every tensor aligned.
    ordered = dict(sorted(tensors.items(), key=lambda item: -item[1].itemsize))
    described = {
        name: [tensor.dtype.newbyteorder("<").str, tensor.shape, _text_digest("")]
        for name, tensor in tensors.items()
    }
    frozen_metadata = json.loads(json.dumps(metadata, default=_plain_value))
    manifest = {"kind": kind, "version": version, "metadata": frozen_metadata, "tensors": described}
    with _plain_output(path) as file:
        file.write(_header(manifest, ordered))
        for name, tensor in ordered.items():
            described[name][2] = _write_tensor(file, tensor)
        file.seek(0)
        file.write(_header(manifest, ordered))


def read(
    path: Source, kinds: Mapping[str, int], *, mmap: bool = False, only: Callable[[str], bool] | None = None
) -> Stored:
    """Read a file of one of `kinds`, each given with the newest version understood.

    The whole file is checked, also the tensors that `only` leaves out. With `mmap` the tensors are read-only
    views of the file.
    """
    name = name_of(path)
    with open_read(path) as stream:
        manifest, starts, body_bytes = _read_header(stream, name)
        kind, version = manifest["kind"], manifest["version"]
        if kind not in kinds:
            raise FormatError(f"{name} is a wordkiln {kind} file, not a {' or '.join(kinds)} file.")
        if version > kinds[kind]:
            raise FormatError(
                f"{name} has version {version} of the {kind} format, and this wordkiln reads up to version "
                f"{kinds[kind]}. Upgrade wordkiln."
            )
        with mappable(stream, body_bytes + 1) as file:
            origin = file.tell()
            if (found := os.fstat(file.fileno()).st_size - origin) != body_bytes:
                raise _damaged(name, f"its data have {found:,} bytes and should have {body_bytes:,}")
            content = mapping.mmap(file.fileno(), 0, access=mapping.ACCESS_READ) if body_bytes else b""
            body = np.frombuffer(content, np.uint8)[origin:]
            tensors = {}
            for key, (dtype, shape, digest) in manifest["tensors"].items():
                data = body[starts[key] : starts[key] + _byte_count(dtype, shape)]
                wanted = only is None or only(key)
                if wanted and not (mmap and _KEEPS_MAPS):
                    data = np.empty_like(data)
                    file.seek(origin + starts[key])
                    file.readinto(data.data)  # type: ignore[attr-defined]
                    data.flags.writeable = not mmap
                # A corpus can be larger than memory, and its pages would count against a worker's limit.
                if _digest(data, release=kind == "corpus" or not wanted) != digest:
                    raise _damaged(name, f"the checksum of {key} is wrong")
                if wanted:
                    tensors[key] = data.view(dtype).reshape(shape)
    return Stored(kind, version, tensors, manifest["metadata"])


def kind_of(path: StrPath) -> str | None:
    """The kind of one of our files, or None for any other path. A damaged one of ours raises."""
    manifest = _manifest_of(path)
    return str(manifest["kind"]) if manifest else None


def metadata_of(path: StrPath) -> dict[str, Any]:
    """The metadata of one of our files, from its header alone. Empty for any other path."""
    manifest = _manifest_of(path)
    return manifest["metadata"] if manifest else {}


def _manifest_of(path: StrPath) -> dict[str, Any] | None:
    if not os.path.isfile(path):
        return None
    with closing(members(path)) as files:
        name, stream = next(files)
        head, stream = peeked(stream, name)
        return _read_header(stream, name)[0] if starts_like_ours(head) else None


def starts_like_ours(head: bytes) -> bool:
    return head[8:9] == b"{" and int.from_bytes(head[:8], "little") <= _MAX_HEADER_BYTES


def refuse_pickle(head: bytes, path: StrPath) -> None:
    """Raise if `head`, the first bytes of `path`, starts a pickle."""
    if head[:1] == b"\x80" and head[1:2] in (b"\2", b"\3", b"\4", b"\5"):
        raise FormatError(
            f"{path} is a pickle, as gensim's save() writes. Open it by its path with KeyedVectors.load() or "
            "Word2Vec.load(), which run no code from it."
        )


@contextmanager
def _plain_output(path: Any) -> Iterator[BinaryIO]:
    """A seekable file for the uncompressed content, which then becomes `path`."""
    if hasattr(path, "write"):
        with (
            open_write(path) as stream,
            spooled(lambda: nullcontext(stream), "stream") as partial,
            open(partial, "wb") as file,
        ):
            yield file
    elif is_compressed(path):
        with atomic_path(path) as partial, open(partial.with_suffix(".plain"), "w+b") as plain:
            yield plain
            plain.seek(0)
            with compressing(partial) as stream:
                shutil.copyfileobj(plain, stream)
    else:
        with atomic_path(path) as partial, open_partial(partial, "wb") as file:
            yield file


def _header(manifest: dict[str, Any], ordered: Mapping[str, np.ndarray]) -> bytes:
    text = json.dumps(manifest)
    entries: dict[str, Any] = {"__metadata__": {"wordkiln": text, "checksum": _text_digest(text)}}
    start = 0
    for name, tensor in ordered.items():
        entries[name] = _entry(tensor.dtype.str, list(tensor.shape), start)
        start += tensor.nbytes
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    if len(header) > _MAX_HEADER_BYTES:
        raise FormatError(f"Cannot store {len(header):,} bytes of metadata: {_MAX_HEADER_BYTES:,} at most.")
    return len(header).to_bytes(8, "little") + header


def _entry(dtype: str, shape: list[int], start: int) -> dict[str, Any]:
    """How safetensors describes a tensor."""
    parsed = np.dtype(dtype)
    name = "BOOL" if parsed.kind == "b" else f"{_TYPE_LETTERS[parsed.kind]}{8 * parsed.itemsize}"
    return {"dtype": name, "shape": shape, "data_offsets": [start, start + _byte_count(dtype, shape)]}


def _write_tensor(file: BinaryIO, tensor: np.ndarray) -> str:
    """Write it in one little-endian piece, and return the digest of what was written."""
    rows = tensor.reshape(-1) if tensor.flags.c_contiguous else tensor
    digests = []
    for start in range(0, tensor.nbytes, _BLOCK_BYTES):
        row_bytes = tensor.nbytes // len(rows)
        first, skipped = divmod(start, row_bytes)
        covering = rows[first : ceil_div(start + _BLOCK_BYTES, row_bytes)]
        copy = np.array(covering, tensor.dtype.newbyteorder("<"), order="C")
        block = copy.reshape(-1).view(np.uint8).data[skipped : skipped + _BLOCK_BYTES]
        digests.append(xxhash.xxh3_64_digest(block))
        file.write(block)
    return xxhash.xxh3_64_hexdigest(b"".join(digests))


def _read_header(file: BinaryIO, path: StrPath) -> tuple[dict[str, Any], dict[str, int], int]:
    """The checked manifest, each tensor's start after the header, and the size of them all."""
    head = file.read(9)
    if not starts_like_ours(head):
        refuse_pickle(head, path)
        raise FormatError(
            f"{path} is not a wordkiln file, or its start is damaged. "
            "A word2vec, GloVe or .vec file opens with KeyedVectors.load_word2vec_format(), and a fastText "
            ".bin with load_facebook_model()."
        )
    length = int.from_bytes(head[:8], "little")
    raw = b"{" + file.read(max(0, length - 1))
    if len(raw) != length:
        raise _damaged(path, "it ends inside its header")
    try:
        text = raw.decode().rstrip(" ")
        header = json.loads(text)
        entries = header.pop("__metadata__")
        if _text_digest(entries["wordkiln"]) != entries["checksum"] or not text.endswith("}"):
            raise ValueError("wrong checksum")
        manifest, starts, position = json.loads(entries["wordkiln"]), {}, 0
        if header.keys() != manifest["tensors"].keys():
            raise ValueError("other tensors")
        for name in sorted(header, key=lambda name: header[name]["data_offsets"]):
            dtype, shape, _ = manifest["tensors"][name]
            starts[name], position = position, position + _byte_count(dtype, shape)
            if header[name] != _entry(dtype, shape, starts[name]):
                raise ValueError("another layout")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise FormatError(
            f"{path} has a damaged header, or is another program's safetensors file."
        ) from error
    return manifest, starts, position


def _damaged(path: StrPath, cause: str) -> FormatError:
    return FormatError(f"{path} is damaged: {cause}. Copy or make it again.")


def _byte_count(dtype: str, shape: list[int]) -> int:
    return math.prod(shape) * np.dtype(dtype).itemsize


def _text_digest(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(text.encode())


def _digest(data: np.ndarray, release: bool) -> str:
    def digest_block(start: int) -> bytes:
        block = data[start : start + _BLOCK_BYTES]
        digest = xxhash.xxh3_64(block.data).digest()
        if release:
            release_pages(block)
        return digest

    with map_in_order(digest_block, zip(range(0, len(data), _BLOCK_BYTES)), is_brief=True) as digests:
        return xxhash.xxh3_64_hexdigest(b"".join(digests))


def is_mapped(mmap: str | None) -> bool:
    """What `load(mmap=)` asks for. NumPy's "c" promises a private copy to write to, which a plain read is."""
    if mmap not in (None, "r", "c"):
        raise ParameterError(f'mmap must be "r", "c" or None, not {mmap!r}: a saved file is never changed.')
    return mmap == "r"


def _plain_value(value: object) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise FormatError(f"Cannot store {value!r}: metadata holds JSON values only.")
