"""Checks of arguments, so that every function takes the same view of them."""

import codecs
import numbers
import os
from collections.abc import Iterable

from wordkiln.errors import ParameterError

StrPath = str | os.PathLike[str]


def is_whole_number(value: object) -> bool:
    """True for 5, `np.int64(5)` and 5.0, since people write 1e6. False for True, 5.5, NaN and "5"."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return False
    return isinstance(value, numbers.Integral) or float(value).is_integer()


def whole_number(name: str, value: object, least: int = 0, most: int | None = None) -> int:
    """The argument `name` as an `int`, if it is a whole number from `least` to `most`."""
    if is_whole_number(value):
        number = int(value)  # type: ignore[call-overload]
        if least <= number and (most is None or number <= most):
            return number
    bounds = f", {least:,} or more" if most is None else f" from {least:,} to {most:,}"
    raise ParameterError(f"{name} must be a whole number{bounds}, not {value!r}.")


def optional_whole_number(name: str, value: object, least: int = 0, most: int | None = None) -> int | None:
    """`whole_number` for an argument that may be None."""
    return None if value is None else whole_number(name, value, least, most)


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    allowed = list(choices)
    if value not in allowed:
        raise ParameterError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}.")


def check_codec(encoding: str, unicode_errors: str = "strict") -> str:
    """The encoding's standard name. "utf-8-sig" is "utf-8": readers drop a byte-order mark themselves."""
    try:
        "a".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise ParameterError(
            f"encoding={encoding!r} is not a text encoding. Try utf-8, gb18030 or utf-16."
        ) from None
    try:
        codecs.lookup_error(unicode_errors)
    except (LookupError, TypeError):
        raise ParameterError(
            f"unicode_errors must be 'strict', 'replace' or 'ignore', not {unicode_errors!r}."
        ) from None
    return codecs.lookup(encoding).name.removesuffix("-sig")
