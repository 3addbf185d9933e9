#!/usr/bin/env python3
"""damage.py SEED COPIES RECORDING COMMAND...: runs `perf COMMAND -i COPY` on damaged copies of the recording.

A {} in COMMAND stands for the copy instead. Each copy has extreme numbers in a few fields of its header, features or records. Prints each run that crashed, hung,
ran out of memory or failed without a message, keeps its copy, and ends with the counts of answers and refusals.
"""

import random
import struct
import subprocess
import sys

EXTREMES = [0, 1, 0xffff, 10**6, 10**8, 2**31 - 1, 2**31, 2**32 - 2, 2**32 - 1, 2**40, 2**63 - 1, 2**63, 2**64 - 1]
PIPE_HEADER, FILE_HEADER, TRACING_DATA, PATIENCE = 16, 104, 66, 120


def regions(data: bytes) -> list[list[tuple[int, int]]]:
    """(start, size) pairs, grouped by kind so that a rare kind is damaged as often as the samples."""
    kinds: dict[int, list[tuple[int, int]]] = {}
    at, end = PIPE_HEADER, len(data)
    if struct.unpack_from("Q", data, 8)[0] != PIPE_HEADER:
        attrs_at, attrs_size, at, size = struct.unpack_from("4Q", data, 24)
        end, features = at + size, bin(int.from_bytes(data[72:FILE_HEADER], "little")).count("1")
        features += bin(data[56]).count("1") if data[57:72] == bytes(15) else 0  # the private ones
        kinds[-1] = [(8, FILE_HEADER - 8), (end, 16 * features)]
        kinds[-2] = [(attrs_at, attrs_size)]
        kinds[-3] = [(start, size) for start, size in struct.iter_unpack("2Q", data[end:end + 16 * features])]
    while at + 8 <= end:
        kind, _, size = struct.unpack_from("IHH", data, at)
        kinds.setdefault(kind, []).append((at + 8, size - 8))
        at += size + (struct.unpack_from("I", data, at + 8)[0] if kind == TRACING_DATA else 0)
    kinds[-4] = kinds.get(9, [])
    groups = ([(start, min(size, 256)) for start, size in group if size >= 8] for group in kinds.values())
    return [group for group in groups if group]


def damaged(data: bytes, groups: list[list[tuple[int, int]]], dice: random.Random) -> bytes:
    copy = bytearray(data)
    for group in dice.sample(groups, min(2, len(groups))):
        for start, size in dice.choices(group, k=1 + min(len(group) // 3, 40)):
            value = dice.choice(EXTREMES)
            width = 8 if value >> 32 else 4
            at = start + dice.randrange(0, size - width + 1, 4)
            copy[at:at + width] = value.to_bytes(width, "little")
    return bytes(copy)


def outcome(command: str, path: str) -> str:
    words = command.replace("{}", path).split() if "{}" in command else [*command.split(), "-i", path]
    try:
        run = subprocess.run(["perf", *words], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                             stderr=subprocess.PIPE, timeout=PATIENCE, check=False)
    except subprocess.TimeoutExpired:
        return "hung"
    if b"out of memory" in run.stderr:
        return "ran out of memory"
    if run.returncode == 0:
        return "answer"
    return "refusal" if run.returncode in (1, 255) and run.stderr else f"ended with status {run.returncode}"


def main(seed: str, copies: str, recording: str, *commands: str) -> int:
    with open(recording, "rb") as file:
        data = file.read()
    groups, counts, faults = regions(data), {"answer": 0, "refusal": 0}, 0
    for number in range(int(copies)):
        path = f"damaged-{faults}.data"
        with open(path, "wb") as file:
            file.write(damaged(data, groups, random.Random(f"{seed} {number}")))
        for command in commands:
            result = outcome(command, path)
            if result in counts:
                counts[result] += 1
            else:
                print(f"perf {command} {result} on {path}", flush=True)
                faults += 1
    print(counts["answer"], "answers,", counts["refusal"], "refusals")
    return min(faults, 1)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
