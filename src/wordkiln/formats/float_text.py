"""Rows of floats to and from text, exactly, through Arrow's casts, which release the GIL.

Arrays are built from buffers because `pyarrow.array` imports pandas, which takes longer than most files.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordkiln._core.arithmetic import ceil_div

# The working arrays for more would be given back to the system each time, and fresh pages are slow.
_FLOATS_AT_ONCE = 1 << 15
_SPACE = ord(" ")
_EVERY_OTHER_BIT = 0b01010101


def parse_rows(rows: list[bytes], size: int, dtype: np.dtype) -> np.ndarray | None:
    """The matrix that the rows spell, or None unless each of them is `size` numbers."""
    step, parts = ceil_div(_FLOATS_AT_ONCE, size), []
    for start in range(0, len(rows), step):
        if (part := _parse_part(rows[start : start + step], size, _exact_type(dtype))) is None:
            return None
        parts.append(part)
    return np.concatenate(parts)


def _parse_part(rows: list[bytes], size: int, exact: np.dtype) -> np.ndarray | None:
    text = np.frombuffer(b" ".join([b"", *rows, b""]), np.uint8)
    if text[text < _SPACE].tobytes().strip():  # A control character must not pass for a gap.
        return None
    edges = np.flatnonzero(np.diff(text <= _SPACE)).astype(np.int32) + 1
    row_ends = np.cumsum([len(row) + 1 for row in rows], dtype=np.int32)
    if (np.diff(edges.searchsorted(row_ends, "right"), prepend=0) != 2 * size).any():
        return None
    try:
        values = _fields_and_gaps(text, edges).cast(pa.from_numpy_dtype(exact))
    except pa.ArrowInvalid:
        return None
    return np.frombuffer(values.buffers()[1], exact, len(values))[::2].reshape(len(rows), size)


def format_lines(rows: np.ndarray, separator: bytes, names: list[bytes] | None = None) -> bytes:
    """A line for each row: its name, if given, and the fewest digits that read back as the same floats."""
    values = np.ascontiguousarray(rows, _exact_type(rows.dtype))
    texts = _array(values).cast(pa.string()).view(pa.binary())
    offsets = np.arange(len(rows) + 1, dtype=np.int32) * np.int32(rows.shape[1])
    gap, line_feed, nothing = _binaries([separator, b"\n", b""])
    numbers = pc.binary_join(pa.ListArray.from_arrays(_array(offsets), texts), gap)
    start = () if names is None else (_binaries(names), gap)
    lines = pc.binary_join_element_wise(*start, numbers, line_feed, nothing)
    _, ends, text = lines.buffers()
    return text[: np.frombuffer(ends, np.int32)[len(lines)]].to_pybytes()


def _exact_type(dtype: np.dtype) -> np.dtype:
    return np.dtype(np.float32 if dtype == np.float32 else np.float64)


def _array(values: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), values.size, [None, pa.py_buffer(values)])


def _fields_and_gaps(text: np.ndarray, edges: np.ndarray) -> pa.Array:
    """The stretches between `edges`, with the gaps as nulls. A cast skips those, so no field is copied."""
    validity = np.full(len(edges) // 8 + 1, _EVERY_OTHER_BIT, np.uint8)
    return pa.Array.from_buffers(
        pa.string(), len(edges) - 1, list(map(pa.py_buffer, (validity, edges, text)))
    )


def _binaries(items: list[bytes]) -> pa.Array:
    offsets = np.cumsum([0, *map(len, items)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(items))]
    return pa.Array.from_buffers(pa.binary(), len(items), buffers)
