"""As known-locks.c. deposit() waits twice for 30 ms, behind audit(). All the time idle() waits for a queue.

It makes the file `ready`, and starts when there is one called `go`.
"""

import os
import queue
import threading
import time

ledger = threading.Lock()
jobs: "queue.Queue[None]" = queue.Queue()
FUTEX = "202 " if os.uname().machine == "x86_64" else "98 "


def sleeps(thread: threading.Thread) -> bool:
    """A wait for the GIL has a time limit, and one for a lock has none."""
    with open(f"/proc/{thread.native_id}/syscall", encoding="ascii") as file:
        call = file.read()
    return call.startswith(FUTEX) and call.split()[4] == "0x0"


def deposit() -> None:
    with ledger:
        pass


def audit() -> None:
    waiter = threading.Thread(target=deposit)
    with ledger:
        waiter.start()
        while not sleeps(waiter):
            time.sleep(0.001)
        time.sleep(0.03)
    waiter.join()


def idle() -> None:
    jobs.get()


with open("ready", "w", encoding="ascii"):
    while not os.path.exists("go"):
        time.sleep(0.001)
idler = threading.Thread(target=idle)
idler.start()
audit()
audit()
jobs.put(None)
idler.join()
os.remove("go")
