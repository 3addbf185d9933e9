#!/usr/bin/env python3
"""craft-simpleperf.py OUTPUT [OPTION...]: a recording of an Android app, in the layout of simpleperf's sources.

Options: old (symbols as structs, no anchor for the kernel, and records that are not split), kallsyms (the kernel's
symbols only as a record), zstd, and elf=PATH,ADDRESS for one more sample in a real file.
"""

import struct
import subprocess
import sys

OPTIONS = sys.argv[2:]
OLD = "old" in OPTIONS
MMAP, COMM, SAMPLE, MMAP2, TRACING_DATA, COMPRESSED = 1, 3, 9, 10, 66, 81
KALLSYMS, SPLIT, SPLIT_END, EVENT_ID, OWN_TRACING_DATA, DEBUG = 32769, 32772, 32773, 32774, 32777, 32778
KERNEL, USER, CONTEXT_KERNEL, CONTEXT_USER, EVERYTHING = 1, 2, 2**64 - 128, 2**64 - 512, 2**64 - 1
IP, TID, TIME, CALLCHAIN, ID, CPU, PERIOD, RAW = 1, 2, 4, 32, 64, 128, 256, 1024
PID, CYCLES_ID, LATE_ID, SWITCH_ID, SWITCH = 4321, 11, 9000, 13, 77
TEXT, MODULE, BPF = 0xffffffc008010000, 0xffffffc001000000, 0xffffffc000500000
LIBRARY, DEX, JIT, REAL = 0x7a00001000, 0x7b00000000, 0x9c000400, 0x7c00000000
LIBRARY_PATH, DEX_PATH = b"/data/app/base.apk!/lib/arm64-v8a/libgame.so", b"dexfile_in_memory_pid_4321_0x7b00000000"
JIT_PATH, MODULE_PATH = b"/data/local/tmp/perf.data_jit_app_cache:0-1304", b"/vendor/lib/modules/gpu.ko"
FORMAT = b"""name: sched_switch
ID: 77
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:int next_pid;\toffset:8;\tsize:4;\tsigned:1;

print fmt: "next_pid=%d", REC->next_pid
"""
Symbols = list[tuple[int, int, bytes]]


def padded(text: bytes, unit: int) -> bytes:
    return text + bytes(-len(text) % unit)


