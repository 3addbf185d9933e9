#!/usr/bin/env python3
"""Uses upstream perf as an oracle for metrics.

folder DIR          turns the JSON of its `perf list`, on stdin, into files in the form of the kernel's tree
steady A B          prints the metrics that two outputs of `stat -j` agree on, so that time is no part of them
compare OURS THEIRS checks that two such outputs have the same values, and prints how many
"""
import json
import math
import re
import sys
from pathlib import Path

FIELDS = {"event": "EventCode", "umask": "UMask", "cmask": "CounterMask", "edge": "EdgeDetect", "inv": "Invert",
          "any": "AnyThread", "eq": "Equal", "period": "SampleAfterValue"}
REGISTERS = {"offcore_rsp": "0x1a6,0x1a7", "ldlat": "0x3F6", "frontend": "0x3F7"}


def write_folder(folder: Path) -> None:
    events: list[dict[str, str]] = []
    metrics: dict[tuple[str, str], dict[str, str]] = {}
    for entry in json.loads(sys.stdin.read(), strict=False):
        if "MetricName" in entry:
            known = metrics.setdefault((entry["MetricName"], entry.get("Unit", "")), entry)
            known["MetricGroup"] += ";" + entry["MetricGroup"]
        elif "." in entry.get("EventName", "") and entry.get("Unit", "").startswith("cpu"):
            event = {"EventName": entry["EventName"].upper(), "Unit": entry["Unit"]}
            for term, value in re.findall(r"(\w+)=(\w+)", entry["Encoding"]):
                if term in REGISTERS:
                    event.update(MSRIndex=REGISTERS[term], MSRValue=value)
                else:
                    event[FIELDS[term]] = value
            events.append(event)
    folder.mkdir()
    (folder / "events.json").write_text(json.dumps(events))
    (folder / "metrics.json").write_text(json.dumps(list(metrics.values())))


def read_values(path: str) -> dict[tuple[str, str], float]:
    """By name and, on a hybrid CPU, PMU. Those without events are left out, as upstream does not show them."""
    values = {}
    event = ""
    for line in Path(path).read_text().splitlines():
        row = json.loads(line) if line.startswith("{") else {}
        event = row.get("event", event)
        pmu = event.split("/")[0] if event.startswith(("cpu_core/", "cpu_atom/")) else ""
        if row.get("metric-unit") and event != "duration_time":
            values[row["metric-unit"].split()[-1], pmu] = float(row["metric-value"])
    return values


def main() -> None:
    if sys.argv[1] == "folder":
        write_folder(Path(sys.argv[2]))
        return
    ours, theirs = read_values(sys.argv[2]), read_values(sys.argv[3])
    same = [key for key, value in ours.items() if math.isclose(value, theirs.get(key, math.nan), abs_tol=2e-6)]
    if sys.argv[1] == "steady":
        print(",".join(name for name, _ in same))
        return
    wrong = [f"{key}: {ours.get(key)}, upstream {theirs.get(key)}" for key in {*ours, *theirs} if key not in same]
    if wrong:
        sys.exit("\n".join(sorted(wrong)))
    print(len(same))


main()
