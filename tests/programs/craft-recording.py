#!/usr/bin/env python3
"""craft-recording.py OUTPUT CASE [OPTION...]: writes a recording that no recorder here can make.

It follows linux/perf_event.h and shares nothing with the reader. Options: big (byte order), narrow (a 32-bit
writer), pipe, v1 (the old magic), late-attrs (after the data), attr=SIZE, seed=NUMBER.
"""

import os
import random
import struct
import subprocess
import sys
from collections.abc import Callable

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER, STACK_USER, WEIGHT,
 DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR, AUX, CGROUP, DATA_PAGE_SIZE, CODE_PAGE_SIZE,
 WEIGHT_STRUCT) = (1 << bit for bit in range(25))
MMAP, LOST, COMM, SAMPLE, MMAP2, KSYMBOL, DEFERRED, ATTR, ROUND, FEATURE, ZSTD, ZSTD2 = (
    1, 2, 3, 9, 10, 17, 22, 64, 68, 80, 81, 83)
KERNEL, USER, MISC_BUILD_ID = 1, 2, 1 << 14
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = (2**64 - n for n in (128, 512, 640))
SAMPLE_ID_ALL, BUILD_ID, DEFER_CALLCHAIN = 18, 34, 38
COMM_EXEC = 1 << 13
HOSTNAME, ARCH, EVENT_NAMES = 3, 6, 12
PID, EVENT_ID, CODE, SECOND = 100, 7, 0x400000, 10**9


class Recording:
    def __init__(self, options: list[str]) -> None:
        self.options = options
        self.big = "big" in options
        self.attr_size = next((int(option[5:]) for option in options if option.startswith("attr=")), 128)
        self.sample_type = IP | TID | TIME | PERIOD
        self.read_format = self.branch_type = self.user_regs = self.interrupt_regs = 0
        self.flags = [SAMPLE_ID_ALL]
        self.records: list[bytes] = []
        self.features = {HOSTNAME: self.string("crafted"), ARCH: self.string("x86_64")}

    def pack(self, layout: str, *values: int) -> bytes:
        return struct.pack((">" if self.big else "<") + layout, *values)

    def words(self, *values: int) -> bytes:
        return self.pack(f"{len(values)}Q", *values)

    def bit_fields(self, fields: list[tuple[int, int]]) -> bytes:
        """(width, value) pairs. Big-endian compilers fill a word from its top."""
        word = used = 0
        for width, value in fields:
            word |= value << (64 - used - width if self.big else used)
            used += width
        return self.words(word)

    def string(self, text: str) -> bytes:
        return self.pack("I", 64) + text.encode().ljust(64, b"\0")

    def record(self, kind: int, body: bytes, misc: int = 0) -> bytes:
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind: int, body: bytes, name: bytes | None = None, time: int = 1, misc: int = USER) -> None:
        """A kernel record other than a sample."""
        if name is not None:
            body += name + bytes(8 - len(name) % 8)
        body += self.pack("IIQ", PID, PID, time)
        for field, value in ((ID, self.words(EVENT_ID)), (STREAM_ID, self.words(EVENT_ID)),
                             (CPU, self.pack("II", 3, 0)), (IDENTIFIER, self.words(EVENT_ID))):
            body += value if self.sample_type & field else b""
        self.records.append(self.record(kind, body, misc))

    def start_process(self, comm: bytes = b"demo", path: bytes = b"/crafted/demo") -> None:
        self.add(COMM, self.pack("II", PID, PID), comm)
        self.add(MMAP, self.pack("IIQQQ", PID, PID, CODE, 0x1000, 0), path)

    def sample(self, ip: int, time: int, rest: bytes = b"", misc: int = USER, period: int = 1000) -> None:
        self.records.append(self.record(SAMPLE, self.pack("QIIQQ", ip, PID, PID, time, period) + rest, misc))

    def end_round(self) -> None:
        self.records.append(self.record(ROUND, b""))

    def attr(self) -> bytes:
        attr = self.pack("IIQQQQ", 1, self.attr_size, 0, 1000, self.sample_type, self.read_format)
        attr += self.bit_fields([(1, int(bit in self.flags)) for bit in range(64)]) + bytes(24)
        attr += self.pack("QQIIQ", self.branch_type, self.user_regs, 16, 0, self.interrupt_regs)
        return attr.ljust(self.attr_size, b"\0")[:self.attr_size]

    def magic(self) -> bytes:
        return b"PERFFILE" if "v1" in self.options else b"2ELIFREP" if self.big else b"PERFILE2"

    def as_pipe(self) -> bytes:
        features = (self.record(FEATURE, self.words(number) + payload + bytes(-len(payload) % 8))
                    for number, payload in self.features.items())
        return b"".join([self.magic(), self.words(16), self.record(ATTR, self.attr() + self.words(EVENT_ID)),
                         *features, *self.records])

    def as_file(self) -> bytes:
        data, numbers, late = b"".join(self.records), sorted(self.features), "late-attrs" in self.options
        attrs = self.attr() + self.words(104, 8)
        data_at = 112 + (0 if late else len(attrs))
        end = data_at + len(data) + 16 * len(numbers)
        table = b""
        for number in numbers:
            table += self.words(end, len(self.features[number]))
            end += len(self.features[number])
        bits = sum(1 << number for number in numbers)
        width, code = (32, "I") if "narrow" in self.options else (64, "Q")
        bitmap = b"".join(self.pack(code, bits >> at & (2**width - 1)) for at in range(0, 256, width))
        header = self.magic() + self.words(104, len(attrs), end if late else 112, len(attrs), data_at, len(data), 0, 0)
        body = data + table + b"".join(self.features[number] for number in numbers)
        return header + bitmap + self.words(EVENT_ID) + (body + attrs if late else attrs + body)

    def contents(self) -> bytes:
        self.features[EVENT_NAMES] = (self.pack("II", 1, self.attr_size) + self.attr() + self.pack("I", 1) +
                                      self.string("crafted-event") + self.words(EVENT_ID))
        return self.as_pipe() if "pipe" in self.options else self.as_file()


