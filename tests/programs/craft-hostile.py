#!/usr/bin/env python3
"""craft-hostile.py OUTPUT CASE [ARGUMENT...]: writes a well-formed recording that is out to do harm."""

import importlib
import subprocess
import sys
from typing import Any

sys.dont_write_bytecode = True
craft = importlib.import_module("craft-recording")
EVENT_TYPE, TRACING_DATA, EVENT_UPDATE, FEATURE, MEGABYTE = 65, 66, 78, 80, 1 << 20


def zstd(data: bytes) -> bytes:
    return subprocess.run(["zstd", "-c"], input=data, check=True, stdout=subprocess.PIPE).stdout


def filler(out: Any) -> bytes:
    """Eight megabytes of records of an unknown type, as one small frame."""
    return zstd(out.record(200, bytes(32760)) * 256)


def naming(*paths: str) -> bytes:
    """One sample in each path. A path may end in =BUILD-ID."""
    out = craft.Recording([])
    for index, argument in enumerate(paths):
        (path, _, build_id), start = argument.encode().partition(b"="), craft.CODE * (index + 1)
        identity = out.pack("I", len(build_id) // 2) + bytes.fromhex(build_id.decode()).ljust(20, b"\0")
        place = out.pack("IIQQQ", craft.PID, craft.PID, start, craft.CODE, 0)
        out.add(craft.MMAP2, place + identity + out.pack("II", 5, 2), path,
                misc=craft.USER | (craft.MISC_BUILD_ID if build_id else 0))
        out.sample(start + 0x10, craft.SECOND + index)
    return bytes(out.contents())


def kernel() -> bytes:
    """Three samples just after the start of a kernel that is not this one."""
    out, start = craft.Recording([]), 0xffffffff81000000
    out.add(craft.MMAP, out.pack("iIQQQ", -1, 0, start, MEGABYTE, start), b"[kernel.kallsyms]_text", misc=craft.KERNEL)
    for index in range(3):
        out.sample(start + 0x10 + index, craft.SECOND + index, misc=craft.KERNEL)
    return bytes(out.contents())


def inner_bomb(megabytes: str) -> bytes:
    """Three samples, then filler inside COMPRESSED records."""
    out = craft.Recording([])
    craft.plain(out)
    out.records += [out.record(craft.ZSTD, filler(out))] * (int(megabytes) // 8)
    return bytes(out.contents())


def outer_bomb(kind: str) -> bytes:
    """zstd around a recording that goes on for 64 GB: in its file, its records or its tracepoint formats."""
    out = craft.Recording([] if kind == "file" else ["pipe"])
    out.start_process()
    if kind == "formats":
        out.records.append(out.record(TRACING_DATA, out.pack("II", 2**32 - 8, 0)))
    return zstd(out.contents()) + filler(out) * 8192


def nested_bomb() -> bytes:
    out = craft.Recording(["pipe"])
    return zstd(out.contents()) + zstd(out.record(craft.ZSTD, filler(out)) * 10000)


def deep() -> bytes:
    """The longest chains that a record can hold, of 8,100 frames that all differ."""
    out = craft.Recording([])
    out.sample_type |= craft.CALLCHAIN
    out.add(craft.MMAP, out.pack("IIQQQ", craft.PID, craft.PID, craft.CODE, MEGABYTE, 0), b"/crafted/deep")
    for index in range(2):
        out.sample(craft.CODE + index, craft.SECOND + index,
                   out.words(8101, craft.CONTEXT_USER, craft.CODE + index, *range(craft.CODE + 10, craft.CODE + 8109)))
    return bytes(out.contents())


def events(count: str, prefix: str = "") -> bytes:
    """That many events, with a sample each. They have one name, or else each its number after the prefix."""
    out = craft.Recording(["pipe"])
    out.sample_type |= craft.IDENTIFIER
    attr, ids = out.attr(), range(100, 100 + int(count))
    out.records += [out.record(craft.ATTR, attr + out.words(number)) for number in ids]
    out.records += [out.record(EVENT_UPDATE, out.words(2, number) + f"{prefix}{number}".encode().ljust(24, b"\0"))
                    for number in ids if prefix]
    out.records += [out.record(craft.SAMPLE, out.pack("QQIIQQ", number, craft.CODE, craft.PID, craft.PID, number, 1),
                               craft.USER) for number in ids]
    return bytes(out.contents())


def restated(count: str, what: str, times: str) -> bytes:
    """That many events, then again and again a record that concerns them all: their type, groups or formats."""
    out = craft.Recording(["pipe"])
    record = {"type": out.record(EVENT_TYPE, out.words(0) + b"renamed\0"),
              "groups": out.record(FEATURE, out.words(17) + out.pack("II8sII", 1, 8, b"all", 0, int(count))),
              "formats": out.record(TRACING_DATA, out.pack("II", 8, 0)) + bytes(8)}[what]
    return events(count) + bytes(record) * int(times)


def scattered(megabytes: str) -> bytes:
    """A sample in each megabyte of filler, and no rounds. All wait for one deferred chain, which comes last."""
    out = craft.Recording(["pipe"])
    out.sample_type |= craft.CALLCHAIN
    out.flags.append(craft.DEFER_CALLCHAIN)
    out.start_process()
    junk = out.record(craft.ZSTD, zstd(out.record(200, bytes(32760)) * 32))
    for index in range(int(megabytes)):
        out.sample(craft.CODE, craft.SECOND + index, out.words(2, craft.CONTEXT_DEFERRED, 1))
        out.records += [out.record(craft.ZSTD, zstd_stored(out.records.pop())), junk]
    out.add(craft.DEFERRED, out.words(1, 1, craft.CODE + 0x42), time=2 * craft.SECOND)
    return bytes(out.contents())


def zstd_stored(data: bytes) -> bytes:
    """A frame of one raw block, for up to 255 bytes."""
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(data)]) + (len(data) << 3 | 1).to_bytes(3, "little") + data


def waiting(count: str) -> bytes:
    """That many samples whose deferred chains never come, then as many chains of another thread."""
    out = craft.Recording([])
    out.sample_type |= craft.CALLCHAIN
    out.flags.append(craft.DEFER_CALLCHAIN)
    for index in range(int(count)):
        out.sample(craft.CODE, craft.SECOND + index, out.words(2, craft.CONTEXT_DEFERRED, index))
    out.records += [out.record(craft.DEFERRED, out.words(0, 0) + out.pack("IIQ", 7, 7, 2 * craft.SECOND))] * int(count)
    return bytes(out.contents())


def long_prelude() -> bytes:
    """More records before the first sample than a reader looks ahead."""
    out = craft.Recording(["pipe"])
    for index in range(150000):
        out.add(craft.COMM, out.pack("II", craft.PID, craft.PID), b"name-%d" % index)
    out.sample(craft.CODE, craft.SECOND)
    return bytes(out.contents())


def many_binaries(prefix: str, count: str) -> bytes:
    """One sample in each of that many binaries. The build ids are the same for any prefix."""
    return naming(*(f"/{prefix}-{index}={index + 1:040x}" for index in range(int(count))))


if __name__ == "__main__":
    with open(sys.argv[1], "wb") as output:
        output.write(globals()[sys.argv[2].replace("-", "_")](*sys.argv[3:]))
