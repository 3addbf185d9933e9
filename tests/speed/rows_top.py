"""The target of top."""

import os
import re
import signal
import subprocess
import time
from functools import partial
from typing import Iterator

import workloads
from bench import Bench, Result, Row, smaller
from measure import Failure

SECONDS = 9
FOREVER_ROUNDS = "1000000"


def watch(perf: str, words: str, pid: int, bench: Bench) -> tuple[float, float, int]:
    """The CPU seconds and the megabytes that top used, and the updates that it printed."""
    with open(bench.scratch / "updates", "w+", errors="replace") as updates:
        command = [perf, "top", "--stdio", *words.split(), *"-F 4000 -e cpu-clock -E 20 -p".split(), str(pid)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=updates, stderr=subprocess.DEVNULL) as top:
            time.sleep(SECONDS)
            with open(f"/proc/{top.pid}/status") as status:
                peak = re.search(r"VmHWM:\s+(\d+)", status.read())
            os.kill(top.pid, signal.SIGKILL)
            usage = os.wait4(top.pid, 0)[2]
        updates.seek(0)
        printed = len(re.findall("PerfTop: +[1-9]", updates.read()))
    if not peak or not printed:
        raise Failure(f"{' '.join(command)} showed no samples")
    return usage.ru_utime + usage.ru_stime, int(peak[1]) / 1024, printed


def busy_machine(words: str, bench: Bench) -> Iterator[Result]:
    """The workload keeps every core busy, so watching it is watching the machine."""
    with subprocess.Popen([*workloads.templates_with_frame_pointers()[:-1], FOREVER_ROUNDS]) as workload:
        try:
            time.sleep(0.5)
            upstream, ours = (watch(perf, words, workload.pid, bench) for perf in (bench.peer, bench.perf))
        finally:
            workload.kill()
    yield smaller("CPU time", "s", upstream[0], ours[0], 3)
    yield smaller("peak memory", "MB", upstream[1], ours[1], None)
    yield Result("updates", str(upstream[2]), str(ours[2]), "", "as many", ours[2] >= upstream[2])


ROWS: dict[str, Row] = {"top": partial(busy_machine, "--call-graph fp"), "top-g": partial(busy_machine, "-g")}