def plain(out: Recording, count: int = 3) -> None:
    out.start_process()
    for index in range(count):
        out.sample(CODE + 0x10 + index, (index + 1) * SECOND)


def every_field(out: Recording, weight: int = WEIGHT_STRUCT) -> None:
    out.sample_type = (1 << 25) - 1 - WEIGHT - WEIGHT_STRUCT + weight
    out.read_format, out.branch_type, out.user_regs, out.interrupt_regs = 0b10111, 1 << 17 | 1 << 3, 0b11, 0b100
    out.start_process()
    body = out.pack("QQIIQQQQIIQ", EVENT_ID, CODE + 0x10, PID, PID, SECOND, 0xadd0, EVENT_ID, EVENT_ID, 3, 0, 1000)
    body += out.words(555, 10, 10, EVENT_ID, 0)  # the counter, its two times, its id and its losses
    body += out.words(3, CONTEXT_USER, CODE + 0x10, CODE + 0x20)
    body += out.pack("I", 12) + bytes(12)
    body += out.words(1, 0, CODE + 1, CODE + 2) + out.bit_fields([(1, 1), (3, 0), (16, 42), (4, 4)])
    body += out.words(2, 0xa, 0xb)
    body += out.words(16, 0, 0, 8)
    body += out.words(77 if weight == WEIGHT else 5 << 48 | 9 << 32 | 77, 0x10268100142, 1)
    body += out.words(2, 0xc)
    body += out.words(0x9000, 31, 4096, 2 << 20)
    body += out.words(8, 0)
    out.records.append(out.record(SAMPLE, body, USER))


def deferred(out: Recording) -> None:
    """Two samples share a cookie. The third one's user part never comes."""
    out.sample_type |= CALLCHAIN
    out.flags.append(DEFER_CALLCHAIN)
    out.start_process()
    for index, cookie in enumerate((0xc1, 0xc1, 0xc2)):
        ip = 0xffffffff81000010 + index
        out.sample(ip, (index + 1) * SECOND, out.words(4, CONTEXT_KERNEL, ip, CONTEXT_DEFERRED, cookie), KERNEL)
        if index == 1:
            out.add(DEFERRED, out.words(0xc1, 3, CONTEXT_USER, CODE + 0x10, CODE + 0x20), time=2 * SECOND + 1)


