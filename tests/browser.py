"""Drives Debian's headless Chromium through its DevTools pipe, and notes every complaint and request of a page."""

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile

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

    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM, *FLAGS]
        self.process = subprocess.Popen(
            [*command, f"--user-data-dir={self.profile.name}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread, self.calls, self.session = b"", 0, {}
        self.complaints, self.requests, self.is_loaded = [], [], False
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1280, 900)

    def close(self):
        self.process.communicate()  # Chromium ends with its pipe
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium does not answer"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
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

    def call(self, method, **parameters):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in answer, f"{method}: {answer['error']}"
        return answer["result"]

    def open(self, address):
        for step in ("about:blank", address):  # else a change after # would load nothing
            self.complaints, self.requests, self.is_loaded = [], [], False
            self.call("Page.navigate", url=step)
            while not self.is_loaded:
                self.receive()
        self.settle()

    def evaluate(self, expression):
        """The expression's value, once it has one if it is a promise."""
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, f"{expression}: {answer['result'].get('description')}"
        return answer["result"].get("value")

    def settle(self):
        """Waits until what the page has been asked to do is drawn."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")

    def resize(self, width, height, scale=1, is_phone=False):
        self.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=scale, mobile=is_phone
        )
        self.call("Emulation.setTouchEmulationEnabled", enabled=is_phone)

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def centre(self, selector):
        """Scrolls to an element, and gives its middle in the window."""
        return self.evaluate(
            f"""{{ const element = document.querySelector({json.dumps(selector)});
                   element.scrollIntoView({{block: "center", inline: "center"}});
                   const box = element.getBoundingClientRect();
                   [box.x + box.width / 2, box.y + box.height / 2]; }}"""
        )

    def click(self, selector, drag=(0, 0)):
        x, y = self.centre(selector)
        for kind, share in (("mousePressed", 0), ("mouseMoved", 1), ("mouseReleased", 1)):
            place = {"x": x + share * drag[0], "y": y + share * drag[1]}
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)
        self.settle()

    def press(self, key):
        text = "\r" if key == "Enter" else key if len(key) == 1 else ""
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text, windowsVirtualKeyCode=KEY_CODES.get(key, 0))
        self.settle()

    def write(self, text):
        """Types into the element that has the focus."""
        self.call("Input.insertText", text=text)
        self.settle()

    def screenshot(self, whole=True):
        """As PNG."""
        self.settle()
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        region = {"clip": {**size, "scale": 1}, "captureBeyondViewport": True} if whole else {}
        return base64.b64decode(self.call("Page.captureScreenshot", **region)["data"])
