"""What a row of the speed table gets, and what it yields."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence

import measure
import tenfold
import workloads
from measure import Command

# At ten times the samples. They have the same stacks, so memory may differ only as it does between runs.
MOST_TIME = 11
MOST_MEMORY = 1.25

MOST_SERIAL_SHARE = 0.15
FEWEST_OWN_SAMPLES = 8000  # for an error of under half a point

# With the lock limit that distributions give a login.
AS_USER = ["prlimit", "--memlock=8388608", "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]

# A fetched peer's libraries lie in root's home. Reading there changes nothing that perf_event_open checks.
MAY_READ = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


@dataclass(frozen=True)
class Result:
    measure: str
    upstream: str
    ours: str
    ratio: str
    target: str
    met: Optional[bool]  # None for a figure without a target


@dataclass(frozen=True)
class Bench:
    peer: str
    perf: str
    runs: int
    scratch: Path  # open to the ordinary user, who may not be able to reach the source tree
    as_user: bool = False

    def reachable(self, command: Command) -> Command:
        def place(word: str) -> str:
            return str(shutil.copy(word, self.scratch)) if word.startswith(str(workloads.CACHE)) else word

        return [place(word) for word in command]

    def recorder(self, perf: str, options: Command) -> tuple[Command, Path]:
        """A command that lacks only its workload, and the file that it writes."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        folder.chmod(0o777)
        # A cache of its own, so that the reading rows find only what upstream cached for their recordings.
        user = AS_USER if self.as_user else []
        if self.as_user and perf == self.peer:
            user = [*user, *MAY_READ]
            # Recent kernels refuse kernel call chains to such a user, and upstream does not drop them by itself.
            options = [*options, "--user-callchains"]
        path = folder / "perf.data"
        return [*user, "env", f"HOME={folder}", perf, "record", *options, "-o", str(path)], path


Row = Callable[[Bench], Iterator[Result]]
Recording = Callable[[str], Path]
Workload = Callable[[], Command]


def smaller(what: str, unit: str, upstream: float, ours: float, factor: Optional[float], judged: bool = True) -> Result:
    digits = 3 if unit == "s" else 0
    figures = f"{upstream:.{digits}f} {unit}", f"{ours:.{digits}f} {unit}", f"{upstream / ours:.1f}x"
    met = upstream / ours >= factor if factor and judged else None
    return Result(what, *figures, f"{factor:g}x" if factor else "", met)


def serial_share(bench: Bench, what: str, command: Command) -> Result:
    stacks: list[set[str]] = []
    while len(stacks) < FEWEST_OWN_SAMPLES:
        stacks += measure.own_stacks(bench.perf, command, bench.scratch)
    share = measure.serial_share(stacks)
    return Result(what, "", f"{share:.1%}", "", f"< {MOST_SERIAL_SHARE:.0%}", share < MOST_SERIAL_SHARE)


def reading_costs(
    bench: Bench, commands: Sequence[Command], path: Path, speed: Optional[float], memory: Optional[float] = None
) -> Iterator[Result]:
    """`commands` are upstream's and ours, and both read `path`."""
    upstream, ours, bare = measure.best_costs([*commands, ["cat", str(path)]], bench.runs)
    yield smaller("time", "s", upstream.seconds, ours.seconds, speed)
    yield smaller("peak memory", "MB", upstream.megabytes, ours.megabytes, memory)
    yield Result("reading the file", "", f"{bare.seconds:.3f} s", "", "", None)

    larger = tenfold.write(path, bench.scratch / "tenfold.data")
    command = [str(larger) if word == str(path) else word for word in commands[1]]
    ours, grown = measure.best_costs([commands[1], command], bench.runs)
    slower, bigger = grown.seconds / ours.seconds, grown.megabytes / ours.megabytes
    yield Result("10x: time", "", f"{grown.seconds:.3f} s", f"{slower:.1f}x", f"<= {MOST_TIME}x", slower <= MOST_TIME)
    met = bigger <= MOST_MEMORY
    yield Result("10x: memory", "", f"{grown.megabytes:.0f} MB", f"{bigger:.2f}x", f"<= {MOST_MEMORY}x", met)

    yield serial_share(bench, "serial share", commands[1])
    yield serial_share(bench, "10x: serial", command)

    # With several threads, more samples also show each of them more of the same stacks. One thread has met them all.
    cpu = str(min(os.sched_getaffinity(0)))
    with_one = [measure.best_costs([["taskset", "-c", cpu, *each]], 1)[0].megabytes for each in (commands[1], command)]
    yield Result("10x: one CPU", "", f"{with_one[1]:.0f} MB", f"{with_one[1] / with_one[0]:.2f}x", "", None)
