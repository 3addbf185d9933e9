"""Headless Chromium and Firefox behind one interface, each through its own protocol. Neither can look up a host."""

import json
import os
import socket
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Callable

Point = tuple[float, float]

# Each key's code in WebDriver, and in the DevTools protocol.
KEYS = {"Backspace": ("\ue003", 8), "Tab": ("\ue004", 9), "Enter": ("\ue006", 13), "Shift": ("\ue008", 16),
        "Control": ("\ue009", 17), "Escape": ("\ue00c", 27), "Home": ("\ue011", 36), "ArrowLeft": ("\ue012", 37),
        "ArrowUp": ("\ue013", 38), "ArrowRight": ("\ue014", 39), "ArrowDown": ("\ue015", 40)}


class Browser(ABC):
    @abstractmethod
    def evaluate(self, code: str) -> Any:
        """The value of an expression, or of the promise that it gives."""

    @abstractmethod
    def navigate(self, url: str | None) -> None:
        """None reloads."""

    @abstractmethod
    def leave(self, action: Callable[[], None]) -> None:
        """Waits for the document that the action makes the page load."""

    @abstractmethod
    def mouse(self, *moves: tuple[str, Point]) -> None:
        """Each is "move", "down" or "up". Presses at one place make a double click only within one call."""

    @abstractmethod
    def wheel(self, place: Point, delta: int, modifier: str) -> None: ...

    @abstractmethod
    def keys(self, names: list[str], modifier: str) -> None: ...

    @abstractmethod
    def resize(self, width: int, height: int) -> None: ...

    @abstractmethod
    def theme(self, name: str) -> None: ...

    @abstractmethod
    def screenshot(self) -> str:
        """A PNG in base64."""

    @abstractmethod
    def faults(self) -> list[str]:
        """What the page has logged or asked for since the last call."""

    @abstractmethod
    def close(self) -> None: ...


class Chromium(Browser):
    """The DevTools protocol, on Chromium's descriptors 3 and 4."""

    FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--no-proxy-server",
             "--host-resolver-rules=MAP * ~NOTFOUND"]
    MODIFIERS = {"": 0, "Control": 2, "Shift": 8}

    def __init__(self, folder: str) -> None:
        flags = [*self.FLAGS, f"--user-data-dir={folder}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "-", *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread, self.serial = b"", 0
        self.events: list[dict[str, Any]] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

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

    def navigate(self, url: str | None) -> None:
        self.events.clear()
        if url is None:
            self.call("Page.reload")
        elif "loaderId" not in self.call("Page.navigate", url=url):
            return
        self.wait_for_load()

    def leave(self, action: Callable[[], None]) -> None:
        self.events = [event for event in self.events if event.get("method") != "Page.loadEventFired"]
        action()
        self.wait_for_load()

    def wait_for_load(self) -> None:
        while not any(event.get("method") == "Page.loadEventFired" for event in self.events):
            self.events.append(self.receive())

    def mouse(self, *moves: tuple[str, Point]) -> None:
        clicks, button = 0, "none"
        for action, (x, y) in moves:
            clicks += action == "down"
            button = "left" if action == "down" else button
            kind = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased"}[action]
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button=button, clickCount=clicks)

    def wheel(self, place: Point, delta: int, modifier: str) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseWheel", x=place[0], y=place[1], deltaX=0, deltaY=delta,
                  modifiers=self.MODIFIERS[modifier])

    def keys(self, names: list[str], modifier: str) -> None:
        for name in names:
            text = "\r" if name == "Enter" else name if len(name) == 1 else ""
            details = {"key": name, "modifiers": self.MODIFIERS[modifier],
                       "windowsVirtualKeyCode": KEYS.get(name, ("", 0))[1]}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **details)
            self.call("Input.dispatchKeyEvent", type="keyUp", **details)

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def theme(self, name: str) -> None:
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": name}])

    def screenshot(self) -> str:
        return str(self.call("Page.captureScreenshot")["data"])

    def faults(self) -> list[str]:
        events, self.events = self.events, []
        return [str(event) for event in events
                if event.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")
                or event.get("method") == "Network.requestWillBeSent" and event["params"]["type"] != "Document"]

    def close(self) -> None:
        self.session = {}
        if self.process.poll() is None:
            self.send("Browser.close")
        self.process.communicate()


