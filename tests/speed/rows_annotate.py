"""The target of annotate: one hot function of a large C++ binary."""

import re
from functools import partial
from pathlib import Path
from typing import Iterator

import measure
import workloads
from bench import Bench, Recording, Result, Row, smaller

SAMPLED_INSTRUCTION = r"^ +[1-9][0-9]* +: +[0-9a-f]+:"  # under -n
INSTRUCTION = r"^ +[0-9]+ +: +[0-9a-f]+:"


def hottest_function(perf: str, path: Path, binary: str) -> str:
    """One whose name both programs take as it is."""
    command = [perf, "report", "--stdio", "-q", "-s", "dso,sym", "-i", str(path)]
    match = re.search(rf" {binary} +\[\.\] ([A-Za-z_][\w:]*) *$", measure.run(command, keep_output=True).stdout, re.M)
    if not match:
        raise measure.Failure(f"{path} has no samples in a function of {binary}")
    return match[1]


def annotating(source: Recording, binary: str, bench: Bench) -> Iterator[Result]:
    path = source(bench.peer)
    words = ["annotate", "--stdio", "-i", str(path), "-d", binary, "-s", hottest_function(bench.perf, path, binary)]
    commands = [[perf, *words] for perf in (bench.peer, bench.perf)]
    upstream, ours = measure.best_costs(commands, bench.runs)
    yield smaller("time", "s", upstream.seconds, ours.seconds, 5)
    yield smaller("peak memory", "MB", upstream.megabytes, ours.megabytes, None)
    for what, pattern in ("instructions", INSTRUCTION), ("sampled instructions", SAMPLED_INSTRUCTION):
        expected, printed = (measure.count_lines([*command, "-n"], pattern) for command in commands)
        yield Result(what, str(expected), str(printed), "", "as many", printed >= max(1, expected))


def compiler(peer: str) -> Path:
    """cc1plus: tens of megabytes of code, without debug information."""
    return workloads.recording(peer, "g++-flat", [], workloads.compiler(), 20_000)


def templates(peer: str) -> Path:
    """Smaller, but with source lines and deep inlining."""
    return workloads.recording(peer, "c++-flat", [], workloads.templates(), 20_000)


ROWS: dict[str, Row] = {
    "annotate-g++": partial(annotating, compiler, "cc1plus"),
    "annotate-c++": partial(annotating, templates, "templates"),
}
