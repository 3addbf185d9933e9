"""A recording with ten times the samples and the same stacks: its records ten times over, each time later."""

import os
import struct
from pathlib import Path

COPIES = 10
SAMPLE, FIRST_USER_RECORD = 9, 64
IP, TID, TIME, ID, CPU, STREAM_ID, IDENTIFIER = 1, 2, 4, 1 << 6, 1 << 7, 1 << 9, 1 << 16


def bytes_of(fields: int) -> int:
    return 8 * bin(fields).count("1")


def time_places(data: bytearray, sample_type: int) -> list[int]:
    """Upstream gives the events of these recordings the same layout up to the time."""
    in_sample = 8 + bytes_of(sample_type & (IDENTIFIER | IP | TID))
    from_end = bytes_of(sample_type & (TIME | ID | STREAM_ID | CPU | IDENTIFIER))
    places, at = [], 0
    while at < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        if kind < FIRST_USER_RECORD:
            places.append(at + in_sample if kind == SAMPLE else at + size - from_end)
        at += size
    return places


def write(source: Path, target: Path) -> Path:
    whole = bytearray(source.read_bytes())
    attrs_at, _, data_at, data_size = struct.unpack_from("<4Q", whole, 24)
    feature_count = bin(int.from_bytes(whole[72:104], "little")).count("1")
    head, data, tail = whole[:data_at], whole[data_at : data_at + data_size], whole[data_at + data_size :]
    growth = data_size * (COPIES - 1)
    struct.pack_into("<Q", head, 48, data_size + growth)
    for at in range(0, 16 * feature_count, 16):
        struct.pack_into("<Q", tail, at, struct.unpack_from("<Q", tail, at)[0] + growth)

    places = time_places(data, struct.unpack_from("<Q", head, attrs_at + 24)[0])
    times = [struct.unpack_from("<Q", data, place)[0] for place in places]
    first = min(time for time in times if time)
    span = max(times) - first + 1
    with target.open("wb") as out:
        out.write(head + data)
        for copy in range(1, COPIES):
            for place, time in zip(places, times):
                struct.pack_into("<Q", data, place, (time or first) + copy * span)
            out.write(data)
        out.write(tail)
        out.flush()
        os.fsync(out.fileno())  # not while it is being timed
    return target