def branch_calls(out: Recording) -> None:
    """--call-graph lbr: two open calls, in user mode and under a system call. The frame pointer leads to garbage."""
    out.sample_type |= CALLCHAIN | BRANCH_STACK
    out.branch_type = 1 << 11 | 1
    out.start_process()
    user, kernel_ip = (CONTEXT_USER, CODE + 0x310, 0xdead), 0xffffffff81000010
    calls = out.words(2, CODE + 0x220, CODE + 0x300, 0, CODE + 0x120, CODE + 0x200, 0)
    out.sample(CODE + 0x310, SECOND, out.words(3, *user) + calls)
    out.sample(kernel_ip, 2 * SECOND, out.words(5, CONTEXT_KERNEL, kernel_ip, *user) + calls, KERNEL)


def unknown(out: Recording) -> None:
    plain(out)
    out.records[3:3] = [out.record(55, bytes(16)), out.record(200, bytes(24))]
    out.features[100] = b"from the future!"


def compressed(out: Recording, kind: int) -> None:
    """Frames end inside records, and COMPRESSED records end inside frames."""
    plain(out, 200)
    data = b"".join(out.records)
    packed = b"".join(subprocess.run(["zstd", "-c"], input=data[at:at + 1001], check=True,
                                     stdout=subprocess.PIPE).stdout for at in range(0, len(data), 1001))
    pieces = [packed[at:at + 61] for at in range(0, len(packed), 61)]
    out.records = [out.record(kind, out.words(len(piece)) + piece + bytes(-len(piece) % 8) if kind == ZSTD2 else piece)
                   for piece in pieces]


def two_rings(out: Recording) -> None:
    """Each round has one CPU's odd seconds and then another's even ones."""
    out.start_process()
    for base in range(0, 1000, 100):
        for second in (*range(base + 1, base + 101, 2), *range(base + 2, base + 101, 2)):
            out.sample(CODE, second * SECOND)
        out.end_round()


