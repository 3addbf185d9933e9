#!/usr/bin/env python3
"""random-schedule.py SEED CPUS TASKS STEPS MESS: a story for craft-schedule.py, in rounds as a recorder writes them.

In one of MESS steps a task is born, ends or is renamed, or an event is lost or makes no sense. Zero is for none.
"""

import random
import sys

seed, cpus, task_count, steps, mess = map(int, sys.argv[1:])
rng = random.Random(seed)
names = {tid: f"t{tid % 7}" for tid in range(1, task_count + 1)}
running = [0] * cpus
asleep = list(names)
ready: list[int] = []
rings: list[list[str]] = [[] for _ in range(cpus)]
clock = 0


def word(tid: int) -> str:
    return f"{names[tid]}/{tid}" if tid else "idle"


def say(cpu: int, event: str, tid: int | None = None) -> None:
    global clock
    clock += rng.randrange(4)
    rings[cpu].append(f"{clock / 1000} {cpu} {word(running[cpu] if tid is None else tid)} {event}")


def take(tasks: list[int]) -> int:
    return tasks.pop(rng.randrange(len(tasks))) if tasks else 0


def switch(cpu: int, state: str, is_lost: bool = False) -> None:
    leaving, following = running[cpu], take(ready)
    if leaving == following:
        return
    if not is_lost:
        say(cpu, f"runtime {rng.randrange(50) / 1000}")
        say(cpu, f"switch {state} {word(following)}")
    running[cpu] = following
    if leaving:
        (ready if state[0] == "R" else asleep).append(leaving)


def wake(cpu: int) -> None:
    if tid := take(asleep):
        ready.append(tid)
        say(cpu, f"waking {word(tid)}")
        if rng.randrange(8) == 0:
            say(cpu, f"migrate {word(tid)} {cpu} {rng.randrange(cpus)}")


def make_mess(cpu: int) -> None:
    anyone, other = rng.randrange(task_count + 1), rng.randrange(task_count + 1)
    kind = rng.randrange(10)
    if kind == 0:
        switch(cpu, rng.choice("RS"), is_lost=True)
    elif kind == 1:
        say(cpu, "end")
        switch(cpu, rng.choice("XZS"))
    elif kind == 2 and anyone:
        say(cpu, f"fork {word(anyone)}")
    elif kind in (3, 4) and anyone:
        names[anyone] = f"n{rng.randrange(9)}"
        if kind == 4:
            say(cpu, "comm", anyone)
    elif kind == 5:
        say(cpu, f"switch S {word(other)}", rng.choice((anyone, None)))
    elif kind == 6:
        say(cpu, f"waking {word(other)}", rng.choice((anyone, None)))
    elif kind == 7:
        say(cpu, f"migrate {word(other)} 0 1")
    elif kind == 8:
        say(cpu, f"sched:sched_stat_runtime {names.get(other, 'swapper')} {other} 700")
    else:
        say(cpu, f"sched:sched_switch odd {anyone} 120 1 odder {other} 120")


for step in range(steps):
    place = rng.randrange(cpus)
    if mess and rng.randrange(mess) == 0:
        make_mess(place)
    elif rng.randrange(2):
        wake(place)
    else:
        switch(place, rng.choice(("R", "R+", "S", "S", "D")))
    if step == steps - 1 or rng.randrange(1000 * cpus) == 0:
        for ring in rings:
            print(*ring, "0 0 idle round" if ring is rings[-1] else "", sep="\n")
            ring.clear()
