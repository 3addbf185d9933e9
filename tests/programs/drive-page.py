#!/usr/bin/env python3
"""drive-page.py FILE <STEPS: opens a page of perf flame in headless Chromium, and uses it with mouse and keys.

A step is a line of shell words: one of the methods of Steps, and its arguments. A frame is found as a user finds it,
by its place: a fraction of the width, and a row from the top or, if negative, from the bottom. The run fails if the
page logs an error or asks for another file.
"""

import base64
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROW = 18
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--remote-debugging-pipe"]


class Browser:
    """The DevTools protocol, on Chromium's descriptors 3 and 4."""

    def __init__(self, folder: str) -> None:
        flags = [*FLAGS, f"--user-data-dir={folder}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "-", *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread, self.serial = b"", 0
        self.events: list[dict[str, Any]] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            self.unread += self.process.stdout.read(1 << 16) or sys.exit("Chromium ended")
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def send(self, method: str, **params: Any) -> None:
        assert self.process.stdin
        self.serial += 1
        message = {"id": self.serial, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")

    def call(self, method: str, **params: Any) -> Any:
        self.send(method, **params)
        while (message := self.receive()).get("id") != self.serial:
            self.events.append(message)
        return message["result"] if "result" in message else sys.exit(f"{method}: {message}")

    def evaluate(self, code: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=code, returnByValue=True, awaitPromise=True)
        return sys.exit(f"{code}: {answer}") if "exceptionDetails" in answer else answer["result"].get("value")

    def open(self, url: str) -> None:
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not any(event.get("method") == "Page.loadEventFired" for event in self.events):
            self.events.append(self.receive())

    def settle(self) -> None:
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        for event in self.events:
            method, details = event.get("method"), event.get("params", {})
            is_fetch = method == "Network.requestWillBeSent" and details["type"] != "Document"
            if is_fetch or method in ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening"):
                sys.exit(f"the page did wrong: {event}")
        self.events.clear()

    def close(self) -> None:
        self.session = {}
        if self.process.poll() is None:
            self.send("Browser.close")
        self.process.communicate()


class Steps:
    def __init__(self, browser: Browser) -> None:
        self.browser = browser

    def _element(self, selector: str, code: str) -> Any:
        return self.browser.evaluate(f"(it => {code})(document.querySelector({json.dumps(selector)}))")

    def _place(self, selector: str, across: float, row: int | None = None) -> tuple[float, float]:
        box = self._element(selector, "it.getBoundingClientRect().toJSON()")
        down = box["height"] / 2 if row is None else (row + 0.5) * ROW + (box["height"] if row < 0 else 0)
        return box["x"] + across * box["width"], box["y"] + down

    def _mouse(self, action: str, place: tuple[float, float], button: str = "left") -> None:
        self.browser.call("Input.dispatchMouseEvent", type=f"mouse{action}", x=place[0], y=place[1], button=button,
                          clickCount=1)

    def _drag(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        for action, place in ("Pressed", start), ("Moved", end), ("Released", end):
            self._mouse(action, place)

    def window(self, width: str, height: str) -> None:
        self.browser.call("Emulation.setDeviceMetricsOverride", width=int(width), height=int(height),
                          deviceScaleFactor=1, mobile=False)

    def open(self, path: str) -> None:
        self.browser.open(Path(path).resolve().as_uri())

    def text(self, selector: str) -> None:
        """Prints a line for each element that is shown, with | between its parts."""
        code = f"[...document.querySelectorAll({json.dumps(selector)})].map(it => it.hidden ? '-' : it.innerText)"
        for text in self.browser.evaluate(code):
            print(text.strip("\n").replace("\n", "|").replace("\t", "|"))

    def point(self, across: str, row: str) -> None:
        """Prints the tooltip."""
        self._mouse("Moved", self._place("#frames", float(across), int(row)), "none")
        self.text("#tooltip")

    def colour(self, across: str, row: str) -> None:
        """Prints which of red, green and blue is the strongest, or grey. Looks above the label."""
        x, y = f"{across} * it.width", int(row) * ROW + 1
        pixel = self._element("#frames", f"""(copy => (copy.drawImage(it, -Math.floor({x}), -{y}),
            [...copy.getImageData(0, 0, 1, 1).data]))(new OffscreenCanvas(1, 1).getContext('2d'))""")[:3]
        print("grey" if max(pixel) == min(pixel) else ("red", "green", "blue")[pixel.index(max(pixel))])

    def zoom(self, across: str, row: str) -> None:
        place = self._place("#frames", float(across), int(row))
        self._drag(place, place)

    def click(self, selector: str) -> None:
        place = self._place(selector, 0.5)
        self._drag(place, place)

    def range(self, start: str, end: str) -> None:
        self._drag(self._place("#timeline", float(start)), self._place("#timeline", float(end)))

    def scroll(self, selector: str) -> None:
        self._element(selector, "it.scrollTop = it.scrollHeight")

    def choose(self, selector: str, start: str) -> None:
        self._element(selector, f"""(it.selectedIndex = [...it.options].findIndex(option =>
            option.text.trim().startsWith({json.dumps(start)})), it.dispatchEvent(new Event('change')))""")

    def key(self, name: str) -> None:
        for action in "keyDown", "keyUp":
            self.browser.call("Input.dispatchKeyEvent", type=action, key=name)

    def type(self, text: str) -> None:
        self.browser.call("Input.insertText", text=text)

    def theme(self, name: str) -> None:
        self.browser.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": name}])

    def screenshot(self, path: str) -> None:
        Path(path).write_bytes(base64.b64decode(self.browser.call("Page.captureScreenshot")["data"]))


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        browser = Browser(folder)
        try:
            steps = [["window", "1280", "800"], ["open", sys.argv[1]], *map(shlex.split, sys.stdin)]
            for name, *arguments in filter(None, steps):
                getattr(Steps(browser), name)(*arguments)
                browser.settle()
        finally:
            browser.close()


main()
