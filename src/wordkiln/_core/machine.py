"""What this process may use of the machine, within the limits of its container.

Reading the limits takes 20 ms, once in a process. `cores_for` and `fits_in_memory` spare small jobs that.
"""

import functools
import math
import os

# Python with NumPy and Numba takes more, so no process that has come this far is short of so little.
_TRIFLING_BYTES = 32 * 2**20


def cores_for(threads: int) -> int:
    """How many of so many threads can run at once."""
    return min(threads, available_cores()) if threads > 1 else 1


def fits_in_memory(needed_bytes: float) -> bool:
    return needed_bytes <= _TRIFLING_BYTES or needed_bytes <= memory_bytes()


def allowed_cores() -> int:
    """Those that the process may run on. This is cheap to read, and a program may change it as it runs."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def available_cores() -> int:
    """As many of those as the container's quota can keep busy."""
    allowed = allowed_cores()
    quota = _cpu_quota()
    return min(allowed, math.ceil(quota)) if quota else allowed


@functools.cache
def memory_bytes() -> float:
    """The machine's memory, or the container's share of it; infinite where the system does not say."""
    import proclimits

    budget = proclimits.get_memory_budget()
    return budget.limit if budget else proclimits.get_machine_memory_bytes() or math.inf


@functools.cache
def _cpu_quota() -> float | None:
    import proclimits

    return proclimits.get_cpu_limit()
