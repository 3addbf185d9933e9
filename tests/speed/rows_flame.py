"""The target of flame: from a recording to folded stacks, against upstream's script alone, which is half of that way."""

from functools import partial
from typing import Iterator

import measure
import rows_profile
from bench import Bench, Recording, Result, Row, reading_costs
from measure import Command


def sum_of_last_fields(command: Command) -> int:
    script = 'set -o pipefail; "$@" | awk \'{ sum += $NF } END { printf "%.0f", sum }\''
    return int(measure.run(["bash", "-c", script, "-", *command], keep_output=True).stdout)


def folding(source: Recording, options: Command, bench: Bench) -> Iterator[Result]:
    path = source(bench.peer)
    arguments = [*options, "-i", str(path)]
    commands = [[bench.peer, "script", *arguments], [bench.perf, "flame", "-o", "-", *arguments]]
    yield from reading_costs(bench, commands, path, 30)
    expected, folded = sum_of_last_fields([*commands[0], "-F", "period"]), sum_of_last_fields(commands[1])
    yield Result("events", f"{expected:.4g}", f"{folded:.4g}", "", "equal", 0 < folded == expected)


ROWS: dict[str, Row] = {
    "folded-g++": partial(folding, rows_profile.compiler_chains, ["--no-inline"]),
    "folded-c++": partial(folding, rows_profile.templates_chains, ["--no-inline"]),
    "folded-dwarf": partial(folding, rows_profile.templates_dumps, []),
}
