"""Names of a package that are imported on first use, so that a query never pays for the trainer."""

import importlib
import importlib.util
from collections.abc import Callable, Mapping
from typing import Any

from wordkiln._core import gensim_names


def lazy_names(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A module's `__getattr__`: it finds each name of `homes` in that submodule, and every submodule."""

    def find(name: str) -> Any:
        if name in homes:
            return getattr(importlib.import_module(f"{package}.{homes[name]}"), name)
        gensim_names.refuse_attribute(package, name)
        if name.isidentifier() and name[0] != "_" and importlib.util.find_spec(f"{package}.{name}"):
            return importlib.import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
