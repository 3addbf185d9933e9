"""Parses, prints and compiles modules of the standard library, as a linter would, and prints a figure as JSON.

linter.py ROUNDS         the percentage of its CPU time that each phase took
linter.py CONTROL ACK    how many percent slower it is while the recorder behind those FIFOs is enabled
"""

import ast
import json
import sys
import time
import tokenize
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Callable, TypeVar

MODULES = sorted(Path(ast.__file__).parent.glob("[a-b]*.py"))
PAIRS = 150

Given = TypeVar("Given")
Made = TypeVar("Made")
seconds: defaultdict[str, float] = defaultdict(float)


def parsing(path: Path) -> ast.Module:
    with tokenize.open(path) as source:
        return ast.parse(source.read())


def printing(tree: ast.Module) -> str:
    return ast.unparse(tree)


def compiling(text: str) -> object:
    return compile(text, "text", "exec")


def tokenizing(path: Path) -> int:
    with open(path, "rb") as raw:
        return sum(1 for _ in tokenize.tokenize(raw.readline))


def timed(phase: Callable[[Given], Made], given: Given) -> Made:
    start = time.thread_time()
    made = phase(given)
    seconds[phase.__name__] += time.thread_time() - start
    return made


def lint(path: Path) -> None:
    timed(compiling, timed(printing, timed(parsing, path)))
    timed(tokenizing, path)


def shares(rounds: int) -> dict[str, float]:
    for path in MODULES * rounds:
        lint(path)
    return {name: 100 * each / sum(seconds.values()) for name, each in seconds.items()}


def slow_down(control_path: str, ack_path: str) -> float:
    """A virtual machine's speed changes by half from one second to the next, but hardly within such a pair."""
    with open(control_path, "w", buffering=1) as control, open(ack_path, "rb", buffering=0) as ack:

        def time_after(command: str) -> float:
            print(command, file=control)
            ack.read(64)
            start = time.perf_counter()
            lint(MODULES[0].with_name("bdb.py"))
            return time.perf_counter() - start

        return 100 * median(time_after("enable") / time_after("disable") - 1 for _ in range(PAIRS))


print(json.dumps(shares(int(sys.argv[1])) if len(sys.argv) == 2 else slow_down(*sys.argv[1:])))
