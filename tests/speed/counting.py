"""For perf script -s: counts samples by thread name, and system calls by number."""

from typing import Any

counts: dict[object, int] = {}


def process_event(event: dict[str, Any]) -> None:
    counts[event["comm"]] = counts.get(event["comm"], 0) + 1


def raw_syscalls__sys_enter(
    name: str, context: Any, cpu: int, secs: int, nsecs: int, pid: int, comm: str, chain: Any, id: int, args: bytearray
) -> None:
    counts[id] = counts.get(id, 0) + 1


def trace_end() -> None:
    print(sum(counts.values()), counts)
