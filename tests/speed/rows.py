"""The speed and size targets: a row for each, measured against upstream perf in one run."""

import argparse
import os
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Callable, Iterator, Optional

import measure
import workloads
from measure import Command

SAMPLED_ROW = r"^ +([0-9.]+% +)+[1-9]"  # under -n
SCRIPT_FRAME = r"^\s+[0-9a-f]+ "
OUTPUT_TOLERANCE = 0.05
TIMING_NOISE = 0.01
MERGED_FILES = 100
SHORT_RUNS = 7  # for each of --runs
SHORT_RUN_ROUNDS = "150"  # the last argument of the threaded C++ workload

# With the lock limit that distributions give a login.
AS_USER = ["prlimit", "--memlock=8388608", "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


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
        prefix = [*(AS_USER if self.as_user else []), "env", f"HOME={folder}"]
        if self.as_user and perf == self.peer:
            # Recent kernels refuse kernel call chains to such a user, and upstream does not drop them by itself.
            options = [*options, "--user-callchains"]
        return [*prefix, perf, "record", *options, "-o", str(folder / "perf.data")], folder / "perf.data"


Row = Callable[[Bench], Iterator[Result]]
Recording = Callable[[str], Path]
Workload = Callable[[], Command]


def smaller(what: str, unit: str, upstream: float, ours: float, factor: Optional[float], judged: bool = True) -> Result:
    digits = 3 if unit == "s" else 0
    figures = f"{upstream:.{digits}f} {unit}", f"{ours:.{digits}f} {unit}", f"{upstream / ours:.1f}x"
    met = upstream / ours >= factor if factor and judged else None
    return Result(what, *figures, f"{factor:g}x" if factor else "", met)


def reading(source: Recording, words: str, speed: float, memory: Optional[float], bench: Bench) -> Iterator[Result]:
    path = source(bench.peer)
    commands = [[perf, *words.split(), "-i", str(path)] for perf in (bench.peer, bench.perf)]
    # Upstream repeats rows of callers: an inlined function for each function that holds it, and a bare address both
    # as an offset and as an address. So the rows that are compared are those with samples of their own.
    script = words.startswith("script")
    what, pattern = ("frames", SCRIPT_FRAME) if script else ("sampled rows", SAMPLED_ROW)
    expected, printed = (measure.count_lines(command + ([] if script else ["-n"]), pattern) for command in commands)
    upstream, ours = measure.best_costs(commands, bench.runs)
    yield smaller("time", "s", upstream.seconds, ours.seconds, speed)
    yield smaller("peak memory", "MB", upstream.megabytes, ours.megabytes, memory)
    enough = printed >= max(1, expected * (1 - OUTPUT_TOLERANCE))
    yield Result(what, str(expected), str(printed), "", "as many", enough)


def start_to_exit(bench: Bench) -> Iterator[Result]:
    commands = [[*bench.recorder(perf, [])[0], "true"] for perf in (bench.peer, bench.perf)]
    upstream, ours = measure.best_costs(commands, bench.runs)
    yield smaller("time", "s", upstream.seconds, ours.seconds, 8)
    yield smaller("peak memory", "MB", upstream.megabytes, ours.megabytes, None)


def overhead(workload: Workload, call_graph: str, bench: Bench) -> Iterator[Result]:
    """A machine's speed drifts by more than a recorder costs, so many short runs alternate and medians count."""
    command = [*bench.reachable(workload())[:-1], SHORT_RUN_ROUNDS]
    options = ["--no-bpf-event", "-F", "4000", "--call-graph", call_graph]
    recorders = [bench.recorder(perf, options) for perf in (bench.peer, bench.perf)]
    ratios: list[list[float]] = [[], []]
    lost = [0, 0]
    for _ in range(bench.runs * SHORT_RUNS):
        alone = measure.workload_seconds([], command)
        for index, (recorder, path) in enumerate(recorders):
            ratios[index].append(measure.workload_seconds(recorder, command) / alone)
            lost[index] += measure.lost_samples(bench.peer, path)
            path.unlink()
    upstream, ours = (f"{100 * (median(each) - 1):+.1f}%" for each in ratios)
    no_slower = median(mine / theirs for theirs, mine in zip(*ratios)) <= 1 + TIMING_NOISE
    yield Result("slow-down", upstream, ours, "", f"same +{TIMING_NOISE:.0%}", None if bench.as_user else no_slower)
    yield Result("lost samples", str(lost[0]), str(lost[1]), "", "0", None if bench.as_user else not lost[1])


def stacks(workload: Workload, bench: Bench) -> Iterator[Result]:
    command = bench.reachable(workload())
    whole, sample_bytes = [], []
    for perf in (bench.peer, bench.perf):
        recorder, path = bench.recorder(perf, ["--call-graph", "dwarf"])
        samples = measure.record([*recorder, *command])
        sample_bytes.append(path.stat().st_size / samples)
        whole.append(measure.whole_stack_percent(perf, path))
        path.unlink()
    met = None if bench.as_user else whole[1] >= 99
    yield Result("whole stacks", f"{whole[0]:.1f}%", f"{whole[1]:.1f}%", "", "99%", met)
    yield smaller("a sample", "B", sample_bytes[0], sample_bytes[1], 25, judged=not bench.as_user)


def merging(bench: Bench) -> Iterator[Result]:
    """Upstream cannot merge, so the first column holds the sum of our own reports on the single files."""
    kinds = [
        workloads.recording(bench.peer, f"part-{index}", ["-g"], workload(), 5000)
        for index, workload in enumerate([workloads.templates_with_frame_pointers, workloads.interpreter])
    ]
    paths = [str(bench.scratch / f"{index}.data") for index in range(MERGED_FILES)]
    for index, path in enumerate(paths):
        shutil.copy(kinds[index % len(kinds)], path)
    report = [bench.perf, "report", "--stdio", "--no-inline"]
    inputs = [word for path in paths for word in ("-i", path)]
    merged, *parts = measure.best_costs([report + inputs, *(report + ["-i", path] for path in paths)], bench.runs)
    yield smaller("time vs parts", "s", sum(part.seconds for part in parts), merged.seconds, 1)
    yield smaller("memory vs parts", "MB", sum(part.megabytes for part in parts), merged.megabytes, 1)

    def events(arguments: Command) -> int:
        text = measure.run([*report, "-g", "none", "--sort", "comm", *arguments], keep_output=True).stdout
        return sum(int(count) for count in re.findall(r"Event count \(approx\.\): (\d+)", text))

    expected, counted = sum(events(["-i", path]) for path in paths), events(inputs)
    yield Result("events vs parts", f"{expected:.4g}", f"{counted:.4g}", "", "equal", 0 < counted == expected)


def compiler_chains(peer: str) -> Path:
    return workloads.recording(peer, "g++", ["-g"], workloads.compiler(), 300_000)


def templates_chains(peer: str) -> Path:
    return workloads.recording(peer, "c++", ["-g"], workloads.templates_with_frame_pointers(), 300_000)


def templates_dumps(peer: str) -> Path:
    return workloads.recording(peer, "c++-dwarf", ["--call-graph", "dwarf"], workloads.templates(), 28_000)


def interpreter_dumps(peer: str) -> Path:
    return workloads.recording(peer, "python-dwarf", ["--call-graph", "dwarf"], workloads.interpreter(), 21_000)


ROWS: dict[str, Row] = {
    "report-g++": partial(reading, compiler_chains, "report --stdio --no-inline", 10, 4),
    "report-c++": partial(reading, templates_chains, "report --stdio --no-inline", 10, None),
    "script-g++": partial(reading, compiler_chains, "script --no-inline", 8, None),
    "script-c++": partial(reading, templates_chains, "script --no-inline", 8, None),
    "flat-g++": partial(reading, compiler_chains, "report --stdio --no-children -g none", 5, None),
    "flat-c++": partial(reading, templates_chains, "report --stdio --no-children -g none", 5, None),
    "record-true": start_to_exit,
    "record-fp": partial(overhead, workloads.templates_with_frame_pointers, "fp"),
    "dwarf-script": partial(reading, templates_dumps, "script --inline", 10, 2),
    "dwarf-script-no-inline": partial(reading, templates_dumps, "script --no-inline", 5, None),
    "dwarf-report-python": partial(reading, interpreter_dumps, "report --stdio", 10, None),
    "merge": merging,
}

# As root these run a second time as an ordinary user, whose figures are shown but not judged.
UNWINDING_ROWS: dict[str, Row] = {
    "dwarf-record-g++": partial(stacks, workloads.compiler),
    "dwarf-record-deep": partial(stacks, workloads.deep_stack),
    "dwarf-record-python": partial(stacks, workloads.interpreter),
    "dwarf-record-c++": partial(stacks, workloads.templates),
    "dwarf-record-busy": partial(overhead, workloads.templates, "dwarf,8192"),
}


def print_line(*cells: str) -> None:
    print("{:<26} {:<16} {:>10} {:>10} {:>7} {:>9}  {}".format(*cells).rstrip(), flush=True)


def run_row(name: str, row: Row, as_user: bool, options: argparse.Namespace) -> list[bool]:
    verdicts = []
    with tempfile.TemporaryDirectory(prefix="speed.") as folder:
        scratch = Path(folder)
        scratch.chmod(0o755)
        peer, perf = shutil.copy(options.peer, scratch / "upstream"), shutil.copy(options.perf, scratch / "perf")
        try:
            for result in row(Bench(str(peer), str(perf), options.runs, scratch, as_user)):
                verdict = "" if result.met is None else "met" if result.met else "MISSED"
                print_line(name, result.measure, result.upstream, result.ours, result.ratio, result.target, verdict)
                verdicts += [] if result.met is None else [result.met]
        except measure.Failure as failure:
            print(f"{name:<26} FAILED: {failure}", flush=True)
            verdicts.append(False)
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="upstream perf")
    parser.add_argument("--perf", required=True, help="our perf")
    parser.add_argument("--runs", type=int, default=3, help="the best of this many runs counts")
    parser.add_argument("--rows", default="", help="a regular expression for the names of the rows to run")
    options = parser.parse_args()

    rows = [(name, row, False) for name, row in (ROWS | UNWINDING_ROWS).items()]
    if os.geteuid() == 0:
        rows += [(f"{name}-user", row, True) for name, row in UNWINDING_ROWS.items()]
    chosen = [entry for entry in rows if re.search(options.rows, entry[0])]
    if not chosen:
        parser.error(f"no row matches '{options.rows}'. The rows are: {' '.join(entry[0] for entry in rows)}")

    (workloads.CACHE / "home").mkdir(parents=True, exist_ok=True)
    os.environ.update(HOME=str(workloads.CACHE / "home"), LC_ALL="C.UTF-8", PERF_CONFIG="/dev/null", DEBUGINFOD_URLS="")
    version = measure.run([options.peer, "--version"], keep_output=True).stdout.strip()
    print(f"Against {version}, on {len(os.sched_getaffinity(0))} cores, best of {options.runs}")
    print_line("row", "measure", "upstream", "ours", "ratio", "target", "")
    verdicts = [verdict for entry in chosen for verdict in run_row(*entry, options)]
    print(f"{sum(verdicts)} of {len(verdicts)} targets met")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
