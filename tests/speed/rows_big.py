"""What record and top would sustain on 256 CPUs, from simulated rings (see big-machine.c), and sched on as many."""

import os
from functools import partial
from pathlib import Path
from typing import Iterator

import measure
import workloads
from bench import Bench, Recording, Result, Row, serial_share
from rows_profile import compiler_chains, interpreter_dumps, templates_dumps

NEEDED_RATE = 256 * 997
SECONDS = "4"

# The writer's thread, top's, and the workers.
AFTER_DRAINING = {"run", "run_top", "loop_helper_main"}


def rate(what: str, per_second: float, judged: bool) -> Result:
    met = per_second >= NEEDED_RATE if judged else None
    figures = f"{per_second / 1000:.0f}k/s", f"{per_second / NEEDED_RATE:.1f}x"
    return Result(what, "", *figures, "1x" if judged else "", met)


def simulating(source: Recording, mode: str, bench: Bench) -> Iterator[Result]:
    output = bench.scratch / "big.data"
    command = [os.environ["BIG_MACHINE"], mode, SECONDS, str(source(bench.peer)), str(output)]
    runs = [[float(word) for word in measure.run(command, keep_output=True).stdout.split()] for _ in range(bench.runs)]
    samples, draining, rest, megabytes = (min(run[column] for run in runs) for column in range(4))
    stacks = measure.own_stacks(bench.perf, command, bench.scratch)
    share = measure.serial_share([each for each in stacks if each & AFTER_DRAINING and "simulate_round" not in each])
    yield rate("a core drains", samples / draining, True)
    yield rate("serial step", samples / (rest * share), True)
    yield rate("a worker takes", samples / (rest * (1 - share)), False)
    yield Result("cores in use", "", f"{(draining + rest) / samples * NEEDED_RATE:.2f}", "", "", None)
    yield Result("memory", "", f"{megabytes:.0f} MB", "", "", None)
    if mode == "record":
        written = measure.count_lines([bench.perf, "script", "-i", str(output), "-G", "-F", "tid"], "[0-9]")
        yield Result("samples written", "", str(written), "", "all", written == samples)


def schedule() -> Path:
    """A million events of 2,000 tasks that move among 256 CPUs."""
    path, unfinished = workloads.CACHE / "big-schedule.data", workloads.CACHE / "partial.data"
    programs = [workloads.SOURCES.parent / "programs" / f"{name}-schedule.py" for name in ("random", "craft")]
    if workloads.is_fresh(path, *programs):
        return path
    script = 'set -o pipefail; "$1" 1 256 2000 750000 0 | "$2" >"$3"'
    measure.run(["bash", "-c", script, "-", *map(str, [*programs, unfinished])])
    return unfinished.replace(path)


def scheduling(view: str, bench: Bench) -> Iterator[Result]:
    command = [bench.perf, "sched", view, "-i", str(schedule())]
    (cost,) = measure.best_costs([command], bench.runs)
    yield Result("time", "", f"{cost.seconds:.3f} s", "", "", None)
    yield Result("memory", "", f"{cost.megabytes:.0f} MB", "", "", None)
    yield serial_share(bench, "serial share", command)


SOURCES = {"fp": compiler_chains, "c++": templates_dumps, "python": interpreter_dumps}
ROWS: dict[str, Row] = {
    f"big-{mode}-{name}": partial(simulating, source, mode)
    for mode in ("record", "top")
    for name, source in SOURCES.items()
}
ROWS |= {f"big-sched-{view}": partial(scheduling, view) for view in ("latency", "timehist")}
