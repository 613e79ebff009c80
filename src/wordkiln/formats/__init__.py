"""One module for each file format, and the one way in which files are written."""

from wordkiln._core.lazy import lazy_names

__getattr__ = lazy_names(__name__, {})