def latecomers(out: Recording) -> None:
    two_rings(out)
    out.sample(CODE, SECOND // 2)
    out.sample(CODE, SECOND // 4)


def generated_kernel_code(out: Recording) -> None:
    start = 0xffffffffc0001000
    out.start_process()
    out.add(KSYMBOL, out.pack("QIHH", start, 0x40, 1, 0), b"bpf_prog_0123_filter", SECOND, 0)
    out.sample(start + 4, 2 * SECOND, misc=KERNEL)
    out.add(KSYMBOL, out.pack("QIHH", start, 0x40, 1, 1), b"bpf_prog_0123_filter", 3 * SECOND, 0)
    out.sample(start + 4, 4 * SECOND, misc=KERNEL)


def ids_in_records(out: Recording) -> None:
    """One library is sampled, one only calls it, and one is only mapped."""
    out.sample_type |= CALLCHAIN
    out.flags.append(BUILD_ID)
    for index, name in enumerate((b"/crafted/leaf", b"/crafted/caller", b"/crafted/idle")):
        body = out.pack("IIQQQB3x", PID, PID, CODE + index * 0x1000, 0x1000, 0, 20) + bytes([0x11 * (index + 1)] * 20)
        out.add(MMAP2, body + out.pack("II", 5, 2), name, misc=USER | MISC_BUILD_ID)
    out.sample(CODE + 1, SECOND, out.words(3, CONTEXT_USER, CODE + 1, CODE + 0x1010))


def lost(out: Recording) -> None:
    plain(out)
    out.add(LOST, out.words(EVENT_ID, 9), time=4 * SECOND, misc=0)


def control_characters(out: Recording) -> None:
    out.start_process(b"a\x1b[2J\nb", b"/crafted/\x1b]0;x\x07\r")
    out.sample(CODE, SECOND)


def shuffled(out: Recording) -> None:
    """Seeded random stacks, in a process that keeps changing its name and its maps."""
    chance = random.Random(next(option for option in out.options if option.startswith("seed=")))
    out.sample_type |= CALLCHAIN
    out.start_process()
    for index in range(6000):
        time = SECOND + index * 1000 + chance.randrange(20000)
        if chance.random() < 0.01:
            out.add(COMM, out.pack("II", PID, PID), b"name-%d" % chance.randrange(5), time)
        if chance.random() < 0.01:
            place = out.pack("IIQQQ", PID, PID, CODE + 0x100 * chance.randrange(16), 0x100 * chance.randint(1, 4), 0)
            out.add(MMAP, place, b"/crafted/lib-%d" % chance.randrange(5), time)
        chain = [CODE + 0x80 * chance.randrange(40) + 1 for _ in range(chance.randint(1, 9))]
        out.sample(chain[0], time, out.words(len(chain) + 1, CONTEXT_USER, *chain))
        if index % 500 == 499:
            out.end_round()


def rename_now_and_then(out: Recording, chance: random.Random, odds: float, time: int, comm: str,
                        libraries: list[str]) -> str:
    """May rename the thread, and map another library over a part of the code. Returns the thread's name."""
    if chance.random() < odds:
        comm = f"name-{chance.randrange(3)}"
        out.add(COMM, out.pack("II", PID, PID), comm.encode(), time)
    if chance.random() < odds:
        part = chance.randrange(16)
        libraries[part] = f"lib-{chance.randrange(5)}"
        place = out.pack("IIQQQ", PID, PID, CODE + 0x100 * part, 0x100, 0)
        out.add(MMAP, place, f"/crafted/{libraries[part]}".encode(), time)
    return comm


def repeating(out: Recording) -> None:
    """A few chains of callers over and over, whose code and thread get other names now and then. Prints the stacks."""
    chance = random.Random(1)
    out.sample_type |= CALLCHAIN
    out.start_process()
    comm, libraries = "demo", ["demo"] * 16
    callers = [[chance.randrange(16) for _ in range(length % 7)] for length in range(20)]
    for time in range(SECOND, SECOND + 40000):
        comm = rename_now_and_then(out, chance, 0.001, time, comm, libraries)
        parts = [chance.randrange(16), *chance.choice(callers)]
        chain = [CODE + 0x100 * part + 0x10 for part in parts]
        out.sample(chain[0], time, out.words(len(chain) + 1, CONTEXT_USER, *chain), period=1)
        print(comm, *(f"[{libraries[part]}]" for part in reversed(parts)), sep=";")


def wandering(out: Recording) -> None:
    """A deep stack that grows and shrinks, while maps and names change. Some chains end in garbage, some are in the
    kernel, and some have the kernel's greatest length. Prints the stacks."""
    chance = random.Random(2)
    out.sample_type |= CALLCHAIN
    out.start_process()
    comm, libraries, parts = "demo", ["demo"] * 16, [0]
    for time in range(SECOND, SECOND + 12000):
        comm = rename_now_and_then(out, chance, 0.002, time, comm, libraries)
        parts = [*chance.choices(range(16), k=chance.randint(1, 5)), *parts[chance.randint(1, 5):]][-126:]
        chain, names = [CODE + 0x100 * part + 0x10 for part in parts], [f"[{libraries[part]}]" for part in parts]
        words, misc, oddity = [CONTEXT_USER, *chain], USER, chance.randrange(30)
        if oddity == 0:
            kept = chance.randint(1, len(chain))
            words, names = [*words[:kept + 1], 2**64 - 1, *words[kept + 1:]], names[:kept]
        elif oddity == 1 and len(chain) < 126:
            words, names, misc = [CONTEXT_KERNEL, 2**64 - 2**31, *words], ["[unknown]", *names], KERNEL
        elif oddity == 2:
            words, names = (words + [words[-1]] * 127)[:128], [*(names + [names[-1]] * 127)[:127], "[cut stack]"]
        out.sample(words[1], time, out.words(len(words), *words), misc, period=1)
        print(comm, *reversed(names), sep=";")


def remapping(out: Recording) -> None:
    """Thousands of libraries come and go between the samples, and some places change all the time. Prints the stacks."""
    chance = random.Random(4)
    out.sample_type |= CALLCHAIN
    out.start_process()
    libraries: dict[int, str] = {}
    for time in range(SECOND, SECOND + 60000, 2):
        page, pages = 0x1000 + chance.randrange(chance.choice((4, 5000, 5000))), 1 if time % 500 else 40
        name = f"lib{chance.randrange(9000)}.so"
        out.add(MMAP, out.pack("IIQQQ", PID, PID, page << 12, pages << 12, 0), f"/crafted/{name}".encode(), time)
        libraries.update(dict.fromkeys(range(page, page + pages), name))
        places = [page, 0x1000 + chance.randrange(4), 0x1000 + chance.randrange(5000)]
        chain = [(place << 12) + 0x10 for place in places]
        out.sample(chain[0], time + 1, out.words(4, CONTEXT_USER, *chain), period=1)
        print("demo", *(f"[{libraries.get(place, 'unknown')}]" for place in reversed(places)), sep=";")
        if time % 4000 == 0:
            out.end_round()


def execs(out: Recording) -> None:
    """A thread's samples in a row, in which the first one in user mode ends an exec. Prints the stacks."""
    chance = random.Random(5)
    out.sample_type |= CALLCHAIN
    out.start_process(path=b"/crafted/p0")
    time = SECOND
    for turn in range(1, 60):
        old, new = (CODE + 0x1000 * number for number in (turn - 1, turn))
        out.add(COMM, out.pack("II", PID, PID), b"demo", time := time + 1, USER | COMM_EXEC)
        out.add(MMAP, out.pack("IIQQQ", PID, PID, new, 0x1000, 0), b"/crafted/p%d" % turn, time := time + 1)
        leaving = chance.randrange(900)
        for index in range(leaving + chance.randint(1, 900)):
            is_user = index == leaving or (index > leaving and chance.random() < 0.5)
            kernel = [] if is_user else [CONTEXT_KERNEL, 2**64 - 2**31]
            words = [*kernel, CONTEXT_USER, new + 0x10, old + 0x10]
            out.sample(words[1], time := time + 1, out.words(len(words), *words), USER if is_user else KERNEL, period=1)
            names = [f"[p{turn - 1}]" if index < leaving else "[unknown]", f"[p{turn}]", "[unknown]"]
            print("demo", *names[:3 - is_user], sep=";")


def decoys(out: Recording, dumps: bool = False) -> None:
    """Megabytes of samples from two rings. Some are huge, and their payloads are full of what looks like samples.
    Prints each one's number, which is its period, in the order of time."""
    chance = random.Random(3)
    out.sample_type |= RAW | (STACK_USER if dumps else 0)
    out.start_process()
    no_dump, count = out.words(0) if dumps else b"", 0
    for _ in range(200):
        numbers = range(count + 1, (count := count + chance.randint(1, 150)) + 1)
        for number in sorted(numbers, key=lambda number: number // 40 % 2):
            decoy = out.record(SAMPLE, out.pack("QIIQQQ", CODE, PID, PID, SECOND + number, 0, 0) + no_dump, USER)
            payload = bytes(4) + decoy * (chance.randint(20, 1150) if chance.random() < 0.03 else 0)
            payload = payload[:max(4, len(payload) - len(no_dump))]
            out.sample(CODE + 0x10, SECOND + number, out.pack("I", len(payload)) + payload + no_dump, period=number)
        out.end_round()
    print(*range(1, count + 1), sep="\n")


def listed(out: Recording) -> None:
    """A sample for each decimal address on stdin, in the program ./listed."""
    out.add(MMAP, out.pack("IIQQQ", PID, PID, CODE, 0x100000, 0), os.path.abspath("listed").encode())
    for index, line in enumerate(sys.stdin):
        out.sample(int(line), SECOND + index, period=1)


def namesakes(out: Recording) -> None:
    """For each decimal address and name on stdin, a sample there in ./listed, and one in the kernel under that name.
    Thousands of other functions follow."""
    out.add(MMAP, out.pack("IIQQQ", PID, PID, CODE, 0x100000, 0), os.path.abspath("listed").encode())
    functions = [line.split() for line in sys.stdin]
    for index, (address, _) in enumerate(functions):
        out.sample(int(address), SECOND + index)
    for index, name in enumerate([*(name for _, name in functions), *(f"other{number}" for number in range(20000))]):
        start = 0xffffffffc0000000 + 64 * index
        out.add(KSYMBOL, out.pack("QIHH", start, 64, 1, 0), name.encode(), misc=0)
        out.sample(start, 2 * SECOND + index, misc=KERNEL)


def tall(out: Recording) -> None:
    """6,000 stacks of 100 frames that share none, each sampled twice, far apart and under three names."""
    out.sample_type |= CALLCHAIN
    out.start_process()
    for index in range(12000):
        if index % 500 == 0:
            out.add(COMM, out.pack("II", PID, PID), b"name-%d" % (index // 500 % 3), SECOND + index * 10**5)
        chain = [*range(CODE + 1, CODE + 99), CODE + 100 + index % 100, CODE + 200 + index % 6000 // 100]
        out.sample(chain[0], SECOND + index * 10**5 + 1, out.words(101, CONTEXT_USER, *chain))


def varied(out: Recording) -> None:
    """Thousands of distinct addresses and periods, and thousands of ties, in a binary and outside any."""
    chance = random.Random(1)
    out.start_process()
    for index in range(20000):
        ip = chance.choice([CODE + chance.randrange(1, 0x1000), 2 * CODE + chance.getrandbits(chance.randint(8, 46))])
        out.sample(ip, SECOND + index, period=chance.choice([7, chance.randint(1, 50000)]))


def generated_twice(out: Recording) -> None:
    """A process runs generated code, and again after an exec."""
    for turn in 1, 2:
        out.add(COMM, out.pack("II", PID, PID), b"demo", turn * SECOND, USER | COMM_EXEC)
        out.add(MMAP, out.pack("IIQQQ", PID, PID, CODE, 0x1000, 0), b"//anon", turn * SECOND)
        out.sample(CODE + 0x10 * turn, turn * SECOND + 1)


def from_zero(out: Recording) -> None:
    """A sample at address zero, then one at another that has no name."""
    out.start_process()
    out.sample(0, SECOND)
    out.sample(CODE + 0x10, SECOND + 1)


def places(out: Recording) -> None:
    """Four CPUs in two sockets, and a thread that changes its name, its cgroup and its cgroup namespace."""
    out.sample_type |= CPU | CGROUP
    siblings = out.pack("I", 2) + out.string("0-1") + out.string("2-3")
    out.features[7] = out.pack("II", 4, 4)
    out.features[13] = siblings + siblings + out.pack("8I", 0, 0, 1, 0, 0, 1, 1, 1)
    out.start_process()
    for step, (comm, cgroup, cpu, count) in enumerate(((b"pool-12/3", b"/web", 0, 8), (b"pool-7/40", b"/db/a", 2, 4),
                                                       (b"main", b"/db/b", 3, 2), (b"main", None, 1, 1)), 1):
        out.add(COMM, out.pack("II", PID, PID), comm, step * SECOND)
        if cgroup:
            out.add(19, out.words(step), cgroup, step * SECOND)
            out.add(16, out.pack("IIQ", PID, PID, 7) + bytes(96) + out.words(3, 0xf0 + step), time=step * SECOND)
        for index in range(count):
            body = out.pack("QIIQIIQQ", CODE + step, PID, PID, step * SECOND + 1 + index, cpu, 0, 1, step)
            out.records.append(out.record(SAMPLE, body, USER))


def history(out: Recording) -> None:
    """A call from 0x20, a jump from 0x110, and then three rounds of a loop that has two branches."""
    out.sample_type |= CALLCHAIN | BRANCH_STACK
    out.branch_type = 1 << 3 | 1
    out.start_process()
    branches = [(0x240, 0x200), (0x210, 0x230)] * 3 + [(0x110, 0x200), (0x20, 0x100)]
    words = [word for source, target in branches for word in (CODE + source, CODE + target, 0)]
    out.sample(CODE + 0x208, SECOND, out.words(3, CONTEXT_USER, CODE + 0x208, CODE + 0x25, len(branches), *words))


CASES: dict[str, Callable[[Recording], None]] = {
    "plain": plain,
    "every-field": every_field,
    "plain-weight": lambda out: every_field(out, WEIGHT),
    "deferred": deferred,
    "branch-calls": branch_calls,
    "unknown": unknown,
    "zstd": lambda out: compressed(out, ZSTD),
    "zstd2": lambda out: compressed(out, ZSTD2),
    "two-rings": two_rings,
    "latecomers": latecomers,
    "ksymbol": generated_kernel_code,
    "ids-in-records": ids_in_records,
    "lost": lost,
    "shuffled": shuffled,
    "repeating": repeating,
    "wandering": wandering,
    "remapping": remapping,
    "execs": execs,
    "decoys": decoys,
    "decoys-with-dumps": lambda out: decoys(out, True),
    "listed": listed,
    "namesakes": namesakes,
    "tall": tall,
    "varied": varied,
    "generated-twice": generated_twice,
    "from-zero": from_zero,
    "places": places,
    "history": history,
    "control-characters": control_characters,
}

if __name__ == "__main__":
    recording = Recording(sys.argv[3:])
    CASES[sys.argv[2]](recording)
    with open(sys.argv[1], "wb") as output:
        output.write(recording.contents())
