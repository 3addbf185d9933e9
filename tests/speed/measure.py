"""Runs commands, and takes their time, their memory and facts about their output."""

import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

Command = Sequence[str]

# The outermost frames of a process or a thread. The very last is often nameless in a stripped binary.
ENTRY_POINT = re.compile(r"_start$|__libc_start_main|_dl_start|(__GI_)?_*clone3?$|start_thread$")
ENTRY_FRAMES = 3

# The functions under which our perf works beside its serial thread.
PARALLEL_JOBS = {"run_batch", "run_draft", "run_loop", "run_reduction", "load_symbols_aside", "load_capstone_aside", "run_survey"}

# The kernel does this only because the command is being profiled.
PROFILING_ITSELF = {"perf_event_mmap", "perf_event_init_task", "perf_event_fork", "perf_event_exit_task"}


class Failure(Exception):
    """A command did not do its job, so there is nothing to compare."""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float


def run(command: Command, keep_output: bool = False) -> "subprocess.CompletedProcess[str]":
    output = subprocess.PIPE if keep_output else subprocess.DEVNULL
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, text=True, errors="replace"
    )
    if result.returncode:
        words = " ".join(command)[:300]
        raise Failure(f"{words} ended with status {result.returncode}: {result.stderr[-500:].strip()}")
    return result


def cost(command: Command) -> Cost:
    # Through time(1), because a direct child's peak memory would start from this interpreter's.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        run(["/usr/bin/time", "-f", "%M", "-o", peak.name, *command])
        return Cost(time.perf_counter() - start, int(peak.read()) / 1024)


def best_costs(commands: Sequence[Command], runs: int) -> list[Cost]:
    """The commands take turns, so that a busy spell of the machine falls on them all."""
    rounds = [[cost(command) for command in commands] for _ in range(runs)]
    return [min(costs) for costs in zip(*rounds)]


def own_stacks(perf: str, command: Command, scratch: Path) -> list[set[str]]:
    """The functions on each stack of a profile of the command."""
    path = str(scratch / "own.data")
    run([perf, "record", "-q", "-N", "-e", "cpu-clock", "-F", "4999", "-g", "-o", path, *command])
    text = run([perf, "script", "--inline", "-F", "ip,sym", "-i", path], keep_output=True).stdout
    stacks = [set(re.findall(r"^\s+[0-9a-f]+ (\w+)", stack, re.M)) for stack in text.strip("\n").split("\n\n")]
    return [stack for stack in stacks if not stack & PROFILING_ITSELF]


def serial_share(stacks: Sequence[set[str]]) -> float:
    if not any(stack & {"main", "start_thread"} for stack in stacks):
        raise Failure("the profile has no named stacks. Measure a perf that is not stripped.")
    return sum(not stack & PARALLEL_JOBS for stack in stacks) / len(stacks)


def count_lines(command: Command, pattern: str) -> int:
    script = 'set -o pipefail; "${@:2}" | { LC_ALL=C grep -acE "$1" || true; }'
    return int(run(["bash", "-c", script, "-", pattern, *command], keep_output=True).stdout)


def workload_seconds(recorder: Command, workload: Command) -> float:
    """The workload's own elapsed time, without the recorder's start and end."""
    script = 'start=$EPOCHREALTIME; "$@" >/dev/null && echo "$start $EPOCHREALTIME"'
    start, end = run([*recorder, "bash", "-c", script, "-", *workload], keep_output=True).stdout.split()
    return float(end) - float(start)


def record(command: Command) -> int:
    """Returns the number of samples."""
    summary = run(command).stderr
    match = re.search(r"Captured and wrote .*\((\d+) samples\)", summary)
    if not match:
        raise Failure(f"{' '.join(command)} recorded no samples: {summary.strip()}")
    return int(match[1])


def lost_samples(perf: str, recording: Path) -> int:
    text = run([perf, "script", "-f", "-i", str(recording), "--show-lost-events", "-F", "tid"], keep_output=True).stdout
    return sum(int(count) for count in re.findall(r"PERF_RECORD_LOST lost (\d+)", text))


def whole_stack_percent(perf: str, recording: Path) -> float:
    """The share of all samples whose stack reaches an entry point, from the text of `script`."""
    command = [perf, "script", "-f", "-i", str(recording), "--no-inline", "--max-stack", "4096", "-F", "tid,ip,sym"]
    stacks: list[list[str]] = []
    for line in run(command, keep_output=True).stdout.splitlines():
        if line.startswith("\t"):
            stacks[-1].append(line.split()[1])
        elif line.strip():
            stacks.append([])
    if not stacks:
        raise Failure(f"{' '.join(command)} printed no samples")
    return 100 * sum(any(map(ENTRY_POINT.match, stack[-ENTRY_FRAMES:])) for stack in stacks) / len(stacks)
