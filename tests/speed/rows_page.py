"""The targets of flame's page at 100,000 distinct stacks: its size, and how soon it answers in each browser."""

import random
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Iterator

import measure
import workloads
from bench import Bench, Recording, Result, Row

PROGRAMS = Path(__file__).parent.parent / "programs"
STACKS = 100_000
MOST_MEGABYTES = 8.2
MOST_MILLISECONDS = {"picture": 2000, "zoom": 100, "search": 100}

# Each figure is the slowest of its kind in one visit. It loads the page again, once the browser has started.
VISIT = """reload
took picture
zoom 0.6 4
took zoom
zoom 0.5 0
took zoom
key /
type e
took search
type r
took search
"""


def deep_stacks(_: str) -> Path:
    """Walks of 60 calls through 5,000 functions that have 8 callees each, so that the stacks share little."""
    path = workloads.CACHE / "deep-stacks.data"
    if workloads.is_fresh(path, Path(__file__)):
        return path
    print(f"  crafting {path.name}", file=sys.stderr)
    chance = random.Random(1)
    names = [f"parser::{chance.choice(['lower', 'emit', 'fold', 'visit'])}_node_{number}" for number in range(5000)]
    callees = {name: chance.sample(names, 8) for name in names}
    lines = []
    for number in range(STACKS):
        stack = [names[0]]
        for choice in chance.choices(range(8), k=59):
            stack.append(callees[stack[-1]][choice])
        lines.append(f"{1 + number / 4000} 1 100 app|main|{'|'.join(stack)}\n")
    subprocess.run([sys.executable, "-B", PROGRAMS / "craft-stacks.py", path], input="".join(lines).encode(), check=True)
    return path


def compiler_stacks(perf: str) -> Path:
    return workloads.recording(perf, "g++-whole", ["-g"], workloads.compiler(), 350_000)


def visit(page: Path, browser: str) -> dict[str, int]:
    done = subprocess.run([PROGRAMS / "drive-page.py", page, browser], input=VISIT, text=True, capture_output=True)
    if done.returncode:
        raise measure.Failure(done.stderr)
    figures = [line.split() for line in done.stdout.splitlines()]
    return {kind: max(int(took) for name, took in figures if name == kind) for kind in MOST_MILLISECONDS}


def page_costs(source: Recording, bench: Bench) -> Iterator[Result]:
    page, recording = bench.scratch / "flame.html", str(source(bench.perf))
    [cost] = measure.best_costs([[bench.perf, "flame", "-i", recording, "-o", str(page)]], bench.runs)
    stacks = measure.count_lines([bench.perf, "flame", "-i", recording, "-o", "-"], ".")
    megabytes = page.stat().st_size / 1e6
    yield Result("distinct stacks", "", str(stacks), "", f">= {STACKS}", stacks >= STACKS)
    yield Result("time to write", "", f"{cost.seconds:.3f} s", "", "", None)
    yield Result("size", "", f"{megabytes:.1f} MB", "", f"<= {MOST_MEGABYTES} MB", megabytes <= MOST_MEGABYTES)
    for browser, program in ("chromium", "chromium"), ("firefox", "firefox-esr"):
        if not shutil.which(program):
            raise measure.Failure(f"needs {program}")
        visits = [visit(page, browser) for _ in range(bench.runs)]
        for kind, most in MOST_MILLISECONDS.items():
            took = min(each[kind] for each in visits)
            yield Result(f"{browser} {kind}", "", f"{took} ms", "", f"<= {most} ms", took <= most)


ROWS: dict[str, Row] = {"page-deep": partial(page_costs, deep_stacks), "page-g++": partial(page_costs, compiler_stacks)}
