#!/usr/bin/env python3
"""craft-schedule.py [old] [uncounted] [stacks=TEXT] <STORY >RECORDING: a schedule with exact times, as a pipe.

A story has a line for each event: MILLISECONDS CPU TASK EVENT ARGUMENT..., where a task is NAME/TID or `idle`.

  switch STATE NEXT    waking TASK    wakeup TASK    irq-waking TASK    migrate TASK FROM TO    runtime MILLISECONDS
  fork TASK            idle STATE     frequency KHZ  enter FD           exit RESULT (of a read)
  SYSTEM:NAME VALUE... (each field of that event, as listed in EVENTS)
  comm                 (the task takes the name that the line gives it)
  end                  (an EXIT record)
  round                (a FINISHED_ROUND record)
  schedstat COUNT      (a reading of the CPU and its domain, in which each counter has that value)

Time starts at 100 s, and `never` is the largest time. There are four CPUs, or as many as the story uses.
With `old`, task states have the bits of Linux 3.10. With `stacks`, the events that have TEXT in their names have
empty call chains. With `uncounted`, it does not say how many CPUs there are.
"""

import struct
import sys

TID, TIME, CALLCHAIN, CPU, RAW, IDENTIFIER = 2, 4, 32, 128, 1024, 65536
COMM, EXIT, FORK, SAMPLE, ATTR, TRACING_DATA, FEATURE = 3, 4, 7, 9, 64, 66, 80
CPU_COUNTS, TOPOLOGY, DOMAINS, SAMPLE_ID_ALL, HARD_INTERRUPT = 7, 13, 32, 1 << 18, 8
LETTERS = "SDTtZXxKW" if "old" in sys.argv else "SDTtXZPI"
PREEMPTED = 1 << len(LETTERS)

PAGE_FIELDS = (("u64 timestamp", 0, 8), ("local_t commit", 8, 8), ("int overwrite", 8, 1), ("char data", 16, 4080))
PAGE = "".join(f"\tfield: {name};\toffset:{at};\tsize:{size};\tsigned:0;\n" for name, at, size in PAGE_FIELDS).encode()

COMMON = "common_type:H common_flags:B common_preempt_count:B common_pid:i"
WAKEUP = "comm:16s pid:i prio:i"
LOCK = "name:16s lockdep_addr:Q"
EVENTS = {
    "sched:sched_switch": "prev_comm:16s prev_pid:i prev_prio:i prev_state:q next_comm:16s next_pid:i next_prio:i",
    "sched:sched_waking": WAKEUP,
    "sched:sched_wakeup": WAKEUP,
    "sched:sched_migrate_task": WAKEUP + " orig_cpu:i dest_cpu:i",
    "sched:sched_stat_runtime": "comm:16s pid:i runtime:q",
    "power:cpu_idle": "state:i cpu_id:i",
    "power:cpu_frequency": "state:i cpu_id:i",
    "syscalls:sys_enter_read": "fd:q",
    "syscalls:sys_exit_read": "ret:q",
    "lock:lock_acquire": "flags:I " + LOCK,
    "lock:lock_contended": LOCK,
    "lock:lock_acquired": LOCK,
    "lock:lock_release": LOCK,
    "irq:irq_handler_entry": "irq:i name:16s",
    "irq:irq_handler_exit": "irq:i ret:i",
    "irq:softirq_raise": "vec:I",
    "irq:softirq_entry": "vec:I",
    "irq:softirq_exit": "vec:I",
    "workqueue:workqueue_activate_work": "work:Q",
    "workqueue:workqueue_execute_start": "work:Q function:Q",
    "workqueue:workqueue_execute_end": "work:Q function:Q",
    "kmem:kmalloc": "call_site:Q ptr:Q bytes_req:Q bytes_alloc:Q",
    "kmem:kfree": "call_site:Q ptr:Q",
}
NUMBERS = {name: number for number, name in enumerate(EVENTS, 1)}


def fields(name: str) -> list[list[str]]:
    return [field.split(":") for field in f"{COMMON} {EVENTS[name]}".split()]


def has_stacks(name: str) -> bool:
    return any(word.startswith("stacks=") and word.removeprefix("stacks=") in name for word in sys.argv)


def describe(name: str) -> bytes:
    text, offset = f"name: {name.split(':')[1]}\nID: {NUMBERS[name]}\nformat:\n", 0
    for index, (field, code) in enumerate(fields(name)):
        size, declaration = struct.calcsize(code), f"char {field}[16]" if code == "16s" else f"int {field}"
        text += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{int(code in 'iq')};\n"
        text += "\n" if index == 3 else ""
        offset += size
    flags = ", ".join(f'{{ {1 << bit}, "{letter}" }}' for bit, letter in enumerate(LETTERS))
    state = f"REC->prev_state & {PREEMPTED - 1}"
    switch = f'"prev_comm=%s prev_state=%s", REC->prev_comm, {state} ? __print_flags({state}, "|", {flags}) : "R"'
    softirq = '"vec=%u [action=%s]", REC->vec, __print_symbolic(REC->vec, { 1, "TIMER" }, { 3, "NET_RX" }, { 9, "RCU" })'
    shown = switch if name.endswith("switch") else softirq if "softirq" in name else '"crafted"'
    return f"{text}\nprint fmt: {shown}\n".encode()


def sized(text: bytes) -> bytes:
    return struct.pack("<Q", len(text)) + text


def padded(body: bytes) -> bytes:
    return body + bytes(-len(body) % 8)


