"""derive-seeds.py RECORDING...: writes seeds of their tracing data and formats, and stacks for programs/."""

import random
import re
import struct
import sys
from pathlib import Path

# As in binaries.c.
CODE, STACK, REGISTER_COUNT, PROGRAM_COUNTERS = 0x1000, 0x100, 33, (8, 32)
USER_CONTEXT = 2**64 - 512


def write_formats(name: str, recording: bytes) -> None:
    container = recording.find(b"\x17\x08Dtracing")
    Path("seeds/tracing-data", name).write_bytes(recording[container:container + 4096])
    for found in re.finditer(rb"name: (\w+)\nID: .*?\nprint fmt: .*?\n", recording, re.DOTALL):
        payload = bytes(random.choices(range(4), k=127))
        Path("seeds/tracing-data", found[1].decode()).write_bytes(found[0] + b"\0" + payload)


def write_stacks(choice: int, size: int) -> None:
    for number in range(8):
        registers = [STACK + 16 * random.randrange(3) for _ in range(REGISTER_COUNT)]
        stack = [CODE + random.randrange(size) if place % 2 else STACK + 8 * place + 16 for place in range(64)]
        for register in PROGRAM_COUNTERS:
            registers[register] = stack[-1]
        words = [choice | 4 << 8, *registers, USER_CONTEXT, stack[-1], stack[1], stack[3], *stack]
        Path(f"seeds/unwind/{choice}-{number}").write_bytes(struct.pack(f"<{len(words)}Q", *words))


random.seed(1)
for path in map(Path, sys.argv[1:]):
    if path.exists():
        write_formats(path.name, path.read_bytes())
for index, program in enumerate(sorted(Path("programs").iterdir())):
    write_stacks(index, program.stat().st_size // 3)
