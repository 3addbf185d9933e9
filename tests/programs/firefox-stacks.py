#!/usr/bin/env python3
"""firefox-stacks.py FILE: checks a processed profile against the Firefox Profiler's type definitions, and prints
"track|weight type|library!function;...|line|weight" for each distinct stack.
"""

import json
import sys
from collections import defaultdict
from typing import Any, Callable, Optional

Check = Callable[[Any], bool]

with open(sys.argv[1], encoding="utf-8") as file:
    profile = json.load(file)
meta, shared = profile["meta"], profile["shared"]
strings = shared["stringArray"]


def of(*types: type) -> Check:
    return lambda value: type(value) in types


def row_of(table: Any, *absent: Optional[int]) -> Check:
    length = table["length"] if isinstance(table, dict) else len(table)
    return lambda value: value in absent or (type(value) is int and 0 <= value < length)


def check_object(value: Any, **fields: Check) -> None:
    for name, is_valid in fields.items():
        assert is_valid(value[name]), (name, value[name])


def check_table(table: Any, **columns: Check) -> None:
    for name, is_valid in columns.items():
        assert len(table[name]) == table["length"] and all(map(is_valid, table[name])), name


null: type = type(None)
text, number, optional, string = of(str), of(int, float), of(int, null), row_of(strings)
stacks, frames, functions, resources = (shared[name + "Table"] for name in ("stack", "frame", "func", "resource"))

check_object(meta, interval=number, startTime=number, processType=of(int), product=text, stackwalk=of(int),
             version=of(int), preprocessedProfileVersion=of(int), markerSchema=of(list))
assert any(category["color"] == "grey" for category in meta["categories"])
for library in profile["libs"]:
    check_object(library, arch=text, name=text, path=text, debugName=text, debugPath=text, breakpadId=text,
                 codeId=of(str, null))
check_table(shared["sources"], uuid=of(null), filename=string)
check_table(shared["nativeSymbols"], libIndex=row_of(profile["libs"]), address=of(int), name=string,
            functionSize=optional)
check_table(resources, lib=row_of(profile["libs"]), name=string, host=row_of(strings, None), type=of(int))
check_table(functions, name=string, isJS=of(bool), relevantForJS=of(bool), resource=row_of(resources, -1),
            source=row_of(shared["sources"], None), lineNumber=optional, columnNumber=optional)
check_table(frames, address=of(int), inlineDepth=of(int), category=row_of(meta["categories"]), subcategory=of(int),
            func=row_of(functions), nativeSymbol=row_of(shared["nativeSymbols"], None), innerWindowID=optional,
            line=optional, column=optional)
check_table(stacks, frame=row_of(frames), prefix=row_of(stacks, None))
assert all(prefix is None or prefix < row for row, prefix in enumerate(stacks["prefix"]))
assert len({thread["tid"] for thread in profile["threads"]}) == len(profile["threads"])


def path(stack: Optional[int]) -> str:
    names = []
    while stack is not None:
        function = frames["func"][stacks["frame"][stack]]
        resource = functions["resource"][function]
        library = "" if resource < 0 else strings[resources["name"][resource]] + "!"
        names.append(library + strings[functions["name"][function]])
        stack = stacks["prefix"][stack]
    return ";".join(reversed(names))


for thread in profile["threads"]:
    check_object(thread, processType=text, processStartupTime=number, processShutdownTime=of(null),
                 registerTime=number, unregisterTime=of(null), pausedRanges=of(list), name=text,
                 isMainThread=of(bool), pid=text, tid=of(int, str))
    check_table(thread["markers"], data=text, name=string, startTime=number, endTime=number, phase=number,
                category=number)
    samples = thread["samples"]
    check_table(samples, stack=row_of(stacks), time=number, weight=number)
    assert samples["time"] == sorted(samples["time"]) and samples["time"][0] >= 0
    weights: dict[int, float] = defaultdict(int)
    for stack, weight in zip(samples["stack"], samples["weight"]):
        weights[stack] += weight
    for stack, weight in weights.items():
        line = frames["line"][stacks["frame"][stack]]
        print(thread["name"], samples["weightType"], path(stack), line, round(weight, 6), sep="|")
