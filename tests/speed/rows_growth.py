"""Ten times the distinct stacks, maps, processes or symbols. The first column is our own cost on a tenth."""

from functools import partial
from typing import Iterator

import crafted
import measure
import tenfold
from bench import Bench, Result, Row

MOST_TIME = 12

# Of the memory that ten times the stacks add: the merged stacks, and as many again among the workers.
MANY_THREADS = 8
MOST_MEMORY = 3

COMMANDS = {
    "report": "report --stdio -i {}",
    "script": "script -i {}",
    "folded": "flame -o - -i {}",
    "diff": "diff {} {}",
    "annotate": "annotate --stdio -i {}",
}


def growing(shape: crafted.Shape, count: int, bench: Bench) -> Iterator[Result]:
    paths = [str(crafted.write(bench.scratch, shape, size)) for size in (count, 10 * count)]
    for name, words in COMMANDS.items():
        commands = [[bench.perf, *(word.format(path) for word in words.split())] for path in paths]
        small, large = measure.best_costs(commands, bench.runs)
        slower = large.seconds / small.seconds
        figures = f"{small.seconds:.3f} s", f"{large.seconds:.3f} s", f"{slower:.1f}x"
        yield Result(name, *figures, f"<= {MOST_TIME}x", slower <= MOST_TIME)
    samples = measure.count_lines([bench.perf, "script", "-G", "-F", "tid", "-i", paths[1]], "[0-9]")
    yield Result("samples", str(10 * count), str(samples), "", "equal", samples == 10 * count)


def threads(bench: Bench) -> Iterator[Result]:
    """Each stack comes ten times, so that each thread meets most. What a thread needs anyway is in both figures."""
    megabytes = []
    for count in 30_000, 300_000:
        path = tenfold.write(crafted.write(bench.scratch, crafted.stacks, count), bench.scratch / "tenfold.data")
        command = [bench.perf, "report", "--stdio", "-g", "none", "-i", str(path), "--jobs"]
        megabytes.append([measure.cost([*command, str(jobs)]).megabytes for jobs in (1, MANY_THREADS)])
    one, many = (large - small for small, large in zip(*megabytes))
    figures = f"{one:.0f} MB", f"{many:.0f} MB", f"{many / one:.1f}x"
    yield Result(f"{MANY_THREADS} threads vs 1", *figures, f"<= {MOST_MEMORY}x", many / one <= MOST_MEMORY)


ROWS: dict[str, Row] = {
    "growth-stacks": partial(growing, crafted.stacks, 50_000),
    "growth-maps": partial(growing, crafted.maps, 20_000),
    "growth-processes": partial(growing, crafted.processes, 20_000),
    "growth-symbols": partial(growing, crafted.symbols, 50_000),
    "growth-threads": threads,
}
