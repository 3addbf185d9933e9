"""Recordings with a chosen number of distinct stacks, maps, processes or symbols, and a sample for each."""

import importlib
import random
import struct
import sys
from pathlib import Path
from typing import Any, Callable, Sequence

sys.path.append(str(Path(__file__).resolve().parents[1] / "programs"))
craft = importlib.import_module("craft-recording")

FORK, EXIT, MISC_EXEC = 7, 4, 1 << 13
PAGE, FUNCTION_SIZE, FEW_FUNCTIONS, RECORDS_PER_ROUND = 0x1000, 16, 2000, 2000
FIRST_LIBRARY = 0x7f0000000000

# push %rbp; mov %rsp,%rbp; call the next function; add %rdi,%rax; pop %rbp; ret; two of int3
FUNCTION = bytes.fromhex("55 4889e5 e807000000 4801f8 5d c3 cccc")
AFTER_CALL = 9


def write_program(path: Path, functions: int) -> Path:
    """An ELF file whose code begins a page after craft.CODE."""
    names, symbols = bytearray(b"\0.text\0.symtab\0.strtab\0"), bytearray(24)
    for index in range(functions):
        symbols += struct.pack("<IBBHQQ", len(names), 0x12, 0, 1, address_of(index) - AFTER_CALL, FUNCTION_SIZE)
        names += b"function_%08x\0" % (index * 2654435761 % 2**32)
    code = FUNCTION * functions
    names += bytes(-len(names) % 8)
    symbols_at = PAGE + len(code)
    names_at = symbols_at + len(symbols)
    head = b"\x7fELF\2\1\1".ljust(16, b"\0")
    head += struct.pack("<HHIQQQI6H", 2, 62, 1, craft.CODE + PAGE, 64, names_at + len(names), 0, 64, 56, 1, 64, 4, 3)
    head += struct.pack("<II6Q", 1, 5, 0, craft.CODE, craft.CODE, symbols_at, symbols_at, PAGE)
    section = struct.Struct("<IIQQQQIIQQ").pack
    sections = [
        bytes(64),
        section(1, 1, 6, craft.CODE + PAGE, PAGE, len(code), 0, 0, 16, 0),
        section(7, 2, 0, 0, symbols_at, len(symbols), 3, 1, 8, 24),
        section(15, 3, 0, 0, names_at, len(names), 0, 0, 1, 0),
    ]
    path.write_bytes(b"".join([head.ljust(PAGE, b"\0"), code, symbols, names, *sections]))
    return path


def address_of(function: int) -> int:
    return int(craft.CODE + PAGE + function * FUNCTION_SIZE + AFTER_CALL)


class Writer:
    def __init__(self, program: Path) -> None:
        self.out: Any = craft.Recording([])
        self.out.sample_type |= craft.CALLCHAIN
        self.program, self.time, self.chance = program, craft.SECOND, random.Random(1)
        self.run_program(craft.PID, b"crafted")

    def tick(self) -> int:
        self.time += 100_000
        if len(self.out.records) % RECORDS_PER_ROUND == 0:
            self.out.end_round()
        return int(self.time)

    def map(self, pid: int, start: int, size: int, path: bytes) -> None:
        self.out.add(craft.MMAP, struct.pack("<IIQQQ", pid, pid, start, size, 0), path, self.tick())

    def run_program(self, pid: int, name: bytes) -> None:
        self.out.add(craft.COMM, struct.pack("<II", pid, pid), name, self.tick(), craft.USER | MISC_EXEC)
        self.map(pid, craft.CODE, self.program.stat().st_size, bytes(self.program))

    def task(self, kind: int, pid: int) -> None:
        self.out.add(kind, struct.pack("<4IQ", pid, craft.PID, pid, craft.PID, self.time), time=self.tick())

    def sample(self, pid: int, chain: Sequence[int]) -> None:
        body = struct.pack(
            f"<QII{4 + len(chain)}Q", chain[0], pid, pid, self.tick(), 1000, len(chain) + 1, craft.CONTEXT_USER, *chain
        )
        self.out.records.append(self.out.record(craft.SAMPLE, body, craft.USER))


def stacks(writer: Writer, count: int) -> None:
    """Stacks share their outer frames, as a program's do, and have five of their own."""
    shifts = [0, 0, 0, 0, 0, 3, 6, 9, 12, 15]
    for number in writer.chance.sample(range(count), count):
        functions = (level * 200 + (number >> shift) % 199 for level, shift in enumerate(shifts))
        writer.sample(craft.PID, [address_of(function) for function in functions])


def maps(writer: Writer, count: int) -> None:
    """The process keeps loading the program again, among generated code and libraries that are gone."""
    starts = [FIRST_LIBRARY + 4 * PAGE * place for place in writer.chance.sample(range(count), count)]
    for index, start in enumerate(starts):
        path = (bytes(writer.program), b"//anon", b"/crafted/lib%d.so" % index)[index % 3]
        writer.map(craft.PID, start, 2 * PAGE, path)
        caller = starts[writer.chance.randint(0, index)]
        writer.sample(craft.PID, [start + PAGE + AFTER_CALL, caller + PAGE + AFTER_CALL, address_of(0)])


def processes(writer: Writer, count: int) -> None:
    """Each has a name of its own, and every other one generates code."""
    for pid in range(craft.PID + 1, craft.PID + 1 + count):
        writer.task(FORK, pid)
        writer.run_program(pid, b"job-%d" % pid)
        if pid % 2:
            writer.map(pid, FIRST_LIBRARY, PAGE, b"//anon")
        writer.sample(pid, [FIRST_LIBRARY if pid % 2 else address_of(pid % FEW_FUNCTIONS), address_of(0)])
        writer.task(EXIT, pid)


def symbols(writer: Writer, count: int) -> None:
    for function in writer.chance.sample(range(count), count):
        writer.sample(craft.PID, [address_of(function), address_of(0)])


Shape = Callable[[Writer, int], None]


def write(folder: Path, shape: Shape, count: int) -> Path:
    name = f"{shape.__name__}-{count}"
    writer = Writer(write_program(folder / name, count if shape is symbols else FEW_FUNCTIONS))
    shape(writer, count)
    path = folder / f"{name}.data"
    path.write_bytes(writer.out.contents())
    return path
