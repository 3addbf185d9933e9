"""The targets of record, report and script."""

import re
import shutil
from functools import partial
from pathlib import Path
from statistics import median
from typing import Iterator, Optional

import measure
import script_text
import workloads
from bench import Bench, Recording, Result, Row, Workload, reading_costs, smaller
from measure import Command

SAMPLED_ROW = r"^ +([0-9.]+% +)+[1-9]"  # under -n
BARE_ROW = r"\] 0x[0-9a-f]{16}"
OUTPUT_TOLERANCE = 0.05
TIMING_NOISE = 0.01
MERGED_FILES = 100
SHORT_RUNS = 7  # for each of --runs
SHORT_RUN_ROUNDS = "150"  # the last argument of the threaded C++ workload


def named_rows_and_other_samples(command: Command) -> tuple[int, int]:
    """Upstream has a row for each bare address and we have one for its function, so there the samples are compared."""
    script = 'set -o pipefail; "${@:2}" | { LC_ALL=C grep -aE "$1" || true; }'
    text = measure.run(["bash", "-c", script, "-", SAMPLED_ROW, *command, "-n"], keep_output=True).stdout
    rows = text.splitlines()
    bare = [row for row in rows if re.search(BARE_ROW, row)]
    return len(rows) - len(bare), sum(int(next(word for word in row.split() if word.isdigit())) for row in bare)


def reading(source: Recording, words: str, speed: float, memory: Optional[float], bench: Bench) -> Iterator[Result]:
    path = source(bench.peer)
    commands = [[perf, *words.split(), "-i", str(path)] for perf in (bench.peer, bench.perf)]
    yield from reading_costs(bench, commands, path, speed, memory)
    if words.startswith("script"):
        verdicts = script_text.compare(commands[0], commands[1], is_unwound="dwarf" in path.name)
        different = verdicts.pop(script_text.DIFFERENT, 0)
        yield from (Result(what, "", str(count), "", "", None) for what, count in verdicts.most_common())
        yield Result("other samples", "", str(different), "", "0", not different and script_text.EQUAL in verdicts)
        return
    # Upstream repeats rows of callers: an inlined function for each function that holds it, and a bare address both
    # as an offset and as an address. So the rows that are compared are those with samples of their own.
    counts = dict(zip(("named rows", "unnamed samples"), zip(*map(named_rows_and_other_samples, commands))))
    for what, (expected, printed) in counts.items():
        least = max(0 if what == "unnamed samples" else 1, expected * (1 - OUTPUT_TOLERANCE))
        yield Result(what, str(expected), str(printed), "", "as many", printed >= least)


def start_to_exit(bench: Bench) -> Iterator[Result]:
    commands = [[*bench.recorder(perf, [])[0], "true"] for perf in (bench.peer, bench.perf)]
    upstream, ours = measure.best_costs(commands, bench.runs)
    yield smaller("time", "s", upstream.seconds, ours.seconds, 8)
    yield smaller("peak memory", "MB", upstream.megabytes, ours.megabytes, None)


def overhead(workload: Workload, words: str, allowance: float, bench: Bench) -> Iterator[Result]:
    """A machine's speed drifts by more than a recorder costs, so many short runs alternate and medians count."""
    command = [*bench.reachable(workload())[:-1], SHORT_RUN_ROUNDS]
    options = ["--no-bpf-event", *words.split()]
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
    no_slower = median(mine / theirs for theirs, mine in zip(*ratios)) <= 1 + allowance
    yield Result("slow-down", upstream, ours, "", f"same +{allowance:.0%}", None if bench.as_user else no_slower)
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


def whole_by_default(bench: Bench) -> Iterator[Result]:
    whole = []
    for perf in (bench.peer, bench.perf):
        recorder, path = bench.recorder(perf, ["-g"])
        measure.record([*recorder, *bench.reachable(workloads.compiler())])
        whole.append(measure.whole_stack_percent(perf, path))
    yield Result("whole stacks", f"{whole[0]:.1f}%", f"{whole[1]:.1f}%", "", "99%", whole[1] >= 99)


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
    "report-g++": partial(reading, compiler_chains, "report --stdio --no-inline", 45, 4),
    "report-c++": partial(reading, templates_chains, "report --stdio --no-inline", 45, None),
    "script-g++": partial(reading, compiler_chains, "script --no-inline", 20, None),
    "script-c++": partial(reading, templates_chains, "script --no-inline", 20, None),
    "flat-g++": partial(reading, compiler_chains, "report --stdio --no-children -g none", 15, None),
    "flat-c++": partial(reading, templates_chains, "report --stdio --no-children -g none", 15, None),
    "record-true": start_to_exit,
    "record-fp": partial(overhead, workloads.templates_with_frame_pointers, "-F 4000 --call-graph fp", TIMING_NOISE),
    "dwarf-script": partial(reading, templates_dumps, "script --inline", 10, 2),
    "dwarf-script-no-inline": partial(reading, templates_dumps, "script --no-inline", 5, None),
    "dwarf-report-python": partial(reading, interpreter_dumps, "report --stdio", 10, None),
    "merge": merging,
}

# As root these run a second time as an ordinary user, most of whose figures are shown but not judged.
ROWS_FOR_USERS_TOO: dict[str, Row] = {
    "dwarf-record-g++": partial(stacks, workloads.compiler),
    "dwarf-record-deep": partial(stacks, workloads.deep_stack),
    "dwarf-record-python": partial(stacks, workloads.interpreter),
    "dwarf-record-c++": partial(stacks, workloads.templates),
    "dwarf-record-busy": partial(overhead, workloads.templates, "-F 4000 --call-graph dwarf,8192", TIMING_NOISE),
    "g-record-busy": partial(overhead, workloads.busy_deep_stacks, "-g", 0.03),
    "g-record-g++": whole_by_default,
}
