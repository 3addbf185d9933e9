"""Times, running statistics, and the names of errors and system calls."""

import errno
import os  # scripts get this too from `from Util import *`
from typing import Any, Dict, Tuple

import perf_runner as _runner

NSECS_PER_SEC = 1_000_000_000

FUTEX_WAIT, FUTEX_WAKE = 0, 1
FUTEX_PRIVATE_FLAG, FUTEX_CLOCK_REALTIME = 1 << 7, 1 << 8
FUTEX_CMD_MASK = ~(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME)


def avg(total: float, n: float) -> float:
    return total / n


def nsecs(secs: int, nsecs: int) -> int:
    return secs * NSECS_PER_SEC + nsecs


def nsecs_secs(nsecs: int) -> int:
    return nsecs // NSECS_PER_SEC


def nsecs_nsecs(nsecs: int) -> int:
    return nsecs % NSECS_PER_SEC


def nsecs_str(nsecs: int) -> str:
    return "%5d.%09d" % divmod(nsecs, NSECS_PER_SEC)


def add_stats(dict: Dict[Any, Tuple[float, float, float, int]], key: Any, value: float) -> None:
    """Keeps (least, most, mean, count) under the key."""
    least, most, mean, count = dict.get(key, (value, value, value, 0))
    dict[key] = min(least, value), max(most, value), mean + (value - mean) / (count + 1) if count else value, count + 1


def clear_term() -> None:
    print("\033[H\033[2J")


def strerror(nr: int) -> str:
    return errno.errorcode.get(abs(nr), f"Unknown {nr} errno")


def syscall_name(id: int) -> str:
    return _runner.syscall_names.get(id) or str(id)
