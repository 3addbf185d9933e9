"""The cost of perf stat itself."""

from typing import Iterator

import measure
from bench import Bench, Result, Row, smaller

# One run is too short for the clock around it.
REPEATS = 100
EVENTS = r"task-clock|context-switches|cpu-migrations|page-faults"


def stat_true(bench: Bench) -> Iterator[Result]:
    perfs = bench.peer, bench.perf
    rows = {measure.count_lines([perf, "stat", "--log-fd", "1", "true"], EVENTS) for perf in perfs}
    if rows != {4}:
        raise measure.Failure(f"stat true printed {rows} rows of software events, not 4")
    loop = f'for ((i = 0; i < {REPEATS}; i++)); do "$1" stat true 2>/dev/null || exit; done'
    upstream, ours = measure.best_costs([["bash", "-c", loop, "-", perf] for perf in perfs], bench.runs)
    yield smaller(f"{REPEATS} runs", "s", upstream.seconds, ours.seconds, 1)


ROWS: dict[str, Row] = {"stat-true": stat_true}