def record(kind: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, 1, 8 + len(padded(body))) + padded(body)


def lists(*items: bytes) -> bytes:
    return struct.pack("<I", len(items)) + b"".join(struct.pack("<I64s", 64, item) for item in items)


def header(names: list[str]) -> bytes:
    formats = b"\x17\x08Dtracing0.6\0" + struct.pack("<BBI", 0, 8, 4096)
    formats += b"header_page\0" + sized(PAGE) + b"header_event\0" + sized(b"\n") + struct.pack("<II", 0, len(names))
    parts = [b"PERFILE2", struct.pack("<Q", 16)]
    for name in names:
        number = NUMBERS[name]
        formats += name.split(":")[0].encode() + b"\0" + struct.pack("<I", 1) + sized(describe(name))
        sample_type = TID | TIME | CPU | RAW | IDENTIFIER | CALLCHAIN * has_stacks(name)
        attr = struct.pack("<IIQQQQQ", 2, 128, number, 1, sample_type, 0, SAMPLE_ID_ALL)
        parts.append(record(ATTR, attr.ljust(128, b"\0") + struct.pack("<Q", number)))
    formats = padded(formats + bytes(16))
    cpus = max([4] + [int(line[1]) + 1 for line in story])
    parts += [record(FEATURE, struct.pack("<QII", CPU_COUNTS, cpus, cpus))] * ("uncounted" not in sys.argv)
    places = struct.pack("<8I", 0, 0, 1, 0, 0, 0, 1, 0) + lists(b"0-3") + bytes(16)
    parts.append(record(FEATURE, struct.pack("<Q", TOPOLOGY) + lists(b"0-3") + lists(b"0,2", b"1,3") + places))
    domain = struct.pack("<Q5I", DOMAINS, 17, 1, 0, 1, 0) + lists(b"a domain", b"f", b"0-3")[4:]
    parts += [record(FEATURE, domain)] * any("schedstat" in line for line in story)
    return b"".join(parts) + record(TRACING_DATA, struct.pack("<I", len(formats))) + formats


def task(word: str) -> tuple[bytes, int]:
    name, tid = ("swapper/0" if word == "idle" else word).rsplit("/", 1)
    return name.encode().decode("unicode_escape").encode("latin-1"), int(tid)


def nanoseconds(milliseconds: str) -> int:
    return round(float(milliseconds) * 1e6)


def payload(cpu: int, current: str, event: str, words: list[str]) -> tuple[str, tuple[bytes | int, ...]]:
    if event in EVENTS:
        return event, tuple(int(word, 0) if word[0].isdigit() else word.encode() for word in words)
    if event == "switch":
        state = {"R": 0, "R+": PREEMPTED}[words[0]] if words[0][0] == "R" else 1 << LETTERS.index(words[0])
        return "sched:sched_switch", (*task(current), 120, state, *task(words[1]), 120)
    if event in ("waking", "irq-waking", "wakeup"):
        return "sched:sched_" + event.removeprefix("irq-"), (*task(words[0]), 120)
    if event == "migrate":
        return "sched:sched_migrate_task", (*task(words[0]), 120, int(words[1]), int(words[2]))
    if event == "runtime":
        return "sched:sched_stat_runtime", (*task(current), nanoseconds(words[0]))
    if event in ("idle", "frequency"):
        return f"power:cpu_{event}", (int(words[0]), cpu)
    return f"syscalls:sys_{event}_read", (int(words[0]),)


def encode(milliseconds: str, cpu: str, current: str, event: str, *words: str) -> bytes:
    time = 2**64 - 1 if milliseconds == "never" else 100 * 10**9 + nanoseconds(milliseconds)
    tid = task(current)[1]
    place = struct.pack("<IIQII", tid, tid, time, int(cpu), 0)
    if event == "schedstat":
        head, count = struct.pack("<QIHH", time // 10**6, int(cpu), 17, 0), int(words[0])
        return record(85, head + struct.pack("<6I3Q", *[count] * 9)) + record(86, head + struct.pack("<45I", *[count] * 45))
    if event == "round":
        return record(68, b"")
    if event in ("fork", "end"):
        subject = task(words[0])[1] if words else tid
        ids = struct.pack("<IIIIQ", subject, tid, subject, tid, time)
        return record(FORK if words else EXIT, ids + place + struct.pack("<Q", NUMBERS["sched:sched_switch"]))
    if event == "comm":
        named = padded(struct.pack("<II", tid, tid) + task(current)[0] + b"\0")
        return record(COMM, named + place + struct.pack("<Q", NUMBERS[min(used)]))
    name, values = payload(int(cpu), current, event, list(words))
    layout = "<" + "".join(code for _, code in fields(name))
    raw = struct.pack(layout, NUMBERS[name], HARD_INTERRUPT if event == "irq-waking" else 0, 0, tid, *values)
    raw += bytes(-(len(raw) + 4) % 8)
    return record(SAMPLE, struct.pack("<Q", NUMBERS[name]) + place + bytes(8 * has_stacks(name)) + struct.pack("<I", len(raw)) + raw)


story = [line.split() for line in sys.stdin if line.strip()]
samples = [line for line in story if line[3] not in ("comm", "fork", "end", "round", "schedstat")]
used = {payload(0, current, event, words)[0] for _, _, current, event, *words in samples}
sys.stdout.buffer.write(header(sorted(used) or ["sched:sched_switch"]) + b"".join(encode(*line) for line in story))
