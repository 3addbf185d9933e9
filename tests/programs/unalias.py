"""unalias.py OURS THEIRS: prints OURS, with THEIRS' name wherever nm gives both names one address in the C library."""

import functools
import os
import re
import subprocess
import sys


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


@functools.cache
def addresses() -> dict[str, set[tuple[str, str]]]:
    names: dict[str, set[tuple[str, str]]] = {}
    for path in re.findall(r"/\S*/(?:libc\.so|ld-linux)\S*", output("ldd", "/bin/true")):
        [(folder, rest)] = re.findall(r"Build ID: (..)(\w+)", output("readelf", "-n", path))
        debug_file = f"/usr/lib/debug/.build-id/{folder}/{rest}.debug"
        listing = output("nm", "-D", path) + output("nm", debug_file if os.path.exists(debug_file) else path)
        for address, name in re.findall(r"^(\w+) . (\S+)$", listing, re.MULTILINE):
            for spelling in name, name.split("@")[0]:
                names.setdefault(spelling, set()).add((path, address))
    return names


def unalias(ours: str, theirs: str) -> str:
    return theirs if ours != theirs and addresses().get(ours, set()) & addresses().get(theirs, set()) else ours


with open(sys.argv[1], encoding="latin-1") as our_file, open(sys.argv[2], encoding="latin-1") as their_file:
    for line in our_file:
        our_words, their_words = (re.split(r"([\s+])", text) for text in (line, their_file.readline()))
        text = "".join(map(unalias, our_words, their_words)) if len(our_words) == len(their_words) else line
        sys.stdout.buffer.write(text.encode("latin-1"))
