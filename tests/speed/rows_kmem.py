"""The target of kmem stat."""

from functools import partial
from pathlib import Path
from typing import Iterator

import measure
import workloads
from bench import Bench, Result, Row, reading_costs

EVENTS = "kmem:kmalloc,kmem:kmem_cache_alloc,kmem:kfree,kmem:kmem_cache_free"
SAMPLES = 1_000_000
FIRST_ROUNDS = 110_000
KEPT_OPEN = "900"


def allocations(peer: str) -> Path:
    """Kernels differ in the events that an eventfd takes, so the rounds are tuned."""
    program = workloads.built("known-allocations", "gcc", "../programs/known-allocations.c")
    version = measure.run([peer, "--version"], keep_output=True).stdout.split()[-1]
    path, unfinished = workloads.CACHE / f"kmem-{version}.data", workloads.CACHE / "partial.data"
    if workloads.is_fresh(path, Path(program)):
        return path
    rounds = FIRST_ROUNDS
    for _ in range(4):
        unfinished.unlink(missing_ok=True)
        recorder = ["unshare", "-m", peer, "record", "-R", "-c", "1", "-m", "1024", "-e", EVENTS, "-o", str(unfinished)]
        taken = measure.record([*recorder, program, str(rounds), KEPT_OPEN, "0"])
        if SAMPLES <= taken <= SAMPLES * 1.25:
            return unfinished.replace(path)
        rounds = int(rounds * SAMPLES * 1.1 / taken)
    raise measure.Failure(f"could not record about {SAMPLES} kmem events")


def stat(options: str, bench: Bench) -> Iterator[Result]:
    path = allocations(bench.peer)
    commands = [[perf, "kmem", "-i", str(path), *options.split(), "stat"] for perf in (bench.peer, bench.perf)]
    expected, printed = (measure.count_lines(command, r"%$") for command in commands)
    yield from reading_costs(bench, commands, path, 10)
    yield Result("rows", str(expected), str(printed), "", "equal", 0 < printed == expected)


ROWS: dict[str, Row] = {
    "kmem-stat": partial(stat, "--caller --alloc"),
}
