"""The targets of data convert: against samply, and that its memory does not follow the file."""

import json
from typing import Iterator

import measure
import workloads
from bench import Bench, Result, Row, reading_costs, serial_share, smaller
from rows_profile import OUTPUT_TOLERANCE, compiler_chains


def to_json(bench: Bench) -> Iterator[Result]:
    path = compiler_chains(bench.peer)
    outputs = [bench.scratch / name for name in ("upstream.json", "ours.json")]
    commands = [
        [perf, "data", "convert", "-f", "-i", str(path), "--to-json", "/dev/null"] for perf in (bench.peer, bench.perf)
    ]
    frames = []
    for command, output in zip(commands, outputs):
        measure.run([*command[:-1], str(output)])
        frames.append(measure.count_lines(["cat", str(output)], r'^\s+"ip": '))
        output.unlink()
    yield from reading_costs(bench, commands, path, None)
    enough = frames[1] >= max(1, frames[0] * (1 - OUTPUT_TOLERANCE))
    yield Result("frames", str(frames[0]), str(frames[1]), "", "as many", enough)


def to_profiles(bench: Bench) -> Iterator[Result]:
    """Upstream has neither format. Converters start from the text of its script, so that stands in for it."""
    path = str(compiler_chains(bench.peer))
    formats = ["pprof", "firefox"]
    commands = [[bench.perf, "data", "convert", "-i", path, f"--to-{name}", "/dev/null"] for name in formats]
    upstream, *ours = measure.best_costs([[bench.peer, "script", "--no-inline", "-i", path], *commands], bench.runs)
    for name, cost in zip(formats, ours):
        yield smaller(f"{name}: time", "s", upstream.seconds, cost.seconds, None)
        yield smaller(f"{name}: memory", "MB", upstream.megabytes, cost.megabytes, None)


def against_samply(bench: Bench) -> Iterator[Result]:
    """Both write plain JSON. samply leaves the functions' names to its server, and ours has them."""
    path = str(compiler_chains(bench.peer))
    outputs = [bench.scratch / name for name in ("samply.json", "ours.json")]
    commands = [
        [str(workloads.conda("samply/bin/samply")), "import", "--save-only", path, "-o", str(outputs[0])],
        [bench.perf, "data", "convert", "-f", "-i", path, "--to-firefox", str(outputs[1])],
    ]
    samply, ours = measure.best_costs(commands, bench.runs)
    expected, written = (
        sum(thread["samples"]["length"] for thread in json.loads(output.read_bytes())["threads"]) for output in outputs
    )
    yield smaller("time", "s", samply.seconds, ours.seconds, 6)
    yield smaller("peak memory", "MB", samply.megabytes, ours.megabytes, None)
    yield serial_share(bench, "serial share", [*commands[1][:-1], "/dev/null"])
    yield Result("samples", str(expected), str(written), "", "equal", 0 < written == expected)


ROWS: dict[str, Row] = {"export-json": to_json, "export-profiles": to_profiles, "export-samply": against_samply}
