"""Files of machine code. Each is named for what it was compiled from, and carries its own checksum.

So there is no index to go out of step, any number of processes can share a folder, and a file that a power
cut or a full disk has damaged is simply not found.
"""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

import xxhash

_CHECKSUM_BYTES = 16


def load(folders: Sequence[Path], name: str) -> bytes | None:
    """The first whole copy. The folders need not be writable."""
    for folder in folders:
        with contextlib.suppress(OSError):
            stored = (folder / name).read_bytes()
            checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(name, code):
                return code
    return None


def store(folders: Sequence[Path], name: str, code: bytes) -> None:
    """Write to the first folder that takes it. If none does, the next process compiles again."""
    for folder in folders:
        partial = folder / f"{os.urandom(8).hex()}.partial"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(_checksum(name, code) + code)
            partial.replace(folder / name)
            return
        except OSError:
            with contextlib.suppress(OSError):
                partial.unlink()


def _checksum(name: str, code: bytes) -> bytes:
    return xxhash.xxh3_128_digest(name.encode() + code)
