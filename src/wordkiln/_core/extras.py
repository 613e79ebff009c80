"""Imports of optional dependencies."""

import importlib
from types import ModuleType

from wordkiln.errors import MissingExtraError


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This feature needs {module.partition('.')[0]}, from wordkiln's '{extra}' extra. "
            f'In the wordkiln folder, run: pip install ".[{extra}]"'
        ) from error
