#!/usr/bin/env python3
"""expected-graphs.py VIEW: works a report out from the text of `perf script -F comm,period,ip,sym` on standard input.

It expands every sample by itself, and shares nothing with report. The views print sorted lines:

  sums            CHILDREN SELF COMM FUNCTION, in percent
  caller, callee  COMM FUNCTION PERIOD CHAIN, for each chain under each row; `self-` before either leaves out children
  tree            reads a report's trees instead, and prints them as chains
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator

Chains = Counter[tuple[str, str, str]]


def samples() -> Iterator[tuple[str, int, list[str]]]:
    """Each stack has its innermost frame first."""
    for block in sys.stdin.read().strip().split("\n\n"):
        head, *frames = (line.split() for line in block.splitlines())
        yield head[0], int(head[1]), [frame[1] for frame in frames]


def sums() -> list[str]:
    children: Counter[tuple[str, str]] = Counter()
    own: Counter[tuple[str, str]] = Counter()
    for comm, period, stack in samples():
        own[comm, stack[0]] += period
        for function in set(stack):
            children[comm, function] += period
    total = sum(own.values())
    return [f"{100 * children[row] / total:.2f}% {100 * own[row] / total:.2f}% {' '.join(row)}" for row in children]


def chains(view: str) -> Chains:
    found: Chains = Counter()
    for comm, period, stack in samples():
        downward = stack[::-1]
        for function in stack[:1] if view.startswith("self-") else set(stack):
            if view.endswith("callee"):
                chain = stack[stack.index(function):]
            else:
                chain = downward if function == stack[0] else downward[downward.index(function):]
            found[comm, function, ";".join(chain)] += period
    return found


def chains_of_trees() -> Chains:
    """Needs `-q -t , -F period,comm,sym --no-children -g graph,0,period`. A chain has what its branches leave over."""
    found: Chains = Counter()
    comm = function = ""
    path: list[tuple[int, str]] = []
    weight = 0
    for line in sys.stdin.read().splitlines():
        if row := re.fullmatch(r"(\d+),(\w+),\[\.\] (\w+)", line):
            weight, comm, function, path = int(row[1]), row[2], row[3], []
            found[comm, function, ""] += weight
        elif frame := re.fullmatch(r"([ |]*)(?:---|--(\d+)--)?([a-z_]+)", line):
            column = len(frame[1])
            if frame[2]:
                weight = int(frame[2])
                path = [step for step in path if step[0] <= column]
                column += 10
            else:
                column = path[-1][0] if path else 0
            found[comm, function, ";".join(name for _, name in path)] -= weight
            path.append((column, frame[3]))
            found[comm, function, ";".join(name for _, name in path)] += weight
    return found


def main(view: str) -> None:
    if view == "sums":
        lines = sums()
    else:
        found = chains_of_trees() if view == "tree" else chains(view)
        lines = [f"{comm} {function} {period} {chain}" for (comm, function, chain), period in found.items() if period]
    print("\n".join(sorted(lines)))


main(sys.argv[1])
