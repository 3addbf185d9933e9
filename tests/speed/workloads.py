"""The programs that are profiled, and upstream's recordings of them. Both are made once and kept in build/speed."""

import math
import os
import shutil
import sys
from pathlib import Path

from measure import Command, Failure, record, run

SOURCES = Path(__file__).resolve().parent
CACHE = SOURCES.parents[1] / "build" / "speed"
HIGHEST_FREQUENCY = 25000

# A thread for each core, and the rounds for each thread.
TEMPLATES_ARGUMENTS = [str(len(os.sched_getaffinity(0))), "500"]


def is_fresh(product: Path, *sources: Path) -> bool:
    return product.exists() and all(product.stat().st_mtime >= source.stat().st_mtime for source in sources)


def conda(name: str) -> Path:
    return Path(os.environ["PERF_DEV_CACHE"]) / name


def copied(source: str) -> str:
    if not is_fresh(CACHE / source, SOURCES / source):
        shutil.copy(SOURCES / source, CACHE)
    return str(CACHE / source)


def built(name: str, compiler: str, source: str, *flags: str) -> str:
    if not is_fresh(CACHE / name, SOURCES / source):
        print(f"  building {name}", file=sys.stderr)
        run([compiler, "-O2", "-g", "-pthread", *flags, str(SOURCES / source), "-o", str(CACHE / name)])
    return str(CACHE / name)


def compiler() -> Command:
    return ["g++", "-O2", "-c", copied("templates.cc"), "-o", "/dev/null"]


def interpreter() -> Command:
    """Debian's optimised build, whose debug information python3-dbg supplies."""
    return ["/usr/bin/python3", copied("interpreter.py")]


def templates() -> Command:
    return [built("templates", "g++", "templates.cc"), *TEMPLATES_ARGUMENTS]


def templates_with_frame_pointers() -> Command:
    return [built("templates-fp", "g++", "templates.cc", "-fno-omit-frame-pointer"), *TEMPLATES_ARGUMENTS]


def deep_stack() -> Command:
    return [built("deep-stack", "gcc", "deep-stack.c")]


def busy_deep_stacks() -> Command:
    return [built("busy-stacks", "gcc", "busy-stacks.c"), "200"]


def recording(peer: str, name: str, options: Command, workload: Command, samples: int) -> Path:
    """A recording with `samples` samples or up to a quarter more, reached by tuning the frequency and repeats."""
    version = run([peer, "--version"], keep_output=True).stdout.split()[-1]
    path, partial = CACHE / f"{name}-{version}.data", CACHE / "partial.data"
    if is_fresh(path, *(Path(word) for word in workload if word.startswith(str(CACHE)))):
        return path
    rate = 4000.0 if samples < 100_000 else float(HIGHEST_FREQUENCY)
    for _ in range(12):
        repeats = math.ceil(rate / HIGHEST_FREQUENCY)
        frequency = math.ceil(rate / repeats)
        print(f"  recording {path.name} at {frequency} Hz, {repeats} run(s)", file=sys.stderr)
        repeat = ["sh", "-c", f'for _ in $(seq {repeats}); do "$@" || exit; done', "-"]
        partial.unlink(missing_ok=True)
        taken = record([peer, "record", *options, "-F", str(frequency), "-o", str(partial), *repeat, *workload])
        if samples <= taken <= samples * 1.25:
            return partial.replace(path)
        rate *= samples * 1.1 / taken
    raise Failure(f"could not record about {samples} samples of {name}")
