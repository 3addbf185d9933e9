"""Python's and Java's functions: true shares, whole stacks and cost. py-spy and JFR give second opinions."""

import json
import re
import shutil
import zipfile
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median
from typing import Callable, Iterator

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

# Of the standard library: it parses, prints and compiles real modules, as a linter would.
LINTER = """
import ast, glob, os, tokenize
for path in sorted(glob.glob(os.path.dirname(ast.__file__) + "/[a-c]*.py")):
    with tokenize.open(path) as source:
        tree = ast.parse(source.read())
    compile(ast.unparse(tree), path, "exec")
    sum(1 for _ in ast.walk(tree))
    with open(path, "rb") as raw:
        sum(1 for _ in tokenize.tokenize(raw.readline))
"""


def folded(text: str) -> Counter[str]:
    stacks: Counter[str] = Counter()
    for line in text.splitlines():
        stack, _, weight = line.rpartition(" ")
        stacks[stack] += int(weight)
    return stacks


def our_stacks(bench: Bench, workload: Command) -> Counter[str]:
    recorder, path = bench.recorder(bench.perf, ["-g", "-F", FREQUENCY])
    measure.record([*recorder, *workload])
    return folded(measure.run([bench.perf, "flame", "-f", "-i", str(path), "-o", "-"], keep_output=True).stdout)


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


def shares(ours: Counter[str], theirs: Counter[str], root: str, truths: dict[str, int]) -> Iterator[Result]:
    """Without a truth, the peer's share stands beside ours."""
    for function, truth in truths.items():
        mine, other = share(ours, function, root), share(theirs, function, root)
        target, met = (f"{truth} +-{MOST_POINTS}", abs(mine - truth) <= MOST_POINTS) if truth else ("", None)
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


def linter(_: Bench) -> Command:
    return [PYTHON, "-c", LINTER]


def real_python(bench: Bench) -> Iterator[Result]:
    ours, theirs = our_stacks(bench, linter(bench)), py_spy_stacks(bench, linter(bench))
    yield from shares(ours, theirs, "<module>(:<string>)?", {"unparse": 0, "parse": 0, "walk": 0, "_tokenize": 0})
    yield whole(ours, 99)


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
    return ["sh", "-c", 'rm -rf "$0"/* && exec javac "$@"', str(classes), "-nowarn", *patch, "-d", str(classes), *files]


def real_java(bench: Bench) -> Iterator[Result]:
    workload = javac(bench)
    ours, theirs = our_stacks(bench, workload), jfr_stacks(bench, ["javac", *workload[4:]])
    phases = {f"JavaCompiler.{name}": 0 for name in ("parseFiles", "enterTrees", "attribute", "generate")}
    yield from shares(ours, theirs, "JavaCompiler.compile", phases)
    yield whole(ours, 97)


def cost(make: Callable[[Bench], Command], bench: Bench) -> Iterator[Result]:
    """Runs alternate and medians count, as for the other recorders."""
    workload = make(bench)
    options = ["-g", "-F", FREQUENCY]
    recorders = [bench.recorder(bench.perf, each)[0] for each in (options, [*options, "--no-runtimes"])]
    recorders += [py_spy(bench, "--native")] if make is linter else []
    timed = ["/usr/bin/time", "-f", "seconds %e", *workload]

    def seconds(recorder: Command) -> float:
        # py-spy must be the interpreter's parent, so its own start and end count too.
        if recorder[:1] == ["sh"]:
            return measure.cost([*recorder, *workload]).seconds
        return float(re.findall(r"seconds ([0-9.]+)", measure.run([*recorder, *timed]).stderr)[0])

    rounds = [[seconds(recorder) for recorder in [[], *recorders]] for _ in range(bench.runs * SHORT_RUNS)]
    ours, native, *peer = (100 * median(each[i] / each[0] - 1 for each in rounds) for i in range(1, len(rounds[0])))
    more = 100 * median((each[1] - each[2]) / each[0] for each in rounds)
    met = None if bench.as_user else more <= MOST_POINTS
    yield Result("over native", f"{native:+.1f}%", f"{ours:+.1f}%", f"{more:+.1f}", f"<= {MOST_POINTS}", met)
    for other in peer:
        yield Result("vs py-spy", f"{other:+.1f}%", f"{ours:+.1f}%", "", "no more", ours <= other)


ROWS: dict[str, Row] = {}
ROWS_FOR_USERS_TOO: dict[str, Row] = {
    "runtime-python-planted": planted_python,
    "runtime-python-linter": real_python,
    "runtime-python-cost": partial(cost, linter),
    "runtime-java-planted": planted_java,
    "runtime-java-javac": real_java,
    "runtime-java-cost": partial(cost, javac),
}
