"""Compares the text of upstream's script with ours, sample by sample, but for what perf-differences(7) lists."""

import re
import subprocess
from collections import Counter
from itertools import zip_longest
from typing import Iterator, NamedTuple, Optional

from measure import Command, Failure

FRAME = re.compile(r"\s+([0-9a-f]+) (.*?)(?:\+0x([0-9a-f]+))? \(([^()]*)\)$")
EQUAL, DIFFERENT = "equal", "different"


class Frame(NamedTuple):
    """Names are left out: C++ ones have no parameters here, and either perf may choose another alias."""

    address: str
    offset: Optional[str]  # in its function
    binary: str


def samples_of(command: Command) -> Iterator[tuple[str, list[Frame]]]:
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdin=nowhere, stdout=pipe, stderr=nowhere, text=True, errors="replace") as process:
        lines: list[str] = []
        for line in process.stdout or []:
            if line != "\n":
                lines.append(line)
                continue
            matches = [FRAME.match(each) for each in lines[1:]]
            if not lines or None in matches:
                raise Failure(f"{' '.join(command)} printed no sample here: {''.join(lines)[:500]}")
            # The head of the PLT is no function, though upstream names it.
            frames = [Frame(each[1], None if each[2] == ".plt" else each[3], each[4]) for each in matches if each]
            yield lines[0], frames
            lines = []
    if process.returncode:
        raise Failure(f"{' '.join(command)} ended with status {process.returncode}")


def agree(theirs: Frame, ours: Frame, is_caller: bool) -> bool:
    if theirs.address != ours.address:
        return False
    # Upstream keeps a process's maps past its exec.
    if ours.binary == "[unknown]":
        return is_caller or theirs == ours
    # Upstream calls a compiler's copy of a function inlined, and the other way round.
    if theirs.binary != ours.binary and "inlined" not in (theirs.binary, ours.binary):
        return False
    # A caller is named after its call, which at a function's edge lies in another.
    at_edge = is_caller and theirs.offset in ("0", None)
    return theirs.offset == ours.offset or at_edge


def judge(theirs: list[Frame], ours: list[Frame], is_unwound: bool) -> str:
    if len(theirs) == len(ours):
        same = all(agree(a, b, index > 0) for index, (a, b) in enumerate(zip(theirs, ours)))
        return EQUAL if same else DIFFERENT
    if not theirs and not is_unwound:
        return "dropped chains"
    rest = iter(enumerate(ours))
    has_all = all(any(agree(a, b, index > 0) for index, b in rest) for a in theirs)
    return "longer stacks" if is_unwound and has_all else DIFFERENT


def compare(upstream: Command, perf: Command, is_unwound: bool) -> Counter[str]:
    """Counts the samples that are equal, that are different, and that have each of the documented differences."""
    return Counter(
        judge(theirs[1], ours[1], is_unwound) if theirs and ours and theirs[0] == ours[0] else DIFFERENT
        for theirs, ours in zip_longest(samples_of(upstream), samples_of(perf))
    )
