"""Rows of floats to and from text, exactly, through Arrow's casts, which release the GIL.

Arrays are built from buffers because `pyarrow.array` imports pandas, which takes longer than most files.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def parse_rows(rows: list[bytes], size: int, dtype: np.dtype) -> np.ndarray | None:
    """The matrix that stripped rows spell, or None unless each of them is `size` numbers."""
    exact = _exact_type(dtype)
    fields = pc.ascii_split_whitespace(_strings(rows))
    if (np.diff(np.frombuffer(fields.buffers()[1], np.int32, len(rows) + 1)) != size).any():
        return None
    try:
        values = fields.values.cast(pa.from_numpy_dtype(exact))
    except pa.ArrowInvalid:
        return None
    return np.frombuffer(values.buffers()[1], exact, len(values)).reshape(len(rows), size)


def format_rows(rows: np.ndarray, separator: bytes) -> list[bytes]:
    """Each row as text, with the fewest digits that read back as the same floats."""
    values = np.ascontiguousarray(rows, _exact_type(rows.dtype))
    texts = _array(values).cast(pa.string())
    offsets = np.arange(len(rows) + 1, dtype=np.int32) * np.int32(rows.shape[1])
    lines = pc.binary_join(pa.ListArray.from_arrays(_array(offsets), texts), _strings([separator])[0])
    return lines.view(pa.binary()).to_pylist()


def _exact_type(dtype: np.dtype) -> np.dtype:
    return np.dtype(np.float32 if dtype == np.float32 else np.float64)


def _array(values: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), values.size, [None, pa.py_buffer(values)])


def _strings(items: list[bytes]) -> pa.Array:
    offsets = np.cumsum([0, *map(len, items)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(items))]
    return pa.Array.from_buffers(pa.string(), len(items), buffers)
