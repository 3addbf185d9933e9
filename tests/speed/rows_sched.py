"""The targets of sched latency and sched timehist, on a million events."""

import re
import sys
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

import measure
import workloads
from bench import Bench, Result, Row, reading_costs
from measure import Command

EVENTS = 1_000_000

# Not sched_waking, which upstream 6.1's latency ignores.
TRACEPOINTS = "switch wakeup wakeup_new stat_runtime migrate_task process_fork".split()


def rally(peer: str) -> Path:
    """Two processes of our own pass a byte back and forth. The rounds are tuned to the kernel's events a round."""
    version = measure.run([peer, "--version"], keep_output=True).stdout.split()[-1]
    path, unfinished = workloads.CACHE / f"rally-{version}.data", workloads.CACHE / "partial.data"
    program = workloads.built("turns", "gcc", "../programs/turns.c")
    if workloads.is_fresh(path, Path(program)):
        return path
    events = ",".join(f"sched:sched_{name}" for name in TRACEPOINTS)
    rounds = EVENTS // 8
    for _ in range(4):
        print(f"  recording {path.name}, {rounds} rounds", file=sys.stderr)
        unfinished.unlink(missing_ok=True)
        recorder = ["unshare", "-m", peer, "record", "-c", "1", "-m", "16M", "-e", events, "-o", str(unfinished)]
        taken = measure.record([*recorder, program, f"rally={rounds}"])
        if EVENTS <= taken <= EVENTS * 1.25:
            return unfinished.replace(path)
        rounds = int(rounds * EVENTS * 1.1 / taken)
    raise measure.Failure(f"could not record about {EVENTS} events of the scheduler")


def run_time(command: Command) -> str:
    text = measure.run(command, keep_output=True).stdout
    return f"{sum(float(time) for time in re.findall(r'^ +p[io]ng:[0-9]+ +[|] +([0-9.]+) ms', text, re.M)):.3f} ms"


def switches(command: Command) -> str:
    return str(measure.count_lines(command, r"^ +[0-9.]+ \[[0-9]+\] "))


def reading(subcommand: str, what: str, digest: Callable[[Command], str], bench: Bench) -> Iterator[Result]:
    path = rally(bench.peer)
    commands = [[perf, "sched", subcommand, "-i", str(path)] for perf in (bench.peer, bench.perf)]
    expected, printed = map(digest, commands)
    yield from reading_costs(bench, commands, path, 10)
    yield Result(what, expected, printed, "", "equal", printed == expected and float(printed.split()[0]) > 0)


ROWS: dict[str, Row] = {
    "sched-latency": partial(reading, "latency", "run time", run_time),
    "sched-timehist": partial(reading, "timehist", "switches", switches),
}
