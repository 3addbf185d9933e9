#!/usr/bin/env python3
"""craft-accesses.py OUTPUT BINARY CASE [stacks]: writes memory samples in shared-counters.c, on 4 CPUs in 2 nodes.

The data sources are those of the kernel's drivers: arch/x86/events/intel/ds.c and amd/ibs.c.
"""

import importlib
import subprocess
import sys

craft = importlib.import_module("craft-recording")
MAP_SHARED, MAP_PRIVATE, CPU_COUNTS, NUMA_TOPOLOGY, MEMORY_TOPOLOGY = 1, 2, 7, 14, 22
HEAP, BLOCK = 0x7f0000000000, 1 << 27


def source(op: int, bits: int, number: int = 15, snoop: int = 2, remote: int = 0, more: int = 0) -> int:
    """With a hit in the first two levels of the TLB."""
    return op | bits << 5 | snoop << 19 | 0x1a << 26 | number << 33 | remote << 37 | 1 << 40 | more


LOAD, STORE, HIT, MISS, HITM = 2, 4, 2, 4, 16
L1, FILL_BUFFER, L2, L3, RAM = (source(LOAD, HIT | bit, number) for bit, number in
                                ((8, 1), (16, 12), (32, 2), (64, 3), (128, 13)))
LOCAL_HITM, REMOTE_HITM = source(LOAD, HIT | 64, 3, HITM), source(LOAD, HIT | 0x400, 11, HITM)
REMOTE_HIT, REMOTE_RAM = source(LOAD, HIT | 0x400, 11, 4), source(LOAD, HIT | 0x100, 13, 2 | 8, 1)
STORE_HIT, STORE_MISS, STORE_UNKNOWN = source(STORE, HIT | 8, 1, 1), source(STORE, MISS | 8, 1, 1), source(STORE, 1)
LOCKED, BLOCKED, PEER = 2 << 24, 2 << 40, 2 << 38


class Accesses:
    def __init__(self, binary: str, has_stacks: bool) -> None:
        listing = subprocess.run(["nm", "--defined-only", binary], check=True, capture_output=True, text=True).stdout
        self.at = {line.split()[2]: int(line.split()[0], 16) for line in listing.splitlines()}
        self.out = out = craft.Recording([])
        self.time = craft.SECOND
        out.sample_type |= (craft.ADDR | craft.CPU | craft.WEIGHT_STRUCT | craft.DATA_SRC | craft.PHYS_ADDR |
                            craft.DATA_PAGE_SIZE | craft.CALLCHAIN * has_stacks)
        out.features[CPU_COUNTS] = out.pack("II", 4, 4)
        out.features[NUMA_TOPOLOGY] = out.pack("I", 2) + b"".join(
            out.pack("IQQ", node, 1024, 512) + out.string(cpus) for node, cpus in enumerate(("0-1", "2-3")))
        out.features[MEMORY_TOPOLOGY] = out.words(1, BLOCK, 2, 0, 1, 1, 0b01, 1, 2, 2, 0b10)
        segments = subprocess.run(["readelf", "-lW", binary], check=True, capture_output=True, text=True).stdout
        for pid, shared in ((100, 0x7e0000000000), (200, 0x7d0000000000)):
            out.add(craft.COMM, out.pack("II", pid, pid), b"counters")
            for words in (line.split() for line in segments.splitlines() if "LOAD" in line):
                self.map(pid, int(words[2], 16), int(words[5], 16), int(words[1], 16), binary, 5 if "E" in words else 3)
            self.map(pid, HEAP, 0x10000, HEAP, "//anon")
            self.map(pid, shared, 0x1000, 0, "/dev/shm/table", flags=MAP_SHARED)

    def map(self, pid: int, start: int, size: int, offset: int, path: str, prot: int = 3,
            flags: int = MAP_PRIVATE) -> None:
        inode = 7 * (flags == MAP_SHARED)
        body = self.out.pack("IIQQQIIQQII", pid, pid, start, size, offset, 0, inode, inode, 0, prot, flags)
        self.out.add(craft.MMAP2, body, path.encode())

    def add(self, count: int, address: int, data_source: int, weight: int = 0, cpu: int = 0, pid: int = 100,
            caller: str = "first_caller") -> None:
        """Each CPU runs a thread of its own. The counters lie on node 1, and all else on node 0."""
        out, ip = self.out, self.at["write_counter" if data_source & STORE else "read_counter"]
        physical = address and address % BLOCK + BLOCK * (address < 2**32)
        for _ in range(count):
            self.time += 1000
            body = out.pack("QIIQQIIQ", ip, pid, pid + cpu, self.time, address, cpu, 0, 1000)
            if out.sample_type & craft.CALLCHAIN:
                body += out.words(4, craft.CONTEXT_USER, ip, self.at[caller] + 6, self.at["main"] + 10)
            body += out.words(weight | (weight + 5) << 32 | 3 << 48, data_source, physical, 4096)
            out.records.append(out.record(craft.SAMPLE, body, craft.USER))


