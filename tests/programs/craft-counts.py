"""Writes a `perf stat record` stream with chosen counts to stdout, for events that this machine may lack.

Usage: craft-counts.py ELAPSED_NS NAME=TYPE:CONFIG:VALUE[:ENABLED:RUNNING]...
"""

import struct
import sys

ATTR, THREAD_MAP, CPU_MAP, STAT_CONFIG, STAT, STAT_ROUND, EVENT_UPDATE = 64, 73, 74, 75, 76, 77, 78


def record(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, 0, 8 + len(body)) + body


attrs = updates = counts = b""
for event_id, argument in enumerate(sys.argv[2:], 1):
    name, numbers = argument.rsplit("=", 1)
    kind, config, value, enabled, running = ([int(number, 0) for number in numbers.split(":")] + [1000, 1000])[:5]
    attr = struct.pack("<IIQQQQ", kind, 128, config, 0, 1 << 16, 3).ljust(128, b"\0")
    attrs += record(ATTR, attr + struct.pack("<Q", event_id))
    updates += record(EVENT_UPDATE, struct.pack("<QQ", 2, event_id) + name.encode(errors="surrogateescape") + b"\0")
    if (kind, config) in ((1, 0), (1, 1)):
        updates += record(EVENT_UPDATE, struct.pack("<QQ", 0, event_id) + b"msec\0")
        updates += record(EVENT_UPDATE, struct.pack("<QQd", 1, event_id, 1e-6))
    counts += record(STAT, struct.pack("<QiIQQQ", event_id, -1, 0, value, enabled, running))

sys.stdout.buffer.write(
    b"PERFILE2"
    + struct.pack("<Q", 16)
    + attrs
    + updates
    + record(THREAD_MAP, struct.pack("<QQ16s", 1, 100, b""))
    + record(CPU_MAP, struct.pack("<HHH", 0, 1, 0xFFFF))
    + record(STAT_CONFIG, struct.pack("<7Q", 3, 0, 1, 1, 0, 2, 1))
    + counts
    + record(STAT_ROUND, struct.pack("<QQ", 1, int(sys.argv[1])))
)
