"""The speed and size targets: a row for each, measured against upstream perf in one run."""

import argparse
import importlib
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import measure
import workloads
from bench import Bench, Row


def print_line(*cells: str) -> None:
    print("{:<26} {:<16} {:>10} {:>10} {:>7} {:>9}  {}".format(*cells).rstrip(), flush=True)


def run_row(name: str, row: Row, as_user: bool, options: argparse.Namespace) -> list[bool]:
    verdicts = []
    os.sync()  # or the last row's files are written out while this one is timed
    with tempfile.TemporaryDirectory(prefix="speed.") as folder:
        scratch = Path(folder)
        scratch.chmod(0o755)
        peer, perf = shutil.copy(options.peer, scratch / "upstream"), shutil.copy(options.perf, scratch / "perf")
        try:
            for result in row(Bench(str(peer), str(perf), options.runs, scratch, as_user)):
                verdict = "" if result.met is None else "met" if result.met else "MISSED"
                print_line(name, result.measure, result.upstream, result.ours, result.ratio, result.target, verdict)
                verdicts += [] if result.met is None else [result.met]
        except measure.Failure as failure:
            print(f"{name:<26} FAILED: {failure}", flush=True)
            verdicts.append(False)
    return verdicts


def all_rows() -> list[tuple[str, Row, bool]]:
    """From the ROWS of each rows_*.py, and its ROWS_FOR_USERS_TOO if it has them."""
    rows = []
    for path in sorted(Path(__file__).parent.glob("rows_*.py")):
        module = importlib.import_module(path.stem)
        twice: dict[str, Row] = getattr(module, "ROWS_FOR_USERS_TOO", {})
        rows += [(name, row, False) for name, row in (module.ROWS | twice).items()]
        rows += [(f"{name}-user", row, True) for name, row in twice.items() if os.geteuid() == 0]
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="upstream perf")
    parser.add_argument("--perf", required=True, help="our perf")
    parser.add_argument("--runs", type=int, default=3, help="the best of this many runs counts")
    parser.add_argument("--rows", default="", help="a regular expression for the names of the rows to run")
    options = parser.parse_args()

    rows = all_rows()
    chosen = [entry for entry in rows if re.search(options.rows, entry[0])]
    if not chosen:
        parser.error(f"no row matches '{options.rows}'. The rows are: {' '.join(entry[0] for entry in rows)}")

    (workloads.CACHE / "home").mkdir(parents=True, exist_ok=True)
    os.environ.update(HOME=str(workloads.CACHE / "home"), LC_ALL="C.UTF-8", PERF_CONFIG="/dev/null", DEBUGINFOD_URLS="")
    version = measure.run([options.peer, "--version"], keep_output=True).stdout.strip()
    print(f"Against {version}, on {len(os.sched_getaffinity(0))} cores, best of {options.runs}")
    print_line("row", "measure", "upstream", "ours", "ratio", "target", "")
    verdicts = [verdict for entry in chosen for verdict in run_row(*entry, options)]
    print(f"{sum(verdicts)} of {len(verdicts)} targets met")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
