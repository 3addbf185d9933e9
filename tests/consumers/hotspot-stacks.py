#!/usr/bin/env python3
"""hotspot-stacks.py <STREAM: prints the samples in the output of hotspot's parser as `comm;root;...;leaf` lines.

A context switch is the line `switch`, and an error of the parser's is `error: TEXT`.
"""

import struct
import sys
from collections.abc import Iterator

COMMAND, LOCATION, SYMBOL, STRING, ERROR, SWITCH, SAMPLE, TRACEPOINT_SAMPLE = 2, 3, 4, 5, 8, 12, 13, 14
MAGIC = b"QPERFSTREAM\0"
RECORD = ">IIQI"  # pid, tid, time, cpu


def messages(stream: bytes) -> Iterator[tuple[int, bytes]]:
    if not stream.startswith(MAGIC):
        sys.exit("this is not the output of hotspot's parser")
    at = len(MAGIC) + 4
    while at < len(stream):
        size, kind = struct.unpack_from("<IB", stream, at)
        yield kind, stream[at + 5:at + 4 + size]
        at += 4 + size


def main() -> None:
    strings = {-1: ""}
    symbols: dict[int, int] = {}
    parents: dict[int, int] = {}
    comms: dict[int, int] = {}

    def names(location: int) -> Iterator[str]:
        """A location's parents are its function, and then whatever that is inlined into."""
        while location != -1:
            if location in symbols:
                yield strings[symbols[location]] or "[unknown]"
            location = parents[location]

    for kind, body in messages(sys.stdin.buffer.read()):
        if kind == STRING:
            strings[struct.unpack_from(">i", body)[0]] = body[8:].decode(errors="replace")
        elif kind == LOCATION:
            location, parents[location] = struct.unpack_from(">i", body)[0], struct.unpack(">i", body[-4:])[0]
        elif kind == SYMBOL:
            location, symbols[location] = struct.unpack_from(">ii", body)
        elif kind == COMMAND:
            _, tid, _, _, comms[tid] = struct.unpack_from(RECORD + "i", body)
        elif kind in (SAMPLE, TRACEPOINT_SAMPLE):
            pid, tid, _, _, depth = struct.unpack_from(RECORD + "I", body)
            frames = struct.unpack_from(f">{depth}i", body, struct.calcsize(RECORD + "I"))
            stack = [name for frame in frames for name in names(frame)]
            print(";".join([strings[comms.get(tid, comms.get(pid, -1))], *reversed(stack)]))
        elif kind == SWITCH:
            print("switch")
        elif kind == ERROR:
            print("error:", body[8:].decode("utf-16-be"))


main()