def false_sharing(out: Accesses) -> None:
    """CPUs 1 and 2 read one counter while CPU 0 writes its neighbour. Two lines of the heap are contended less."""
    reads, writes = out.at["counters"], out.at["counters"] + 8
    out.add(60, reads, LOCAL_HITM, 100, cpu=1)
    out.add(20, reads, REMOTE_HITM, 300, cpu=2, caller="second_caller")
    out.add(10, reads, L1, 8, cpu=1)
    out.add(4, reads, FILL_BUFFER | LOCKED, 50, cpu=2)
    out.add(30, writes, STORE_HIT)
    out.add(9, writes, STORE_MISS)
    out.add(1, writes, STORE_UNKNOWN)
    out.add(15, HEAP + 0x10, LOCAL_HITM | BLOCKED, 120, cpu=3)
    out.add(5, HEAP + 0x58, REMOTE_HITM, 400, cpu=3)
    for index, data_source in enumerate((L1, L2, L3, RAM, REMOTE_HIT, REMOTE_RAM)):
        out.add(index + 1, HEAP + 0x1000 + 0x100 * index, data_source, 10 * (index + 1))
        out.add(1, HEAP + 0x18, data_source, 20)
    out.add(2, 0, L1, 7)
    out.add(3, 0, STORE_HIT)
    out.add(2, HEAP + 0x2000, source(1, 1))


def processes(out: Accesses) -> None:
    """Two processes share a file at different addresses, and each has a heap and counters of its own."""
    out.add(8, 0x7e0000000040, LOCAL_HITM, 100)
    out.add(7, 0x7d0000000048, LOCAL_HITM, 100, cpu=1, pid=200)
    for pid in (100, 200):
        out.add(pid // 100, HEAP, LOCAL_HITM, 100, pid=pid)
        out.add(2 + pid // 100, out.at["counters"], LOCAL_HITM, 100, pid=pid)


def drivers(out: Accesses) -> None:
    """One line, with 1, 2, 4... loads: Skylake's remote HITM and forward, Zen 2's and Zen 4's HITM, and Arm's peers."""
    for index, data_source in enumerate((
            source(LOAD, HIT, 11, HITM, 1), source(LOAD, HIT, 11, 0, 1, 1 << 38),
            source(LOAD, HIT | 64 | 0x400, 11, HITM, 0, 1 << 43), source(LOAD, HIT | 0x800, 11, HITM, 1, 2 << 43),
            source(LOAD, HIT | 32, 2, 0, 0, PEER), source(LOAD, HIT | 0x400, 11, 0, 1, PEER))):
        out.add(1 << index, HEAP, data_source, 100)


def long_tail(out: Accesses) -> None:
    out.add(3000, HEAP, LOCAL_HITM, 100)
    for index in range(1, 100):
        out.add(1, HEAP + 64 * index, LOCAL_HITM, 100, cpu=index % 4)


if __name__ == "__main__":
    accesses = Accesses(sys.argv[2], "stacks" in sys.argv[4:])
    {"false-sharing": false_sharing, "processes": processes, "drivers": drivers, "long-tail": long_tail}[sys.argv[3]](accesses)
    with open(sys.argv[1], "wb") as output:
        output.write(accesses.out.contents())
