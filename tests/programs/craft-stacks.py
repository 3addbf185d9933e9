#!/usr/bin/env python3
r"""craft-stacks.py OUTPUT <LINES: a recording of exactly these stacks, with a period of 1000 for each sample.

A line is "SECOND SAMPLES TID THREAD|OUTER|...|INNER", and \xNN stands for a byte. The functions are code that the
kernel generated, because a recording holds the names of those. In a stack, "..." comes first if it is cut, "?" has no
name, and "^NAME" comes last for a sampled function that the chain lacks. The line "lost N" loses that many samples.
"""

import importlib
import sys

craft = importlib.import_module("craft-recording")
FIRST_FUNCTION, FUNCTION_SIZE = 0xffffffffc0000000, 0x100

out = craft.Recording([])
out.sample_type |= craft.CALLCHAIN
lines = sys.stdin.buffer.readlines()
no_dump = b""
if any(b"|...|" in line for line in lines):
    out.sample_type |= craft.STACK_USER
    no_dump = out.words(0)
addresses: dict[bytes, int] = {b"?": FIRST_FUNCTION - FUNCTION_SIZE}
threads: set[int] = set()
for line in lines:
    if line.startswith(b"lost "):
        out.add(craft.LOST, out.words(craft.EVENT_ID, int(line[5:])), misc=0)
        continue
    second, samples, tid, stack = line.rstrip(b"\n").split(b" ", 3)
    thread, *names = (name.decode("unicode_escape").encode("latin-1") for name in stack.split(b"|"))
    mark = [craft.CONTEXT_USER] if names[0] == b"..." else []
    skid = names[-1].startswith(b"^")
    names = [*names[len(mark):-1], names[-1][skid:]]
    if int(tid) not in threads:
        threads.add(int(tid))
        out.add(craft.COMM, out.pack("II", craft.PID, int(tid)), thread)
    for name in names:
        if name not in addresses:
            addresses[name] = FIRST_FUNCTION + len(addresses) * FUNCTION_SIZE
            out.add(craft.KSYMBOL, out.pack("QIHH", addresses[name], FUNCTION_SIZE, 1, 0), name, misc=craft.KERNEL)
    chain = [addresses[name] + 8 for name in reversed(names)]
    body = out.pack("QIIQQ", chain[0], craft.PID, int(tid), int(float(second) * craft.SECOND), 1000)
    chain = [craft.CONTEXT_KERNEL, *chain[skid:], *mark]
    body += out.words(len(chain), *chain) + no_dump
    out.records += [out.record(craft.SAMPLE, body, craft.KERNEL)] * int(samples)
with open(sys.argv[1], "wb") as output:
    output.write(out.contents())
