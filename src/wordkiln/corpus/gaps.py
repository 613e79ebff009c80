"""The pause that ends a session: a number, a `timedelta`, or text such as "30min"."""

import datetime
import math
import numbers
import re

import numpy as np

from wordkiln.errors import ParameterError

Gap = float | str | datetime.timedelta

_WRITTEN = re.compile(r"(?P<amount>\d+\.?\d*|\.\d+) *(?P<unit>[a-zA-Z]*)")
_UNITS = {
    "ms": 0.001,
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "H", "hr", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "D", "day", "days"), 86_400),
    **dict.fromkeys(("w", "W", "week", "weeks"), 7 * 86_400),
}


def is_duration(gap: Gap) -> bool:
    """Whether the gap has a unit of its own."""
    return (
        gap.strip()[-1:].isalpha()
        if isinstance(gap, str)
        else isinstance(gap, datetime.timedelta | np.timedelta64)
    )


def gap_seconds(gap: Gap) -> float:
    """A duration in seconds, and a plain number as it is."""
    seconds = math.nan
    if isinstance(gap, datetime.timedelta):
        seconds = gap.total_seconds()
    elif isinstance(gap, np.timedelta64):
        seconds = gap / np.timedelta64(1, "s")
    elif isinstance(gap, numbers.Real) and not isinstance(gap, bool):
        seconds = float(gap)
    elif isinstance(gap, str) and (written := _WRITTEN.fullmatch(gap.strip())):
        seconds = float(written["amount"]) * _UNITS.get(written["unit"], math.nan)
    if not seconds >= 0:
        raise ParameterError(
            f"gap must be a number, 0 or more, or a duration such as '30min', '2h' or '1d', not {gap!r}."
        )
    return float(seconds)
