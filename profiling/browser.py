"""Drives Debian's headless Chromium through its DevTools pipe, and notes every complaint and request of a page."""

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
from typing import Any

CHROMIUM = shutil.which("chromium")
PATIENCE = 120  # seconds
FLAGS = (
    "--headless",
    "--no-sandbox",  # which root, as in a container, cannot have
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
)
KEY_CODES = {"Enter": 13, "Tab": 9, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    """One tab. `complaints` has its console messages, exceptions and dialogs, and `requests` the addresses that it
    asked for, both since the last `open`."""

    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", "chromium", *FLAGS]
        self.process = subprocess.Popen(
            [*command, f"--user-data-dir={self.profile.name}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.process.stdin and self.process.stdout
        self.questions, self.answers = self.process.stdin, self.process.stdout
        self.unread, self.calls, self.is_loaded = b"", 0, False
        self.session: dict[str, str] = {}
        self.complaints: list[object] = []
        self.requests: list[str] = []
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1280, 900)

    def close(self) -> None:
        self.process.communicate()  # Chromium ends with its pipe
        self.profile.cleanup()

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], PATIENCE)[0], "Chromium does not answer"
            more = os.read(self.answers.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event, about = message.get("method"), message.get("params")
        self.is_loaded |= event == "Page.loadEventFired"
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.complaints.append(about)
        if event == "Network.requestWillBeSent" and not about["request"]["url"].startswith(("data:", "blob:")):
            self.requests.append(about["request"]["url"])
        assert event != "Page.javascriptDialogOpening", about
        return message

    def call(self, method: str, **parameters: object) -> Any:
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.questions.write(json.dumps(message).encode() + b"\0")
        self.questions.flush()
        while (answer := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in answer, f"{method}: {answer['error']}"
        return answer["result"]

    def open(self, address: str) -> None:
        for step in ("about:blank", address):  # else a change after # would load nothing
            self.complaints, self.requests, self.is_loaded = [], [], False
            self.call("Page.navigate", url=step)
            while not self.is_loaded:
                self.receive()
        self.settle()

    def evaluate(self, expression: str) -> Any:
        """The expression's value, once it has one if it is a promise."""
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, f"{expression}: {answer['result'].get('description')}"
        return answer["result"].get("value")

    def settle(self) -> None:
        """Waits until what the page has been asked to do is drawn."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))")

    def texts(self, selector: str) -> Any:
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")

    def resize(self, width: int, height: int, scale: float = 1, is_phone: bool = False) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=scale, mobile=is_phone
        )
        self.call("Emulation.setTouchEmulationEnabled", enabled=is_phone)

    def prefer(self, scheme: str) -> None:
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def centre(self, selector: str) -> Any:
        """Scrolls to an element, and gives its middle in the window."""
        return self.evaluate(
            f"""{{ const element = document.querySelector({json.dumps(selector)});
                   element.scrollIntoView({{block: "center", inline: "center"}});
                   const box = element.getBoundingClientRect();
                   [box.x + box.width / 2, box.y + box.height / 2]; }}"""
        )

    def click(self, selector: str, drag: tuple[int, int] = (0, 0)) -> None:
        x, y = self.centre(selector)
        for kind, share in (("mousePressed", 0), ("mouseMoved", 1), ("mouseReleased", 1)):
            place = {"x": x + share * drag[0], "y": y + share * drag[1]}
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)
        self.settle()

    def press(self, key: str) -> None:
        text = "\r" if key == "Enter" else key if len(key) == 1 else ""
        for kind in ("keyDown", "keyUp"):
            self.call(
                "Input.dispatchKeyEvent", type=kind, key=key, text=text, windowsVirtualKeyCode=KEY_CODES.get(key, 0)
            )
        self.settle()

    def write(self, text: str) -> None:
        """Types into the element that has the focus."""
        self.call("Input.insertText", text=text)
        self.settle()

    def screenshot(self) -> bytes:
        """Of the whole page, as PNG."""
        self.settle()
        page = {**self.call("Page.getLayoutMetrics")["cssContentSize"], "scale": 1}
        return base64.b64decode(self.call("Page.captureScreenshot", clip=page, captureBeyondViewport=True)["data"])
