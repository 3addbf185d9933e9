"""The target of trace."""

import re
from pathlib import Path
from typing import Iterator

import measure
from bench import Bench, Result, Row, smaller

BYTES = 200_000  # a read and a write for each
WORKLOAD = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={BYTES}", "status=none"]
TRANSFER = re.compile(r" (read|write)\(.*count: 1\b.*\) += 1$")


def count_calls(trace: Path) -> int:
    """The workload's one-byte transfers, less any whose entry or result was lost."""
    with trace.open(errors="replace") as lines:
        return sum(1 for line in lines if TRANSFER.search(line))


def trace_to_a_file(bench: Bench) -> Iterator[Result]:
    outputs = [bench.scratch / name for name in ("upstream.trace", "our.trace")]
    commands = [[perf, "trace", "-o", str(path), *WORKLOAD] for perf, path in zip((bench.peer, bench.perf), outputs)]
    upstream, ours = measure.best_costs(commands, min(bench.runs, 2))
    yield smaller("time", "s", upstream.seconds, ours.seconds, 5)
    yield smaller("peak memory", "MB", upstream.megabytes, ours.megabytes, None)
    expected, printed = map(count_calls, outputs)
    yield Result("calls", str(expected), str(printed), "", f"all {2 * BYTES}", printed == 2 * BYTES)


ROWS: dict[str, Row] = {"trace": trace_to_a_file}
