#!/usr/bin/env python3
"""drive-page.py FILE [chromium|firefox] <STEPS: opens a page of perf flame, and uses it with mouse and keys.

A step is a line of shell words: one of the methods of Steps, and its arguments. A frame is found as a user finds it,
by its place: a fraction of the width, and a row from the top or, if negative, from the bottom. What follows " => " in
a line is what the step must print, with " / " between lines and * for any text. The run fails if a step prints
something else, or if the page logs an error or asks for another file.
"""

import base64
import json
import re
import shlex
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
from browsers import Browser, Chromium, Firefox, Point

# As in ui/html.
ROW, AXIS_HEIGHT, FIRST_LANE = 18, 20, 32

MOST_SECONDS_A_STEP = 120

NEXT_FRAMES = """new Promise(done => setTimeout(() =>
    requestAnimationFrame(() => requestAnimationFrame(() => done(null)))))"""
LOADED = """new Promise(function poll(done, fail) {
    const note = document.getElementById('loading');

    if (note && note.textContent.endsWith('…'))
        setTimeout(() => poll(done, fail), 5);
    else if (note)
        fail(new Error(note.textContent));
    else
        requestAnimationFrame(() => setTimeout(() => done(performance.now())));
})"""

# From the latest release of a key or button to the end of the frame that shows its result.
STOPWATCH = """['click', 'input'].forEach(name => window.addEventListener(name, ({ timeStamp }) =>
    requestAnimationFrame(() => setTimeout(() => document.body.dataset.took = performance.now() - timeStamp)), true))"""