def record(kind: int, body: bytes, misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def own_record(kind: int, body: bytes) -> bytes:
    size = 8 + len(body)
    whole = struct.pack("<IHH", kind, size >> 16, size & 0xffff) + body
    if size <= 0xffff or OLD:
        return whole
    return b"".join(record(SPLIT, whole[at:at + 65527]) for at in range(0, size, 65527)) + record(SPLIT_END, b"")


def side_record(kind: int, body: bytes, name: bytes, misc: int = USER) -> bytes:
    return record(kind, body + padded(name + b"\0", 8) + struct.pack("<QQQQ", 0, 0, CYCLES_ID, 0), misc)


def kernel_map(start: int, length: int, name: bytes) -> bytes:
    return side_record(MMAP, struct.pack("<IIQQQ", 2**32 - 1, 0, start, length, 0), name, KERNEL)


def user_map(start: int, length: int, offset: int, prot: int, name: bytes) -> bytes:
    return side_record(MMAP2, struct.pack("<IIQQQ24xII", PID, PID, start, length, offset, prot, 0), name)


def sample(second: int, event: int, kernel: list[int], user: list[int], raw: bytes = b"") -> bytes:
    chain = ([CONTEXT_KERNEL] + kernel if kernel else []) + [CONTEXT_USER] + user
    body = struct.pack(f"<QIIQQQQQ{len(chain)}Q", chain[1], PID, PID, second * 10**9, event, 0, 1000, len(chain), *chain)
    return record(SAMPLE, body + raw, KERNEL if kernel else USER)


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(tag: int, value: int | bytes) -> bytes:
    if isinstance(value, bytes):
        return varint(tag << 3 | 2) + varint(len(value)) + value
    return varint(tag << 3) + varint(value) if value else b""


def listed_file(path: bytes, kind: int, symbols: Symbols, address: int = 0, offset: int = 0) -> bytes:
    """Kinds: 0 the kernel, 1 a module, 2 ELF, 3 dex."""
    if OLD:
        entry = path + struct.pack("<xIQI", kind, address, len(symbols))
        entry += b"".join(struct.pack("<QI", start, size) + name + b"\0" for start, size, name in symbols)
        entry += struct.pack("<IQ", 1, 0) if kind == 3 else struct.pack("<Q", offset) if kind else b""
    else:
        entry = field(1, path) + field(2, kind) + field(3, address)
        entry += b"".join(field(4, field(1, start) + field(2, size) + field(3, name)) for start, size, name in symbols)
        entry += field(8 - kind, field(1, b"\0" if kind == 3 else offset)) if kind else b""
    return struct.pack("<I", len(entry)) + entry


def compressed(records: bytes) -> bytes:
    if "zstd" not in OPTIONS:
        return records
    packed = subprocess.run(["zstd", "-c"], input=records, check=True, capture_output=True).stdout
    return b"".join(record(COMPRESSED, packed[at:at + 999]) for at in range(0, len(packed), 999))


def string(text: bytes) -> bytes:
    return struct.pack("<I", 64) + padded(text, 64)


def attr(kind: int, config: int, more_fields: int) -> bytes:
    sample_id_all = 1 << 18
    fields = IP | TID | TIME | CALLCHAIN | ID | CPU | PERIOD | more_fields
    return struct.pack("<IIQQQQQ", kind, 136, config, 1000, fields, 0, sample_id_all).ljust(136, b"\0")


kernel_symbols = [(TEXT + 0x100, 0x100, b"do_el0_svc"), (BPF, 0x40, b"bpf_prog_filter [bpf]")]
kallsyms = b"".join(b"%x t %s\n" % (start, name.replace(b" ", b"\t")) for start, _, name in kernel_symbols)
kallsyms += b"".join(b"%x T filler_%d\n" % (TEXT + 0x200 + 16 * index, index) for index in range(5000))

# The lower half of the record's size is then less than a header.
kallsyms = kallsyms.ljust(3 * 65536 - 12, b"\n")
tracing = b"\x17\x08Dtracing0.5\0\0\x08" + struct.pack("<I", 4096) + b"header_page\0" + bytes(8) + b"header_event\0"
tracing += struct.pack("<QII", 0, 0, 1) + b"sched\0" + struct.pack("<IQ", 1, len(FORMAT)) + FORMAT + bytes(8)

data = own_record(KALLSYMS, struct.pack("<I", len(kallsyms)) + kallsyms)
data += own_record(TRACING_DATA if OLD else OWN_TRACING_DATA, struct.pack("<I", len(tracing)) + padded(tracing, 64))
maps = kernel_map(0, EVERYTHING, b"[kernel.kallsyms]") if OLD else (
    kernel_map(0, EVERYTHING, b"[bpf]") + kernel_map(TEXT, EVERYTHING - TEXT, b"[kernel.kallsyms]_stext"))
maps += kernel_map(MODULE, 0x4000, MODULE_PATH)
maps += side_record(COMM, struct.pack("<II", PID, PID), b"com.example.a.long.package")
maps += user_map(LIBRARY, 0x2000, 0x3000, 5, LIBRARY_PATH) + user_map(DEX, 0x1000, 0, 1, DEX_PATH)
data += maps * OLD + user_map(JIT, 0x100, 0, 0x4000, JIT_PATH)

# A caller's address is that of its call, which in bytecode may be the method's first instruction.
app = [LIBRARY + 0x10, JIT + 0x20, DEX + 0x200]
data += sample(1, CYCLES_ID, [], app) + sample(2, CYCLES_ID, [MODULE + 0x2008, TEXT + 0x110], app)
data += own_record(EVENT_ID, struct.pack("<Q", 5000) + b"".join(struct.pack("<QQ", 0, LATE_ID - n) for n in range(4999, -1, -1)))
data += own_record(DEBUG, b"12345678note\0\0\0\0")
data += sample(3, LATE_ID, [BPF + 4], [0x1234])
data += sample(4, SWITCH_ID, [TEXT + 0x120], app[:1], struct.pack("<IH6xi", 12, SWITCH, 99))

files = listed_file(LIBRARY_PATH, 2, [(0x5000, 0x20, b"_ZN4game4drawEv")], 0x4000, 0x2000)
files += listed_file(DEX_PATH, 3, [(0x1f0, 0x10, b"com.example.Before.run"), (0x200, 0x10, b"com.example.Main.run")])
files += listed_file(JIT_PATH, 2, [(JIT, 0x100, b"com.example.Hot.loop")], JIT, 0)
files += listed_file(MODULE_PATH, 1, [(0x100, 0x20, b"gpu_submit")], 0x100, 0x2000)
files += b"" if "kallsyms" in OPTIONS else listed_file(b"[kernel.kallsyms]", 0, kernel_symbols)
for path, address in (option[4:].split(",") for option in OPTIONS if option.startswith("elf=")):
    data += user_map(REAL, 0x10000, 0, 5, path.encode()) + sample(5, CYCLES_ID, [], [REAL + int(address, 16)])
    files += listed_file(path.encode(), 2, [(int(address, 16), 1, b"recorded_name")])

meta = b"simpleperf_version\0crafted\0event_type_info\0cpu-cycles,0,0\nsched:sched_switch,2,77\0"
features = {4: string(b"5.10.0-android"), 6: string(b"aarch64"), 128 if OLD else 132: files, 129: meta}
if not OLD:
    features[134] = compressed(maps)
data = compressed(data)
attrs = attr(0, 0, 0) + struct.pack("<QQ", 104, 8) + attr(2, SWITCH, RAW) + struct.pack("<QQ", 112, 8)
data_at = 120 + len(attrs)
end, table = data_at + len(data) + 16 * len(features), b""
for number in sorted(features):
    table += struct.pack("<QQ", end, len(features[number]))
    end += len(features[number])
header = b"PERFILE2" + struct.pack("<8Q", 104, len(attrs) // 2, 120, len(attrs), data_at, len(data), 0, 0)
header += sum(1 << number for number in features).to_bytes(32, "little") + struct.pack("<QQ", CYCLES_ID, SWITCH_ID)
with open(sys.argv[1], "wb") as output:
    output.write(header + attrs + data + table + b"".join(features[number] for number in sorted(features)))
