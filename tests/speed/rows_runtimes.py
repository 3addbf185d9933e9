"""Python's and Java's functions: true shares, whole stacks and cost. py-spy and JFR give second opinions."""

import json
import re
import shutil
import zipfile
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Iterator, Mapping

import measure
import workloads
from bench import Bench, Result, Row
from measure import Command

PROGRAMS = Path(__file__).parent.parent / "programs"
PYTHON = "/usr/bin/python3"
FREQUENCY = "997"
PLANTED = {"heavy": 60, "light": 30, "in_library": 10}
MOST_POINTS = 3
SHORT_RUNS = 3


def folded(text: str) -> Counter[str]:
    stacks: Counter[str] = Counter()
    for line in text.splitlines():
        stack, _, weight = line.rpartition(" ")
        stacks[stack] += int(weight)
    return stacks


def our_stacks_and_output(bench: Bench, workload: Command) -> tuple[Counter[str], str]:
    recorder, path = bench.recorder(bench.perf, ["-g", "-F", FREQUENCY])
    output = measure.run([*recorder, *workload], keep_output=True).stdout
    return folded(measure.run([bench.perf, "flame", "-f", "-i", str(path), "-o", "-"], keep_output=True).stdout), output


def our_stacks(bench: Bench, workload: Command) -> Counter[str]:
    return our_stacks_and_output(bench, workload)[0]


def py_spy(bench: Bench, *options: str) -> Command:
    words = ["record", "-r", FREQUENCY, "-f", "raw", "--nolineno", "-o", str(bench.scratch / "py-spy"), *options, "--"]
    # It now and then fails to wait for a child that has ended, after it has written all.
    program = str(workloads.conda("py-spy/bin/py-spy"))
    return ["sh", "-c", '"$@" >&2; test -s "$0"', str(bench.scratch / "py-spy"), program, *words]


def py_spy_stacks(bench: Bench, workload: Command) -> Counter[str]:
    measure.run([*py_spy(bench), *workload])
    return folded(re.sub(r" \([^;\n]*\)", "", (bench.scratch / "py-spy").read_text()))


def jfr_stacks(bench: Bench, workload: Command) -> Counter[str]:
    path = bench.scratch / "flight.jfr"
    prefix = "-J" if workload[0] == "javac" else ""
    options = ["-XX:FlightRecorderOptions=stackdepth=1024", f"-XX:StartFlightRecording=filename={path},method-profiling=max"]
    measure.run([workload[0], *(prefix + option for option in options), *workload[1:]])
    printing = ["jfr", "print", "--json", "--stack-depth", "1024", "--events", "jdk.ExecutionSample", str(path)]
    stacks: Counter[str] = Counter()
    for event in json.loads(measure.run(printing, keep_output=True).stdout)["recording"]["events"]:
        methods = [frame["method"] for frame in reversed(event["values"]["stackTrace"]["frames"])]
        stacks[";".join(f"{each['type']['name'].replace('/', '.')}.{each['name']}" for each in methods)] += 1
    return stacks


def share(stacks: Counter[str], function: str, root: str) -> float:
    def weight(name: str) -> int:
        return sum(count for stack, count in stacks.items() if re.search(rf"(^|[;.]){name}(;|$)", stack))

    return 100 * weight(function) / max(weight(root), 1)


def shares(ours: Counter[str], theirs: Counter[str], root: str, truths: Mapping[str, float]) -> Iterator[Result]:
    """Without a truth, the peer's share stands beside ours."""
    for function, truth in truths.items():
        mine, other = share(ours, function, root), share(theirs, function, root)
        target, met = (f"{truth:.0f} +-{MOST_POINTS}", abs(mine - truth) <= MOST_POINTS) if truth else ("", None)
        yield Result(function[-16:], f"{other:.1f}%", f"{mine:.1f}%", "", target, met)


def whole(stacks: Counter[str], least: int) -> Result:
    cut = sum(count for stack, count in stacks.items() if "[cut stack]" in stack)
    percent = 100 - 100 * cut / sum(stacks.values())
    return Result("whole stacks", "", f"{percent:.1f}%", "", f"{least}%", percent >= least)


def planted_python(bench: Bench) -> Iterator[Result]:
    workload = [PYTHON, shutil.copy(PROGRAMS / "planted.py", bench.scratch), "3", "shares"]
    ours = our_stacks(bench, workload)
    yield from shares(ours, py_spy_stacks(bench, workload), "shares", PLANTED)
    yield whole(ours, 99)


