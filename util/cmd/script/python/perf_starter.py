"""Event handlers from `perf script -g python`. Edit them, and run them with `perf script -s FILE`.

`perf help script-python` describes the handlers and their arguments.
"""

import os
import sys
from typing import Any, Dict, List, Tuple

# Where upstream perf keeps the helper modules.
sys.path.append(os.environ["PERF_EXEC_PATH"] + "/scripts/python/Perf-Trace-Util/lib/Perf/Trace")

from Core import flag_str, symbol_str

Context = Any


def printable(value: object) -> str:
    """A recorded name may hold control characters."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(value))


def print_header(event_name: str, cpu: int, secs: int, nsecs: int, pid: int, comm: str) -> None:
    print(f"{printable(event_name):20} {cpu:5} {secs:05}.{nsecs:09} {pid:8} {printable(comm):20} ", end="")


def print_fields(*fields: Tuple[str, object]) -> None:
    print(", ".join(printable(f"{name}={value}") for name, value in fields))


def print_callchain(callchain: List[Dict[str, Any]]) -> None:
    for frame in callchain:
        function = f"{frame['sym']['name']}+{frame['sym_off']:#x}" if "sym" in frame else "[unknown]"
        print(f"\t[{frame['ip']:x}]", printable(f"{function} ({frame.get('dso', '[unknown]')})"))


def trace_begin() -> None:
    print("in trace_begin")


def trace_end() -> None:
    print("in trace_end")


def process_event(event: Dict[str, Any]) -> None:
    """Gets the samples that are not of tracepoints."""
    sample = event["sample"]
    secs, nsecs = divmod(sample["time"], 1_000_000_000)
    cpu = sample["cpu"] if sample["cpu"] < 1 << 31 else -1
    print_header(event["ev_name"], cpu, secs, nsecs, sample["tid"], event["comm"])
    print_fields(("period", sample["period"]), ("symbol", event.get("symbol")), ("dso", event.get("dso")))
    print_callchain(event["callchain"])


def trace_unhandled(
    event_name: str, context: Context, event_fields_dict: Dict[str, Any], perf_sample_dict: Dict[str, Any]
) -> None:
    """Gets the tracepoints that have no handler of their own."""
    print_fields(("event_name", event_name), *event_fields_dict.items())
