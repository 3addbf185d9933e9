"""The target of annotate: the hottest function of node, which has tens of megabytes of C++."""

import re
from pathlib import Path
from typing import Iterator

import measure
import workloads
from bench import Bench, Result, Row, reading_costs

PARSE_JSON = """
const text = JSON.stringify([...Array(10000).keys()].map(i => ({i, name: "x" + i})));
for (let i = 0; i < 2000; i++) JSON.parse(text);
"""
SAMPLED_INSTRUCTION = r"^ +[1-9][0-9]* +: +[0-9a-f]+:"  # under -n
INSTRUCTION = r"^ +[0-9]+ +: +[0-9a-f]+:"


def limit_for_hottest(perf: str, path: Path) -> str:
    """Upstream 6.12 often crashes under -s, so a limit selects the function."""
    text = measure.run([perf, "report", "--stdio", "-q", "-s", "dso,sym", "-i", str(path)], keep_output=True).stdout
    first, second = (float(share) for share in re.findall(r"^ +([0-9.]+)%", text, re.M)[:2])
    return f"{(first + second) / 2:.3f}"


def annotating(bench: Bench) -> Iterator[Result]:
    path = workloads.recording(bench.peer, "node", [], ["node", "-e", PARSE_JSON], 20_000)
    words = ["annotate", "--stdio", "-i", str(path), "--percent-limit", limit_for_hottest(bench.perf, path)]
    commands = [[perf, *words] for perf in (bench.peer, bench.perf)]
    yield from reading_costs(bench, commands, path, 5)
    for what, pattern in ("instructions", INSTRUCTION), ("with samples", SAMPLED_INSTRUCTION):
        expected, printed = (measure.count_lines([*command, "-n"], pattern) for command in commands)
        yield Result(what, str(expected), str(printed), "", "as many", 0 < expected <= printed)


ROWS: dict[str, Row] = {"annotate": annotating}
