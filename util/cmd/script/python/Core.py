"""Nested dicts, and the names of the values of tracepoint fields."""

from collections import defaultdict
from typing import Any, DefaultDict, Dict, List, Mapping


def autodict() -> DefaultDict[Any, Any]:
    """A dict that makes its inner dicts on first use."""
    return defaultdict(autodict)


# By event, then field. Each holds "values", from number to name, and flags also hold "delim".
flag_fields = autodict()
symbolic_fields = autodict()

trace_flags = {0: "NONE", 1: "IRQS_OFF", 2: "IRQS_NOSUPPORT", 4: "NEED_RESCHED", 8: "HARDIRQ", 16: "SOFTIRQ"}


def define_flag_field(event_name: str, field_name: str, delim: str) -> None:
    flag_fields[event_name][field_name]["delim"] = delim


def define_flag_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    flag_fields[event_name][field_name]["values"][value] = field_str


def define_symbolic_field(event_name: str, field_name: str) -> None:
    symbolic_fields[event_name][field_name].setdefault("values", autodict())


def define_symbolic_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    symbolic_fields[event_name][field_name]["values"][value] = field_str


def _name_bits(names: Mapping[int, str], value: int, separator: str) -> str:
    if not value:
        return names.get(0, "")
    found = []
    for mask in sorted(names):
        if mask and value & mask == mask:
            found.append(names[mask])
            value ^= mask
    return separator.join(found)


def flag_str(event_name: str, field_name: str, value: int) -> str:
    field = flag_fields[event_name][field_name]
    delimiter = field.get("delim")
    return _name_bits(field.get("values", {}), value, f" {delimiter} " if delimiter else "")


def symbol_str(event_name: str, field_name: str, value: int) -> str:
    return str(symbolic_fields[event_name][field_name].get("values", {}).get(value, ""))


def trace_flag_str(value: int) -> str:
    return _name_bits(trace_flags, value, " | ")


def taskState(state: int) -> str:
    return {0: "R", 1: "S", 2: "D", 64: "DEAD"}.get(state, "Unknown")


class EventHeaders:
    """The arguments that all tracepoint handlers share."""

    def __init__(
        self,
        common_cpu: int,
        common_secs: int,
        common_nsecs: int,
        common_pid: int,
        common_comm: str,
        common_callchain: List[Dict[str, Any]],
    ) -> None:
        self.cpu, self.secs, self.nsecs = common_cpu, common_secs, common_nsecs
        self.pid, self.comm, self.callchain = common_pid, common_comm, common_callchain

    def ts(self) -> int:
        return self.secs * 1_000_000_000 + self.nsecs

    def ts_format(self) -> str:
        return f"{self.secs}.{self.nsecs // 1000:06}"
