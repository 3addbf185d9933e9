"""planted.py SECONDS SCENE...: each scene spends that much CPU time under functions and lines that tests know."""
import asyncio
import ctypes
import os
import signal
import sys
import threading
import time
import zlib
from typing import Any, Callable, Dict, Iterator

SECONDS = float(sys.argv[1])


def spin(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000): pass  # the hot line


def heavy() -> None:
    spin(SECONDS * 0.06)


def light() -> None:
    spin(SECONDS * 0.03)


def in_library(data: bytes) -> None:
    end = time.thread_time() + SECONDS * 0.01
    while time.thread_time() < end:
        zlib.compress(data)  # the library's line


def shares() -> None:
    data = os.urandom(2000)
    for _ in range(10):
        heavy()  # the heavy line
        light()
        in_library(data)


def in_thread() -> None:
    spin(SECONDS / 2)


def threads() -> None:
    started = [threading.Thread(target=in_thread) for _ in range(2)]
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()


def is_traced() -> bool:
    with open("/proc/self/status", encoding="utf-8") as status:
        return "TracerPid:\t0\n" not in status.read()


def settles() -> None:
    """Gives the profiler time to find the process. With STOPPED set, that is until it has a tracer."""
    if "STOPPED" not in os.environ:
        time.sleep(0.3)
    while "STOPPED" in os.environ and not is_traced():
        sum(range(10000))


def in_child() -> None:
    spin(SECONDS)


def forks() -> None:
    if not os.fork():
        if "STOPPED" in os.environ:
            settles()
        in_child()
        os._exit(0)
    os.wait()


def produce() -> Iterator[None]:
    for _ in range(10):
        spin(SECONDS / 10)
        yield


def generators() -> None:
    for _ in produce():
        pass


async def awaited() -> None:
    await asyncio.sleep(0)
    spin(SECONDS)


async def awaiting() -> None:
    await awaited()


def coroutines() -> None:
    asyncio.run(awaiting())


def recurse(depth: int) -> None:
    if depth:
        recurse(depth - 1)
    else:
        spin(SECONDS)


def recursion() -> None:
    recurse(499)


def compare(_left: int, _right: int) -> int:
    spin(SECONDS)
    return 0


def callbacks() -> None:
    comparison = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, comparison)


def generated() -> None:
    """Each function is freed before the next takes its memory. Function N calls from line N."""
    for number in range(2, 12):
        names: Dict[str, Any] = {"spin": spin}
        exec(compile(f"def made_{number}(s):" + "\n" * (number - 1) + " spin(s)", "made.py", "exec"), names)
        names[f"made_{number}"](SECONDS / 10)
        names.clear()


def templates() -> None:
    """The same, with one name for all. That of tN.py calls from line N."""
    for number in range(10, 20):
        names: Dict[str, Any] = {"spin": spin}
        exec(compile("def render(s):" + "\n" * (number - 1) + " spin(s)", f"t{number}.py", "exec"), names)
        names["render"](SECONDS / 10)
        names.clear()


def request() -> None:
    spin(SECONDS / 200)


def requests() -> None:
    for _ in range(200):
        thread = threading.Thread(target=request)
        thread.start()
        thread.join()


def größe_測定() -> None:
    spin(SECONDS)


def letters() -> None:
    größe_測定()


def naps() -> None:
    time.sleep(SECONDS)  # the sleeping line


def allocates() -> None:
    kept = [bytearray(1 << 20) for _ in range(50)]
    spin(SECONDS)
    kept += [bytearray(1 << 20) for _ in range(50)]


def behaves() -> None:
    """Prints which signals came, and whether a system call was cut short."""
    seen = []
    for number in signal.SIGURG, signal.SIGUSR1:
        signal.signal(number, lambda number, _: seen.append(signal.Signals(number).name))
    libc = ctypes.CDLL(None)
    failures = 0
    for _ in range(100):
        spin(SECONDS / 100)
        failures += libc.usleep(200) != 0
    os.kill(os.getpid(), signal.SIGUSR1)
    os.kill(os.getpid(), signal.SIGURG)
    spin(0.001)
    print(sorted(seen), failures)


def until_told() -> None:
    """Says that it runs, and goes on until the file `stop` is there."""
    print("running", os.getpid(), flush=True)
    while not os.path.exists("stop"):
        heavy()
    print("finished", flush=True)


def main() -> None:
    for name in sys.argv[2:]:
        scene: Callable[[], None] = globals()[name]
        scene()


main()
