"""The mathematics, on plain arrays: no Numba and no files."""