class Firefox(Browser):
    """Marionette, on a local port that Firefox chooses."""

    PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0,
                   "network.connectivity-service.enabled": False, "network.captive-portal-service.enabled": False,
                   "dom.ipc.processPrelaunch.enabled": False, "browser.newtab.preload": False,
                   "general.smoothScroll": False}

    def __init__(self, folder: str) -> None:
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in self.PREFERENCES.items())
        Path(folder, "user.js").write_text("".join(lines))
        command = ["firefox-esr", "--headless", "--marionette", "--remote-allow-system-access", "--no-remote",
                   "--profile", folder]
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                        stderr=subprocess.DEVNULL, env={**os.environ, "HOME": folder})
        port = Path(folder, "MarionetteActivePort")
        while not (port.exists() and port.read_text().strip()):
            if self.process.poll() is not None:
                sys.exit("Firefox ended")
            time.sleep(0.05)
        self.stream = socket.create_connection(("127.0.0.1", int(port.read_text()))).makefile("rwb")
        self.receive()
        self.call("WebDriver:NewSession", timeouts={"script": 170_000})

    def receive(self) -> Any:
        length = b""
        while not length.endswith(b":"):
            length += self.stream.read(1) or sys.exit("Firefox ended")
        return json.loads(self.stream.read(int(length[:-1])))

    def call(self, method: str, **params: Any) -> Any:
        message = json.dumps([0, 1, method, params]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        return sys.exit(f"{method} {params}: {error}") if error else (result or {}).get("value")

    def evaluate(self, code: str) -> Any:
        return self.call("WebDriver:ExecuteScript", script=f"return {code}", args=[])

    def in_browser(self, code: str) -> Any:
        self.call("Marionette:SetContext", value="chrome")
        result = self.evaluate(code)
        self.call("Marionette:SetContext", value="content")
        return result

    def act(self, kind: str, actions: list[dict[str, Any]]) -> None:
        self.call("WebDriver:PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def navigate(self, url: str | None) -> None:
        self.call("WebDriver:Navigate" if url else "WebDriver:Refresh", url=url)

    def leave(self, action: Callable[[], None]) -> None:
        """A script that is cut short by the load gives None."""
        before = self.evaluate("performance.timeOrigin")
        action()
        while self.evaluate("document.readyState === 'complete' && performance.timeOrigin") in (None, False, before):
            time.sleep(0.05)

    def mouse(self, *moves: tuple[str, Point]) -> None:
        self.call("WebDriver:ReleaseActions")
        self.act("pointer", [{"type": f"pointer{action.title()}", "x": int(x), "y": int(y), "button": 0, "duration": 0}
                             for action, (x, y) in moves])

    def wheel(self, place: Point, delta: int, modifier: str) -> None:
        self.act("key", [{"type": "keyDown", "value": KEYS[modifier][0]}])
        self.act("wheel", [{"type": "scroll", "x": int(place[0]), "y": int(place[1]), "deltaX": 0, "deltaY": delta}])
        self.call("WebDriver:ReleaseActions")

    def keys(self, names: list[str], modifier: str) -> None:
        presses = [(kind, name) for name in names for kind in ("keyDown", "keyUp")]
        presses = [("keyDown", modifier), *presses, ("keyUp", modifier)] if modifier else presses
        self.act("key", [{"type": kind, "value": KEYS.get(name, (name, 0))[0]} for kind, name in presses])

    def resize(self, width: int, height: int) -> None:
        frame = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self.call("WebDriver:SetWindowRect", width=width + frame[0], height=height + frame[1])

    def theme(self, name: str) -> None:
        self.in_browser(f"Services.prefs.setIntPref('layout.css.prefers-color-scheme.content-override', "
                        f"{int(name == 'light')})")

    def screenshot(self) -> str:
        return str(self.call("WebDriver:TakeScreenshot", full=False, hash=False))

    def faults(self) -> list[str]:
        return list(self.in_browser("""(all => (Services.console.reset(), all))(Services.console.getMessageArray())
            .filter(each => each instanceof Ci.nsIScriptError && each.sourceName.startsWith('file:') &&
                            !(each.flags & (each.warningFlag | each.infoFlag))).map(each => each.message)"""))

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
