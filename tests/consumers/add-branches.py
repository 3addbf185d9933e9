#!/usr/bin/env python3
"""add-branches.py DEPTH FROM:TO... <PIPE >PIPE: gives a piped recording the branch records that few machines can take.

Each FROM:TO is the backward jump of a loop, as hexadecimal offsets in the first file that the recording maps. A sample
inside a loop gets DEPTH records of that jump, and other samples are dropped.
"""

import struct
import sys

SAMPLE, MMAP2, ATTR = 9, 10, 64
SAMPLE_TYPE_AT, BRANCH_TYPE_AT = 8 + 24, 8 + 72
BRANCH_STACK, USER_AND_ANY, PREDICTED = 1 << 11, 0b1001, 0b10


def main(depth: int, loops: list[list[int]]) -> None:
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    records = []
    sink.write(source.read(16))
    while header := source.read(8):
        kind, _, size = struct.unpack("<IHH", header)
        records.append((kind, bytearray(header + source.read(size - 8))))

    # Rings are drained one by one, so the first mapping is that of the earliest time, which ends each record.
    first = min((record for kind, record in records if kind == MMAP2 and record[4] & 7 == 2),
                key=lambda record: record[:-9:-1])
    start, _, offset = struct.unpack_from("<3Q", first, 16)
    jumps = [(start - offset + origin, start - offset + target) for origin, target in loops]
    for kind, record in records:
        if kind == ATTR:
            sample_type, = struct.unpack_from("<Q", record, SAMPLE_TYPE_AT)
            struct.pack_into("<Q", record, SAMPLE_TYPE_AT, sample_type | BRANCH_STACK)
            struct.pack_into("<Q", record, BRANCH_TYPE_AT, USER_AND_ANY)
        elif kind == SAMPLE:
            ip, = struct.unpack_from("<Q", record, 8)
            jump = next((jump for jump in jumps if jump[1] <= ip <= jump[0]), None)
            if not jump:
                continue
            record += struct.pack("<Q", depth) + struct.pack("<3Q", *jump, PREDICTED) * depth
            struct.pack_into("<H", record, 6, len(record))
        sink.write(record)


main(int(sys.argv[1]), [[int(word, 16) for word in loop.split(":")] for loop in sys.argv[2:]])