class Steps:
    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        self.first_picture = 0.0

    def _element(self, selector: str, code: str) -> Any:
        return self.browser.evaluate(f"(it => {code})(document.querySelector({json.dumps(selector)}))")

    def _place(self, selector: str, across: float, row: int | None = None) -> Point:
        box = self._element(selector, "it.getBoundingClientRect().toJSON()")
        down = box["height"] / 2 if row is None else (row + 0.5) * ROW + (box["height"] if row < 0 else 0)
        return box["x"] + across * box["width"], box["y"] + down

    def _time(self, across: str, lane: str) -> Point:
        """A fraction of the visible time, or "name" for the lane's label."""
        box = self._element("#tracks canvas", "it.getBoundingClientRect().toJSON()")
        left = round(min(210, max(90, 0.16 * box["width"])))
        x = 20 if across == "name" else left + float(across) * (box["width"] - left)
        return box["x"] + x, box["y"] + AXIS_HEIGHT + FIRST_LANE + (int(lane) - 0.5) * ROW

    def _click(self, place: Point, times: int = 1) -> None:
        self.browser.mouse(("move", place), *[("down", place), ("up", place)] * times)

    def _pixel(self, selector: str, place: Point) -> str:
        pixel = self._element(selector, f"""((copy, box) => (copy.drawImage(it, Math.round(box.x - {place[0]}),
            Math.round(box.y - {place[1]})), [...copy.getImageData(0, 0, 1, 1).data]))
            (document.createElement('canvas').getContext('2d'), it.getBoundingClientRect())""")[:3]
        red, green, blue = pixel
        if max(pixel) - min(pixel) < 12:
            return "grey"
        return "purple" if blue > red > green + 20 else ("red", "green", "blue")[pixel.index(max(pixel))]

    def _written(self) -> None:
        """The page writes its address at most a tenth of a second late, and timers keep their order."""
        self.browser.evaluate("new Promise(done => setTimeout(() => done(null), 110))")

    def _load(self, url: str | None) -> None:
        self.browser.navigate(url)
        self.first_picture = self.browser.evaluate(LOADED)
        self.browser.evaluate(STOPWATCH)

    def window(self, width: str, height: str) -> None:
        self.browser.resize(int(width), int(height))

    def open(self, name: str) -> None:
        path, mark, state = name.partition("#")
        self.browser.navigate("about:blank")
        self._load(Path(path).resolve().as_uri() + mark + state)

    def reload(self) -> None:
        self._written()
        self._load(None)

    def share(self) -> None:
        """Opens the address anew, as someone does who was sent it."""
        self._written()
        url = self.browser.evaluate("location.href")
        self.browser.navigate("about:blank")
        self._load(url)

    def go(self, steps: str) -> None:
        """Back, if negative, or Forward."""
        self._written()
        self.browser.evaluate(f"""new Promise(done => (window.addEventListener('popstate', () => done(null),
            {{ once: true }}), history.go({steps})))""")

    def text(self, selector: str) -> str:
        """A line for each element, with | between its parts; - for one that is not shown."""
        texts = self.browser.evaluate(f"""[...document.querySelectorAll({json.dumps(selector)})].map(it =>
            it.matches('option') ? it.text : !it.getClientRects().length ? '-' : it.matches('input') ? it.value :
            it.matches('select') ? it.selectedOptions[0].text : it.innerText)""")
        return "\n".join(text.strip("\n").replace("\n", "|").replace("\t", "|") for text in texts)

    def fits(self, selector: str) -> str:
        """Whether the element lies in the window, and has room for its text."""
        return str(self._element(selector, """(box => box.width > 0 && box.right <= innerWidth &&
            box.bottom <= innerHeight && it.scrollWidth <= it.clientWidth)(it.getBoundingClientRect())"""))

    def point(self, across: str, row: str) -> str:
        """The tooltip."""
        self.browser.mouse(("move", self._place("#boxes", float(across), int(row))))
        return self.text("#tooltip")

    def colour(self, across: str, row: str) -> str:
        """Red, green, blue, purple or grey. Looks above the label."""
        x, y = self._place("#boxes", float(across), int(row))
        return self._pixel("#boxes", (x, y - ROW / 2 + 1))

    def marked(self) -> str:
        """Whether a frame in view has the colour of a match."""
        return str(self._element("#boxes", """(copy => (copy.drawImage(it, 0, 0), new Uint32Array(copy.getImageData(0, 0,
            it.width, it.height).data.buffer).includes(0xffff6bc4)))(Object.assign(document.createElement('canvas'),
            { width: it.width, height: it.height }).getContext('2d'))"""))

    def zoom(self, across: str, row: str, clicks: str = "1") -> None:
        self._click(self._place("#boxes", float(across), int(row)), int(clicks))

    def click(self, selector: str) -> None:
        self._element(selector, "it.scrollIntoView({ block: 'nearest' })")
        self._click(self._place(selector, 0.5))

    def range(self, start: str, end: str, lane: str = "0") -> None:
        first, last = self._time(start, lane), self._time(end, lane)
        self.browser.mouse(("move", first), ("down", first), ("move", last), ("up", last))

    def lane(self, across: str, lane: str) -> None:
        self._click(self._time(across, lane))

    def point_lane(self, across: str, lane: str) -> str:
        self.browser.mouse(("move", self._time(across, lane)))
        return self.text("#tooltip")

    def lane_colour(self, across: str, lane: str) -> str:
        return self._pixel("#tracks canvas", self._time(across, lane))

    def wheel(self, across: str, lane: str, delta: str, modifier: str) -> None:
        self.browser.wheel(self._time(across, lane), int(delta), modifier)

    def choose(self, selector: str, start: str) -> None:
        self._element(selector, f"""(it.selectedIndex = [...it.options].findIndex(option =>
            option.text.trim().startsWith({json.dumps(start)})), void setTimeout(() =>
            it.dispatchEvent(new Event('change'))))""")

    def frames(self, start: str) -> None:
        """The page loads itself anew for another view."""
        self.browser.leave(lambda: self.choose("#frames", start))
        self.browser.evaluate(LOADED)

    def tab_to(self, selector: str) -> None:
        for _ in range(60):
            self.browser.keys(["Tab"], "")
            if self.browser.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
                return
        sys.exit(f"Tab does not reach {selector}")

    def key(self, *names: str) -> None:
        """Shift or Control, if it comes first, is held for the rest."""
        held = names[0] in ("Shift", "Control")
        self.browser.keys(list(names[held:]), names[0] if held else "")

    def type(self, text: str) -> None:
        self.browser.keys(list(text), "")

    def theme(self, name: str) -> None:
        self.browser.theme(name)

    def screenshot(self, path: str) -> None:
        Path(path).write_bytes(base64.b64decode(self.browser.screenshot()))

    def took(self, what: str) -> str:
        """Milliseconds to the first picture, or to the result of the last click or letter."""
        took = self.first_picture if what == "picture" else float(self._element("body", "it.dataset.took"))
        return f"{what} {took:.0f}"


def run(steps: Steps, line: str) -> bool:
    words, arrow, expected = line.partition(" => ")
    name, *arguments = shlex.split(words)
    signal.signal(signal.SIGALRM, lambda *_: sys.exit(f"no answer to: {words}"))
    signal.alarm(MOST_SECONDS_A_STEP)
    printed = getattr(steps, name)(*arguments)
    if printed is None:
        steps.browser.evaluate(NEXT_FRAMES)
    elif not arrow:
        print(printed)
    elif not re.fullmatch(".*".join(map(re.escape, expected.split("*"))), printed := printed.replace("\n", " / ")):
        print(f"{words}\n  expected: {expected}\n   printed: {printed}", file=sys.stderr)
        return False
    return True


def main() -> None:
    lines = [line.strip() for line in sys.stdin if line.strip() and not line.lstrip().startswith("# ")]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        browser = Firefox(folder) if sys.argv[2:] == ["firefox"] else Chromium(folder)
        steps, passed = Steps(browser), True
        try:
            for line in ["window 1440 900", f"open {shlex.quote(sys.argv[1])}", *lines, ""]:
                if line.split(" ")[0] in ("open", "reload", "share", "") and (faults := browser.faults()):
                    sys.exit(f"the page did wrong: {faults}")
                passed &= not line or run(steps, line)
        finally:
            browser.close()
    sys.exit(not passed)


main()
