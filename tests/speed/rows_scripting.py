"""The target of script -s: a counting script is no slower than under upstream."""

import os
from functools import partial
from pathlib import Path
from typing import Iterator

import measure
import workloads
from bench import Bench, Recording, Result, Row, reading_costs
from rows_profile import compiler_chains

SYSTEM_CALLS = 1_000_000


def system_calls(peer: str) -> Path:
    path, partial_path = workloads.CACHE / "system-calls.data", workloads.CACHE / "partial.data"
    if not path.exists():
        recorder = ["unshare", "-m", peer, "record", "-e", "raw_syscalls:sys_enter", "-m", "16M", "-o"]
        copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={SYSTEM_CALLS // 2}"]
        measure.record([*recorder, str(partial_path), *copy])
        partial_path.replace(path)
    return path


def counting(source: Recording, bench: Bench) -> Iterator[Result]:
    path = source(bench.peer)
    options = ["script", "-i", str(path), "-s", workloads.copied("counting.py")]
    home = os.environ["PEER_PYTHON_HOME"]
    same_python = ["env", f"PYTHON={home}/bin/python3", f"PYTHONHOME={home}"]
    commands = [[*same_python, perf, *options] for perf in (bench.peer, bench.perf)]
    expected, printed = (measure.run(command, keep_output=True).stdout for command in commands)
    yield from reading_costs(bench, commands, path, 1)
    yield Result("events", expected.split()[0], printed.split()[0], "", "same counts", printed == expected)


ROWS: dict[str, Row] = {
    "python-samples": partial(counting, compiler_chains),
    "python-tracepoints": partial(counting, system_calls),
}