def linter(bench: Bench, *words: str) -> Command:
    return bench.reachable([PYTHON, workloads.copied("linter.py"), *words])


def real_python(bench: Bench) -> Iterator[Result]:
    ours, truths = our_stacks_and_output(bench, linter(bench, "10"))
    yield from shares(ours, py_spy_stacks(bench, linter(bench, "10")), "timed", json.loads(truths))
    yield whole(ours, 99)


def recorders(bench: Bench, *more: str) -> list[Command]:
    """With the runtimes' frames, and without."""
    options = ["-g", "-F", FREQUENCY, *more]
    return [bench.recorder(bench.perf, each)[0] for each in (options, [*options, "--no-runtimes"])]


def over_native(bench: Bench, rounds: list[list[float]]) -> Result:
    """Each round has the slow-downs of both recorders."""
    ours, native = map(median, zip(*rounds))
    more = median(each[0] - each[1] for each in rounds)
    met = None if bench.as_user else more <= MOST_POINTS
    return Result("over native", f"{native:+.1f}%", f"{ours:+.1f}%", f"{more:+.1f}", f"<= {MOST_POINTS}", met)


def python_cost(bench: Bench) -> Iterator[Result]:
    fifos = [str(bench.scratch / name) for name in ("control", "ack")]
    measure.run(["mkfifo", "-m", "666", *fifos])
    commands = [[*each, *linter(bench, *fifos)] for each in recorders(bench, "--control", f"fifo:{','.join(fifos)}")]
    rounds = [[float(measure.run(each, keep_output=True).stdout) for each in commands] for _ in range(bench.runs)]
    yield over_native(bench, rounds)

    # As the interpreter's parent, py-spy's own start and end count too.
    alone, spied = (measure.cost([*each, *linter(bench, "1")]).seconds for each in (["env"], py_spy(bench, "--native")))
    ours, other = median(each[0] for each in rounds), 100 * (spied / alone - 1)
    yield Result("vs py-spy", f"{other:+.0f}%", f"{ours:+.1f}%", "", "no more", ours <= other)


def planted_java(bench: Bench) -> Iterator[Result]:
    measure.run(["javac", "-d", str(bench.scratch), str(PROGRAMS / "Planted.java")])
    workload = ["java", "-cp", str(bench.scratch), "Planted", "3", "shares"]
    ours = our_stacks(bench, workload)
    yield from shares(ours, jfr_stacks(bench, workload), "shares", {"heavy": 60, "light": 30, "inLibrary": 10})
    yield whole(ours, 97)


def javac(bench: Bench) -> Command:
    """Compiles a package of the JDK's own source."""
    folder = bench.scratch / "source"
    with zipfile.ZipFile(workloads.conda("java-21/lib/jvm/lib/src.zip")) as source:
        names = [name for name in source.namelist() if name.startswith("java.xml/com/sun/org/apache/bcel/")]
        source.extractall(folder, names)
    classes = bench.scratch / "classes"
    classes.mkdir(exist_ok=True)
    classes.chmod(0o777)
    files = [str(folder / name) for name in names if name.endswith(".java") and "/classfile/" in name]
    patch = ["--patch-module", f"java.xml={folder}/java.xml"]
    return ["sh", "-c", 'exec javac -d "$(mktemp -d -p "$0")" "$@"', str(classes), "-nowarn", *patch, *files]


def real_java(bench: Bench) -> Iterator[Result]:
    workload = javac(bench)
    ours, theirs = our_stacks(bench, workload), jfr_stacks(bench, ["javac", "-d", *workload[3:]])
    phases = {f"JavaCompiler.{name}": 0 for name in ("parseFiles", "enterTrees", "attribute", "generate")}
    yield from shares(ours, theirs, "JavaCompiler.compile", phases)
    yield whole(ours, 97)


def java_cost(bench: Bench) -> Iterator[Result]:
    """Runs alternate and medians count, as for the other recorders."""
    workload, rounds = javac(bench), []
    for _ in range(bench.runs * SHORT_RUNS):
        alone = measure.workload_seconds([], workload)
        rounds.append([100 * (measure.workload_seconds(each, workload) / alone - 1) for each in recorders(bench)])
    yield over_native(bench, rounds)


ROWS: dict[str, Row] = {}
ROWS_FOR_USERS_TOO: dict[str, Row] = {
    "runtime-python-planted": planted_python,
    "runtime-python-linter": real_python,
    "runtime-python-cost": python_cost,
    "runtime-java-planted": planted_java,
    "runtime-java-javac": real_java,
    "runtime-java-cost": java_cost,
}
