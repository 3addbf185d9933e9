"""The targets of record --heap. The peer is heaptrack, which records every allocation."""

from typing import Iterator

import measure
import workloads
from bench import Bench, Result, Row, smaller

SMALL_ALLOCATIONS = 20_000_000
PLANTED_BYTES = 100_000_000
MOST_ERROR = 0.2


def known_heap(bench: Bench, *words: str) -> measure.Command:
    return bench.reachable([workloads.built("known-heap", "gcc", "../programs/known-heap.c"), *words])


def small_allocations(bench: Bench) -> Iterator[Result]:
    workload = known_heap(bench, "small", str(SMALL_ALLOCATIONS))
    recorder, _ = bench.recorder(bench.perf, ["--heap"])
    heaptrack = ["heaptrack", "-o", str(bench.scratch / "heaptrack")]
    peer, ours, alone = measure.best_costs([[*heaptrack, *workload], [*recorder, *workload], workload], bench.runs)
    yield smaller("vs heaptrack", "s", peer.seconds, ours.seconds, 10)
    yield Result("alone", "", f"{alone.seconds:.3f} s", "", "", None)


def planted_sizes(bench: Bench) -> Iterator[Result]:
    recorder, path = bench.recorder(bench.perf, ["--heap"])
    measure.record([*recorder, *known_heap(bench, "planted")])
    drawing = [bench.perf, "flame", "-f", "-i", str(path), "-e", "heap-live", "-o", "-"]
    stacks = [line.rsplit(" ", 1) for line in measure.run(drawing, keep_output=True).stdout.splitlines()]
    for site in ("leak_small", "leak_large"):
        found = sum(int(weight) for stack, weight in stacks if stack.endswith(site))
        error = found / PLANTED_BYTES - 1
        yield Result(site, "", f"{found / 1e6:.0f} MB", f"{error:+.0%}", f"{MOST_ERROR:.0%}", abs(error) <= MOST_ERROR)


ROWS: dict[str, Row] = {}
ROWS_FOR_USERS_TOO: dict[str, Row] = {"heap-small": small_allocations, "heap-planted": planted_sizes}
